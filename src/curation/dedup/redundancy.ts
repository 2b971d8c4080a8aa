import { posix } from "node:path";
import type { ItemRecord } from "../../search/item-record.ts";
import { sharedFolder } from "../../store/layout.ts";
import { isKind, kinds } from "../../text/kinds.ts";
import { forbids, gistOf } from "../../text/rewording.ts";
import { areParallelTopics } from "../comparing/topics.ts";
import { lastMomentOf } from "../standing-items.ts";
import { bookkeepingKeys, type WrittenItem } from "../written-items.ts";
import { inheritedKeys } from "./inheritance.ts";
import { includesWording, wordingOf } from "./wording.ts";

export interface Copy extends WrittenItem {
  readonly item: ItemRecord;
  /** One that it gives itself, not its file's name. */
  readonly title: string | undefined;
  /** Of the text under that title. */
  readonly wording: readonly string[];
}

export function toCopy(item: ItemRecord, { fields, body }: WrittenItem): Copy {
  const [line = "", heading] = /^\s*#+ +(.*)/.exec(body) ?? [];
  const title = [...(fields.get("title") ?? []), ...(heading ? [heading] : [])].join(" ") || undefined;
  return { item, fields, body, title, wording: wordingOf(body.slice(line.length)) };
}

/** What would be lost if only `kept` remained, if anything. */
export function lossOf(copy: Copy, kept: Copy): string | undefined {
  const [one, other] = [copy.item, kept.item];
  if (!includesWording(kept.wording, copy.wording)) return `its wording is not all in ${other.path}`;
  if (!isTitleCovered(copy, kept)) return `its title says something that ${other.path} does not`;
  if (forbidsInTitle(copy) !== forbidsInTitle(kept) || (isRefuted(kept) && !isRefuted(copy)))
    return `${other.path} may mean the opposite`;
  if (isKind(one.type) && isKind(other.type) && (one.type === "pitfall") !== (other.type === "pitfall"))
    return `it is a ${one.type}, and ${other.path} a ${other.type}`;
  const ownKey = [...copy.fields].find(
    ([key, values]) =>
      key !== "title" &&
      !bookkeepingKeys.has(key) &&
      !inheritedKeys.has(key) &&
      String(values) !== String(kept.fields.get(key)),
  )?.[0];
  if (ownKey !== undefined) return `${other.path} lacks its ${ownKey || "fields"}`;
  if (other.project !== undefined && other.project !== one.project) return `${other.path} is for one project only`;
  if (one.scope === "shared" && other.scope !== "shared") return `it is shared, and ${other.path} is not`;
  if (one.pinned && !other.pinned) return `it is pinned, and ${other.path} is not`;
  if (lastMomentOf(one) > lastMomentOf(other)) return `${other.path} expires sooner`;
  if (other.type === "procedure" && one.type !== "procedure") return `${other.path} is found only on request`;
  if (one.type === "experience" && one.date.slice(0, 10) !== other.date.slice(0, 10))
    return "it happened on another day";
  return undefined;
}

/** Names that say what sort of note it is, and nothing of its subject. */
const plainName = new RegExp(
  `\\b(?:(?:${kinds.join("|").replaceAll("_", ".")})s?|auto|facts|notes?|rules|memory|project|copy)\\b|副本`,
  "gi",
);
/** In a file's name these only tell copies apart. In a heading, "Shard 2" is the subject. */
const serial = /\b[a-z]\b|\d+/gi;
/** In terms. "The timeout is 30 seconds" is said of whatever its note is about. */
const shortestAlone = 4;

/** A heading such as "Never" turns around all that is under it. One that only repeats its text does not. */
function forbidsInTitle({ title = "", wording }: Copy): boolean {
  return forbids(title) && !forbids(wording.join(" "));
}

const isRefuted = ({ body }: Copy) =>
  /\b(wrong|myths?|false|untrue|not true|outdated|obsolete|no longer)\b|误区|不对|错的|过时|已废弃/i.test(body);

function isTitleCovered(copy: Copy, kept: Copy): boolean {
  const headed = ({ item, body }: Copy) => ({ heading: item.title, text: body });
  if (areParallelTopics(headed(copy), headed(kept))) return false;
  const [own, other] = [copy, kept].map(({ item }) => posix.parse(item.path.replace(`${sharedFolder}/`, "")));
  const [folder, otherFolder] = [own, other].map((path) => path?.dir.replace(plainName, "").replace(/[^\p{L}]+/gu, ""));
  if (own?.base === other?.base && folder && otherFolder && folder !== otherFolder) return false;
  if (copy.title === undefined && gistOf(copy.body).terms.size >= shortestAlone) return true;
  const { terms } = gistOf((copy.title ?? copy.item.title.replace(serial, " ")).replace(plainName, " "));
  const said = gistOf(`${kept.item.title}\n${kept.title ?? ""}\n${kept.body}`).terms;
  return [...terms].every((term) => said.has(term));
}
