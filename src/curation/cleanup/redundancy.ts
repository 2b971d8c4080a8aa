import { posix } from "node:path";
import { splitSentences } from "../../importing/facts/sentences.ts";
import { expiryTimeOf } from "../../knowledge/active-items.ts";
import { bookkeepingKeys, type RawItem } from "../../notes/raw-items.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { sharedFolder } from "../../store/layout.ts";
import { extractGist, hasNegation } from "../../text/analysis/rewording.ts";
import { isKind, kinds } from "../../text/notes/kinds.ts";
import { areParallelTopics } from "../similarity/topics.ts";

export interface ItemCopy extends RawItem {
  readonly item: ItemRecord;
  /** One that it gives itself, not its file's name. */
  readonly title: string | undefined;
  /** Of the text under that title. */
  readonly wording: readonly string[];
}

export function toItemCopy(item: ItemRecord, { fields, body }: RawItem): ItemCopy {
  const [line = "", heading] = /^\s*#+ +(.*)/.exec(body) ?? [];
  const title = [...(fields.get("title") ?? []), ...(heading ? [heading] : [])].join(" ") || undefined;
  return { item, fields, body, title, wording: normalizeSentences(body.slice(line.length)) };
}

/** What would be lost if only `kept` remained, if anything. */
export function whyNotRedundant(copy: ItemCopy, kept: ItemCopy): string | undefined {
  const [one, other] = [copy.item, kept.item];
  if (!includesSentences(kept.wording, copy.wording)) return `its wording is not all in ${other.path}`;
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
  if (expiryTimeOf(one) > expiryTimeOf(other)) return `${other.path} expires sooner`;
  if (other.type === "procedure" && one.type !== "procedure") return `${other.path} is found only on request`;
  if (one.type === "experience" && one.date.slice(0, 10) !== other.date.slice(0, 10))
    return "it happened on another day";
  return undefined;
}

/** Names that say what sort of note it is, and nothing of its subject. */
const genericName = new RegExp(
  `\\b(?:(?:${kinds.join("|").replaceAll("_", ".")})s?|auto|facts|notes?|rules|memory|project|copy)\\b|副本`,
  "gi",
);
/** In a file's name these only tell copies apart. In a heading, "Shard 2" is the subject. */
const serialSuffix = /\b[a-z]\b|\d+/gi;
/** In terms. "The timeout is 30 seconds" is said of whatever its note is about. */
const minSelfContainedTerms = 4;

/** A heading such as "Never" turns around all that is under it. One that only repeats its text does not. */
function forbidsInTitle({ title = "", wording }: ItemCopy): boolean {
  return hasNegation(title) && !hasNegation(wording.join(" "));
}

const isRefuted = ({ body }: ItemCopy) =>
  /\b(wrong|myths?|false|untrue|not true|outdated|obsolete|no longer)\b|误区|不对|错的|过时|已废弃/i.test(body);

function isTitleCovered(copy: ItemCopy, kept: ItemCopy): boolean {
  const headed = ({ item, body }: ItemCopy) => ({ heading: item.title, text: body });
  if (areParallelTopics(headed(copy), headed(kept))) return false;
  const [own, other] = [copy, kept].map(({ item }) => posix.parse(item.path.replace(`${sharedFolder}/`, "")));
  const [folder, otherFolder] = [own, other].map((path) =>
    path?.dir.replace(genericName, "").replace(/[^\p{L}]+/gu, ""),
  );
  if (own?.base === other?.base && folder && otherFolder && folder !== otherFolder) return false;
  if (copy.title === undefined && extractGist(copy.body).terms.size >= minSelfContainedTerms) return true;
  const { terms } = extractGist((copy.title ?? copy.item.title.replace(serialSuffix, " ")).replace(genericName, " "));
  const said = extractGist(`${kept.item.title}\n${kept.title ?? ""}\n${kept.body}`).terms;
  return [...terms].every((term) => said.has(term));
}

/** Fields that pass to the kept item, and so are no reason to keep another. */
export const inheritedKeys: ReadonlySet<string> = new Set(
  "aliases alias tags tag supersedes replaces related see_also evidence entities files".split(" "),
);

// Stricter than a gist, which forgets word order, small words and signs: here they all count.

const codeBlock = /(^ *(?:```|~~~)[\s\S]*?^ *(?:```|~~~).*$|^(?: {4}|\t)(?!\s*(?:[-*+]|\d+\.) ).*$)/m;
const wordToken = /`[^`]+`|[\u3040-\u9fff]|[^\s`\u3040-\u9fff]+/g;
const fillerWords =
  /\b(?:the|[Aa]n?(?= [a-z])|The|[Pp]lease|(?<!not |n['’]t )[Aa]lways|[Ww]e)\b(?= )|我们|请(?![求假])|(?<!不)(?:总是|始终|一律)|使(?=用)/g;
const leadingClause = /^((?:before|after|when|if|for|in|on)\b[^,]+), (.+)$/i;

/** A text's sentences, less whatever a person would not call a difference. Code stays as it is. */
export function normalizeSentences(text: string): string[] {
  return text.split(codeBlock).flatMap((part, at) => {
    if (at % 2 === 1) return part.trimEnd();
    return part
      .split(/\n\s*\n|\n(?=\s*(?:[-*+#]|\d+\.))|(?<=^#.*)\n/m)
      .flatMap((block) => splitSentences(block.replace(/^\s*(?:[-*+]|\d+\.|#+) +/, "").replace(/\s+/g, " ")))
      .flatMap((sentence) => sentence.split(/,? (?=because )|[,，](?=因为)/))
      .map(normalizeSentence)
      .filter(Boolean);
  });
}

function normalizeSentence(sentence: string): string {
  const ordered = sentence
    .normalize("NFKC")
    .replace(/[.!。]+$/, "")
    .replace(leadingClause, "$2 $1");
  const prose = ordered.replace(/`[^`]+`|[^`]+/g, (part) =>
    part.startsWith("`") ? part : part.replace(fillerWords, " "),
  );
  return (prose.match(wordToken) ?? [])
    .map((word) => {
      if (word.startsWith("`")) return word.slice(1, -1);
      const bare = word.replace(/^\*\*|\*\*(?=\W*$)/g, "").replace(/[,、]$/, "");
      // The case of `-D` or `userId` matters.
      return /^\p{Lu}\p{Ll}*(?:['’-]\p{Ll}+)*$/u.test(bare) ? bare.toLowerCase() : bare;
    })
    .filter(Boolean)
    .join(" ");
}

/** Whether `whole` has every sentence of `part`, in the same order. */
export function includesSentences(whole: readonly string[], part: readonly string[]): boolean {
  let from = 0;
  return part.every((sentence) => {
    from = whole.indexOf(sentence, from) + 1;
    return from > 0;
  });
}
