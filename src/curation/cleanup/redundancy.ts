import { posix } from "node:path";
import { splitSentences } from "../../importing/facts/sentences.ts";
import { expiryTimeOf } from "../../knowledge/active-items.ts";
import { bookkeepingKeys, type RawItem } from "../../notes/raw-items.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { sharedFolder } from "../../store/layout.ts";
import { extractGist, hasNegation } from "../../text/analysis/rewording.ts";
import { isKind, kinds } from "../../text/notes/kinds.ts";
import { areParallelTopics } from "../similarity/topics.ts";

// Decides whether an item can be removed without loss. This is far stricter than the search for near-duplicates, which
// only has to find items that are worth a look.

export interface ItemCopy extends RawItem {
  readonly item: ItemRecord;
  /** The title from the item's fields or first heading, never from its file name. */
  readonly title: string | undefined;
  /** The normalised sentences of the text under that title. */
  readonly sentences: readonly string[];
}

export function toItemCopy(item: ItemRecord, { fields, body }: RawItem): ItemCopy {
  const [line = "", heading] = /^\s*#+ +(.*)/.exec(body) ?? [];
  const title = [...(fields.get("title") ?? []), ...(heading ? [heading] : [])].join(" ") || undefined;
  return { item, fields, body, title, sentences: normalizeSentences(body.slice(line.length)) };
}

/** Returns what would be lost if only `kept` remained, or undefined if nothing would be. */
export function whyNotRedundant(copy: ItemCopy, kept: ItemCopy): string | undefined {
  const { item } = copy;
  const keptItem = kept.item;
  if (!includesSentences(kept.sentences, copy.sentences)) return `its wording is not all in ${keptItem.path}`;
  if (!isTitleCovered(copy, kept)) return `its title says something that ${keptItem.path} does not`;
  if (forbidsInTitle(copy) !== forbidsInTitle(kept) || (isRefuted(kept) && !isRefuted(copy)))
    return `${keptItem.path} may mean the opposite`;
  if (isKind(item.type) && isKind(keptItem.type) && (item.type === "pitfall") !== (keptItem.type === "pitfall"))
    return `it is a ${item.type}, and ${keptItem.path} a ${keptItem.type}`;
  const differingKey = [...copy.fields].find(
    ([key, values]) =>
      key !== "title" &&
      !bookkeepingKeys.has(key) &&
      !inheritedKeys.has(key) &&
      String(values) !== String(kept.fields.get(key)),
  )?.[0];
  if (differingKey !== undefined) return `${keptItem.path} lacks its ${differingKey || "fields"}`;
  if (keptItem.project !== undefined && keptItem.project !== item.project)
    return `${keptItem.path} is for one project only`;
  if (item.scope === "shared" && keptItem.scope !== "shared") return `it is shared, and ${keptItem.path} is not`;
  if (item.pinned && !keptItem.pinned) return `it is pinned, and ${keptItem.path} is not`;
  if (expiryTimeOf(item) > expiryTimeOf(keptItem)) return `${keptItem.path} expires sooner`;
  if (keptItem.type === "procedure" && item.type !== "procedure") return `${keptItem.path} is found only on request`;
  if (item.type === "experience" && item.date.slice(0, 10) !== keptItem.date.slice(0, 10))
    return "it happened on another day";
  return undefined;
}

/** These names say what sort of note it is, and nothing about its subject. */
const genericName = new RegExp(
  `\\b(?:(?:${kinds.join("|").replaceAll("_", ".")})s?|auto|facts|notes?|rules|memory|project|copy)\\b|副本`,
  "gi",
);
/** In a file name, a number or letter only tells copies apart. In a heading, "Shard 2" is the subject. */
const serialSuffix = /\b[a-z]\b|\d+/gi;
/** A shorter text depends on its title: "The timeout is 30 seconds" is about whatever the note is about. */
const minSelfContainedTerms = 4;

/** A heading such as "Never" reverses all that is under it, unless the text has the negation too. */
function forbidsInTitle({ title = "", sentences }: ItemCopy): boolean {
  return hasNegation(title) && !hasNegation(sentences.join(" "));
}

const isRefuted = ({ body }: ItemCopy) =>
  /\b(wrong|myths?|false|untrue|not true|outdated|obsolete|no longer)\b|误区|不对|错的|过时|已废弃/i.test(body);

function isTitleCovered(copy: ItemCopy, kept: ItemCopy): boolean {
  const toHeadedText = ({ item, body }: ItemCopy) => ({ heading: item.title, text: body });
  if (areParallelTopics(toHeadedText(copy), toHeadedText(kept))) return false;
  if (areInParallelFolders(copy.item, kept.item)) return false;
  if (copy.title === undefined && extractGist(copy.body).terms.size >= minSelfContainedTerms) return true;
  const { terms } = extractGist((copy.title ?? copy.item.title.replace(serialSuffix, " ")).replace(genericName, " "));
  const keptTerms = extractGist(`${kept.item.title}\n${kept.title ?? ""}\n${kept.body}`).terms;
  return [...terms].every((term) => keptTerms.has(term));
}

/** Whether the files have one name in folders about different things, like billing/deploy.md and search/deploy.md. */
function areInParallelFolders(a: ItemRecord, b: ItemRecord): boolean {
  const split = ({ path }: ItemRecord) => {
    const { dir, base } = posix.parse(path.replace(`${sharedFolder}/`, ""));
    return { base, topic: dir.replace(genericName, "").replace(/[^\p{L}]+/gu, "") };
  };
  const first = split(a);
  const second = split(b);
  return first.base === second.base && first.topic !== "" && second.topic !== "" && first.topic !== second.topic;
}

/** The kept item inherits these fields, so a difference in them is no reason to keep a copy. */
const inheritedKeys: ReadonlySet<string> = new Set(
  "aliases alias tags tag supersedes replaces related see_also evidence entities files".split(" "),
);

const codeBlock = /(^ *(?:```|~~~)[\s\S]*?^ *(?:```|~~~).*$|^(?: {4}|\t)(?!\s*(?:[-*+]|\d+\.) ).*$)/m;
const wordToken = /`[^`]+`|[\u3040-\u9fff]|[^\s`\u3040-\u9fff]+/g;
const fillerWords =
  /\b(?:the|[Aa]n?(?= [a-z])|The|[Pp]lease|(?<!not |n['’]t )[Aa]lways|[Ww]e)\b(?= )|我们|请(?![求假])|(?<!不)(?:总是|始终|一律)|使(?=用)/g;
const leadingClause = /^((?:before|after|when|if|for|in|on)\b[^,]+), (.+)$/i;

/**
 * Splits a text into sentences, without the differences that a reader would ignore. Unlike a gist, the result keeps
 * word order, small words and symbols. Code is left as it is.
 */
function normalizeSentences(text: string): string[] {
  return text.split(codeBlock).flatMap((part, position) => {
    if (position % 2 === 1) return part.trimEnd();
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
function includesSentences(whole: readonly string[], part: readonly string[]): boolean {
  let from = 0;
  return part.every((sentence) => {
    from = whole.indexOf(sentence, from) + 1;
    return from > 0;
  });
}
