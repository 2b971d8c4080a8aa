import { toNfc } from "../plain-text.ts";
import { foldText } from "./terms.ts";

// Extracts the named things in a text, such as identifiers, paths and proper names, by rule.

const maxEntities = 10;
/** Only the start of an item is read: its subject is named early, and this runs for every item that is indexed. */
const openingLength = 2500;
const minKeyLength = 2;
const maxKeyLength = 80;

/**
 * The four groups are: code, a quoted name, an identifier or path, and a proper name. Named groups would allocate an
 * object for every match.
 */
const mention = new RegExp(
  [
    /(?<!`)`([^`\s]{2,80})`/,
    /[「『《]([^」』》\n]{2,30})[」』》]/,
    /\bhttps?:\/\/\S+/,
    // The lookahead quickly rejects a plain lower-case word, which most words are.
    /(?<![\w./-])(?![a-z]+[^\w./-])(?:([\w.-]{1,40}(?:\/[\w.-]{1,40}){1,8}\.[a-z]{1,5}|[A-Z]?[a-z]{1,30}(?:[A-Z]|_[a-z])\w{0,60}|[A-Z]{1,30}_\w{1,60})|([A-Z][A-Za-z\d]{1,30}(?: [A-Z][a-z\d]{1,30}\b){0,2}))\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const endsASentence = /(^|[.!?:。！？：\n|>#*-]|\d[.)])[\s"'“(*_[]*$/;
const commonNames =
  /^(I|OK|TODO|NOTE|(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|May|June|July|August|September|October|November|December)$/;

/** Lists what an item is about: the entities that it declares, then its identifiers, paths and names. */
export function extractEntities(title: string, text: string, declared: readonly string[] = []): string[] {
  const entities = new Map<string, { name: string; weight: number }>();
  const add = (name: string, weight: number) => {
    const key = toEntityKey(name);
    if (key.length < minKeyLength || key.length > maxKeyLength || !/\p{L}/u.test(key)) return;
    const existing = entities.get(key);
    entities.set(key, { name: existing?.name ?? name, weight: (existing?.weight ?? 0) + weight });
  };
  for (const name of declared) add(name.replace(/^\[\[|\]\]$/g, "").replace(/\s+/g, " "), Infinity);
  const heading = toNfc(title);
  const opening = `${heading}\n${toNfc(text.slice(0, 3 * openingLength)).slice(0, openingLength)}`;
  // `matchAll` would copy this large pattern at every call.
  for (let match = mention.exec(opening); match; match = mention.exec(opening)) {
    const { 1: code, 2: quoted, 3: identifier, 4: name, index } = match;
    const specific = code?.replace(/\(\)$|:\d+$/, "") ?? quoted ?? identifier;
    if (specific) add(specific, 2);
    // A capital letter does not mark a name in a title, or at the start of a sentence.
    if (!name || index < heading.length || isEmphasis(opening, index, name)) continue;
    const startsASentence =
      /^[A-Z][a-z]+( |$)/.test(name) && endsASentence.test(opening.slice(Math.max(0, index - 6), index));
    const proper = startsASentence ? name.replace(/^\w+ ?/, "") : name;
    if (proper && !commonNames.test(proper)) add(proper, 1);
  }
  return [...entities.values()]
    .sort((a, b) => b.weight - a.weight || 0)
    .slice(0, maxEntities)
    .map(({ name }) => name);
}

/** One word in capitals is an acronym, and a run of them is emphasis. */
function isEmphasis(text: string, index: number, word: string): boolean {
  if (/[a-z]/.test(word)) return false;
  const before = text.slice(Math.max(0, index - 4), index);
  const after = text.slice(index + word.length).slice(0, 4);
  return /[A-Z]{2},? $/.test(before) || /^,? [A-Z]{2}/.test(after);
}

/** Returns the same key for `UserService`, `user_service` and `user service`. */
export function toEntityKey(name: string): string {
  if (/^[\w./ -]*$/.test(name)) return name.toLowerCase().replace(/[_./ -]+/g, "");
  return foldText(name)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}+#]+/gu, "");
}

/**
 * Lists the shorter keys that also find a compound name: `auth.ts` for `src/api/auth.ts`, and either half of
 * `UserService.createUser`.
 */
export function entityPartKeys(name: string): string[] {
  if (!/[/.:#]/.test(name)) return [];
  const isFile = /\/|\.[a-z]{1,4}$/.test(name);
  const parts = isFile ? [name.replace(/.*\//, "")] : name.split(/\.|::|#/);
  return parts.map(toEntityKey).filter((key) => key.length > 3 && key !== toEntityKey(name));
}
