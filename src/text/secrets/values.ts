import type { TextSpan } from "../plain-text.ts";

// Reads a value from text, and judges whether it is random, a chosen password, or only a name or placeholder.

export interface Secret extends TextSpan {
  /** Describes the secret, for messages that must not quote it. */
  readonly kind: string;
}

/**
 * Each word is a letter and then the letters that often follow it in English and in code. About half of all pairs are
 * listed.
 */
const followers = `abcdfgiklmnprstuvwxy baeiloruys cacehiklortuy dabdeiloprsuy eabcdefgilmnopqrstvwxy faefilortuy gaeghilnorsu
  haeimortuy iabcdefglmnoprstvxz jaeosuw kaeinsu labdefilostuvy mabdeilmopsuy nacdefgiknopstuvy oabcdefgiklmnoprstuvwx
  paehiloprstuy qlu rabcdegiklmnoprstuvy sacehiklopqstuwy tacehilmoprstuwy uabcdegilmnprst vaeio waehinors xacept yeimnopst zaeio`;
const isUsualPair = new Uint8Array(26 * 26);
for (const [first = "", ...rest] of followers.split(/\s+/))
  for (const next of rest) isUsualPair[(first.charCodeAt(0) - 97) * 26 + next.charCodeAt(0) - 97] = 1;

const other = 0;
const digit = 1;
const upper = 2;
const lower = 3;

function classifyCharacter(code: number): number {
  if (code >= 97) return code <= 122 ? lower : other;
  if (code >= 65) return code <= 90 ? upper : other;
  return code >= 48 && code <= 57 ? digit : other;
}

/**
 * Returns the share of adjacent character pairs that are unusual in words: about 0.2 in a name and 0.7 in random text.
 */
export function measureRandomness(value: string): number {
  let pairs = 0;
  let unusualPairs = 0;
  for (let at = 1; at < value.length; at++) {
    const a = value.charCodeAt(at - 1);
    const b = value.charCodeAt(at);
    const before = classifyCharacter(a);
    const after = classifyCharacter(b);
    if (before === other || after === other) continue;
    pairs++;
    if (a === b) continue;
    if (before === digit || after === digit) unusualPairs += Number(before !== after);
    else if (before === lower && after === upper) unusualPairs++;
    else unusualPairs += 1 - (isUsualPair[((a | 32) - 97) * 26 + (b | 32) - 97] ?? 0);
  }
  return pairs === 0 ? 0 : unusualPairs / pairs;
}

export const isHex = (value: string) =>
  /^(?:0x)?(?:[\da-f-]{16,}|[\dA-F-]{16,})$/.test(value) && /\d/.test(value) && /[a-f]/i.test(value);

export function isRandom(value: string): boolean {
  return measureRandomness(value) >= 0.42 || value.split(/[^A-Za-z\d]+/).some(isRandomPart) || isHex(value);
}

const isRandomPart = (part: string) => part.length >= 16 && (measureRandomness(part) >= 0.42 || isHex(part));

/** Splits `TokenV2Response` into `token`, `v2` and `response`. */
export function splitIdentifier(name: string): string[] {
  return (name.match(/[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+/g) ?? []).map((word) => word.toLowerCase());
}

export const wordSet = (words: string) => new Set(words.trim().split(/\s+/));

const placeholder =
  /^(?:\[REDACTED|(?:my(?=[_-])|your|example|sample|dummy|placeholder|redacted|changeme|change|replace|insert|todo)(?:[_ -][a-z_ -]+)?$)|\b(?:your|YOUR)[_-]|x{4}|\*{3}|\.{3}|[_-]here$|^\w+:\/\/|^arn:/i;
/** `$NAME`, `${NAME}`, `$(command)`, `{{ name }}`, `<name>`, `%s`, `%NAME%`, `!Ref`. */
const variable =
  /^\\?(?:[$#%][{(]\{? ?[\w.!@-]+(?:[\s})[:|/]|$)|\$\{[{\w#!]|\{\{|\$[A-Z_][A-Z\d_]*(?![\w$@!#^&*%+(])|\$env:|\$\d$|%[a-z]$|%\w+%$|![A-Z][a-z]+$|<[\w -]+(?:>|$)|\{[\w.]*\}|\[[\w -]*\]$)/;
/** `sha256`, `Ed25519`, `base64url`, `12-character`. */
const algorithm =
  /^(?:sha|aes|rsa|md|hs|rs|es|base|utf|pbkdf|argon|oauth|hmac|ed|x|chacha|pkcs|uuidv?|u?int|float|v)[-#]?\d{1,5}(?:id|i|d|array|url|hex)?(?:[-_/][a-z]+\d{0,4}){0,2}$|^\d{1,4}-?(?:[a-z]{1,2}|bits?|bytes?|chars?|characters?|digits?|hours?|days?|min\w*|sec\w*)\+?$/i;
const pathStart = /^(?:~|\.{1,2}|[A-Z]:|\$\w+)?[/\\]/;

/** Whether a value only stands for a secret or describes one: a placeholder, a variable, an algorithm or a path. */
export function isPlaceholder(value: string): boolean {
  if (placeholder.test(value) || variable.test(value) || algorithm.test(value)) return true;
  if (/^[$@*&:]\w+(?:(?:->|\.)\w+)*$/.test(value))
    return measureRandomness(value) < 0.25 && !/\d\d|\d[a-z]/.test(value);
  return (
    (pathStart.test(value) || /\.[a-z]{2,4}(?::\d+)*$/.test(value)) &&
    /^[\w./\\:~$@ -]+$/.test(value) &&
    !isRandom(value)
  );
}

/** Words that code and messages put where a secret would be. */
const codeWords = wordSet(`
  password passwd passphrase pass pwd pw secret token key apikey credential cred auth api access refresh bearer jwt session
  value val input field param arg option opt config cfg setting env var data text str string bytes buffer hash type name id
  request req response res result payload body header form user username admin db database client server root
  new old current confirm raw plain plaintext default stored saved provided given expected hashed encrypted encoded
  required optional hidden masked missing invalid unknown undefined null none nil empty blank true false boolean number integer object
  include omit inherit unchanged nullable sensitive schema error err test mock fake valid wrong incorrect the a`);

export const isCodeWord = (word: string) => codeWords.has(word.replace(/s?\d?$/, "")) || codeWords.has(word);

/**
 * Matches `hunter2xyz`, `Summer2024` or `p@ss`: letters mixed with digits or signs in a way that identifiers are not.
 */
export function looksLikePassword(value: string): boolean {
  if (!/[a-z]/i.test(value)) return false;
  if (/[@#!&^%$*+?~=]/.test(value.replace(/[!?=]$/, "")) || /\d[!?]$/.test(value)) return true;
  if (!/\d/.test(value)) return value.length >= 10 && isRandom(value);
  return (
    /\d\d$|\d{3}[a-z]|^[^_]*\d[a-z][^_]*$/.test(value) || isRandom(value) || !splitIdentifier(value).some(isCodeWord)
  );
}

/** Matches a name or location such as `prod/db/password-v2`, `ERR_EXPIRED_401` or `k8s-db-credentials`. */
export function isLabel(value: string): boolean {
  // A value such as `Summer@2024` is a password.
  if (/^[A-Z][a-z]+[@_.]\d{2,}$/.test(value)) return false;
  return /^(?:(?:[a-z]+(?:\d{1,2}[a-z]?)?|[A-Z]+\d{0,2}|[A-Z][a-z]+|\d{1,4})(?:[-_./:@](?!$)|$)){2,}$/.test(
    value.slice(0, 100),
  );
}

/** Whether a value is code that fetches a secret: a call, an index, a member access or a generic type. */
export function isExpression(value: string): boolean {
  const head = /^[!&*(]{0,2}[A-Za-z_$][\w$]*(?=[([{<]|\??\.[A-Za-z_$[]|::|->|[,;)|}\]]|$)/.exec(value)?.[0];
  if (head === undefined) return /^(?:[([{]+(?:$|["'.]|[a-z_]+\b)|\/\^)/i.test(value) && !isRandom(value);
  const rest = value.slice(head.length);
  if (rest === "") return false;
  if (/^[A-Za-z_]{2,}$/.test(head) && splitIdentifier(head).every(isCodeWord) && !/^.\d/.test(rest)) return true;
  if (/[@#^%~]/.test(rest.replace(/\(["'].*/, ""))) return false;
  // `Summer.Rain2024` and `Winter(2024)!` are passwords.
  if (/^[A-Z][a-z]+\d*$/.test(head) && /^\W[A-Za-z]*\d\d/.test(rest)) return false;
  return measureRandomness(value) < 0.35 || (head.length < 4 && /^\w*(?:\.[A-Za-z]+)+(?:\(|$)/.test(value));
}

// The rest of this file finds where a value starts and ends, so that it is redacted whole.

export interface ScannedValue {
  readonly start: number;
  readonly text: string;
  readonly isQuoted: boolean;
}

const maxValueLength = 400;
const quoted =
  /(?:[bur]?(?=["']))?(\\{0,3}["'`])((?:\\[^"'`\n]|(?<!\\)\\(?!\1)["'`]|(?!\1)[^\n]){1,400}?)(?<![^\\]\\)\1|[“「‘]([^\n]{1,400}?)[”」’]/y;
/** A bare value ends at a space, at a quote that closes something, or at the next `;Name=`. */
const bareEnd =
  /[^!-~]|\\*["'`](?![\w@#$%^&*!(+=-])|,\\*["']\w+\\*["']:|<\/|\)?\]\(http|[&;,](?=[A-Z]?[a-z_]{2,20}(?: ?[A-Z][A-Za-z]{1,30}| [a-z]{2,20})?=|[A-Z_]{3,30}=|[a-z]{2,20}\.[\w.]{2,60}=)/;

/** Reads the whole value that starts at `from`, without its quotes or the sentence's punctuation. */
export function readValueAt(text: string, from: number): ScannedValue {
  quoted.lastIndex = from;
  const match = quoted.exec(text);
  const inner = match?.[2] ?? match?.[3];
  if (match && inner)
    return { start: quoted.lastIndex - (match[1]?.length ?? 1) - inner.length, text: inner, isQuoted: true };
  const start = from + (/^(?:\\{0,3}["'`]|\*\*)(?=[^\s"'`*])/.exec(text.slice(from, from + 5))?.[0].length ?? 0);
  const isInString = /["'`][^\n]*$|\\n/.test(text.slice(Math.max(0, start - 200), start));
  const [rest = ""] = text.slice(start, start + maxValueLength).split(isInString ? /\\[nr]/ : "\n", 1);
  const end = rest.search(bareEnd);
  let bare = end < 0 ? rest : rest.slice(0, end);
  while (endsInPunctuation(bare)) bare = bare.slice(0, bare.endsWith("**") ? -2 : -1);
  return { start, text: bare, isQuoted: false };
}

function endsInPunctuation(value: string): boolean {
  const last = value.at(-1) ?? " ";
  const opening = "([{<"[")]}>".indexOf(last)];
  return opening ? !value.includes(opening) : ".,;:\\".includes(last) || value.endsWith("**");
}

/** Only the start of a very long value is read and judged. This finds its real end, so that all of it is redacted. */
export function findValueEnd(text: string, { start, text: value }: ScannedValue): number {
  const run = /[!-~]*/y;
  run.lastIndex = start + value.length;
  return value.length >= maxValueLength && run.test(text) ? run.lastIndex : start + value.length;
}

/** Reads a YAML block scalar, which continues while its lines keep their indentation. */
export function readYamlBlockAt(text: string, start: number): ScannedValue {
  const indent = /[ \t>]*$/.exec(text.slice(Math.max(0, start - 40), start))?.[0] ?? "";
  const lines = text.slice(start, start + 4000).split("\n");
  const end = lines.findIndex((line, at) => at > 0 && (!line.startsWith(indent) || line.includes(": ")));
  const block = lines.slice(0, end < 0 ? undefined : end).join("\n");
  return { start, text: block.trimEnd(), isQuoted: true };
}

/** Skips the user name in `admin / S3cret!`, and returns the offset of the password. */
export function skipUserName(text: string, from: number): number {
  return (
    from + (/^[A-Za-z][\w.@-]{1,40}(?: ?[/／] ?|:)(?=[!-~]{6})/.exec(text.slice(from, from + 60))?.[0].length ?? 0)
  );
}
