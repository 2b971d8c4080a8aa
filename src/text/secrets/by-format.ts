import type { TextSpan } from "../plain-text.ts";
import { findByVendor } from "./by-vendor.ts";
import { harmlessQualifiers } from "./names.ts";
import { isHex, isRandom, measureRandomness, type Secret, wordSet } from "./values.ts";

// Finds secrets that are long random strings: in a vendor's format, after a prefix, or near a word for a credential.

const minRunLength = 20;
const maxRunLength = 2000;
/** How many characters before a value are searched for a word that explains it. */
const contextLength = 80;
const isInRun = new Uint8Array(0x10000);
for (let code = 0; code < 128; code++) isInRun[code] = Number(/[\w+/-]/.test(String.fromCharCode(code)));

export function findByFormat(text: string): Secret[] {
  return findLongRuns(text).flatMap(({ start, end }) => {
    const run = text.slice(start, end);
    // Most long runs are paths and names.
    if (!/\d|[A-Z][a-z]?[A-Z]|[a-z]{16}/.test(run)) return [];
    const tokens = findByVendor(run).map((token) => ({ ...token, start: start + token.start, end: start + token.end }));
    return [...tokens, ...findRandomStrings(text, run, start)];
  });
}

const randomString = /[\w+/~-]+(?:\.[\w+/~-]+)*(?:={1,2}(?![\w$=+/~-]|["']\w))?/g;

function findRandomStrings(text: string, run: string, from: number): Secret[] {
  const found: Secret[] = [];
  for (const { index, 0: matchText } of run.matchAll(randomString)) {
    // After a backslash, the first letter belongs to an escape such as `\n`.
    const value = run[index - 1] === "\\" ? matchText.slice(1) : matchText;
    if (value.length < minRunLength || !isRandom(value) || isPathOrUrl(value) || idPrefix.test(value)) continue;
    const end = from + index + matchText.length;
    const start = end - value.length;
    const before = text.slice(Math.max(0, start - contextLength), start);
    if (harmlessLabel.test(before) || /x{8}/i.test(value)) continue;
    if (hasVendorPrefix(value)) found.push({ kind: "an API key or token", start, end });
    else if (isNearCredential(value, before, text.slice(end, end + 40)))
      found.push({ kind: "a random string beside a word for a credential", ...extendOverSigns(text, start, end) });
  }
  return found;
}

/** Extends a span over adjoining signs, which a generated secret may contain, but not into the next `&name=`. */
function extendOverSigns(text: string, start: number, end: number): TextSpan {
  const head = /(?<![\w!@#$%^&*])[\w!@#$%^&*]{0,40}[!@#$%^&*]$/.exec(text.slice(Math.max(0, start - 42), start));
  const tail = /^(?:[!@#$%^&*]+\w+\b(?![=.]\w))*/.exec(text.slice(end, end + 100));
  return {
    start: start - (/\w/.test(head?.[0] ?? "") ? (head?.[0].length ?? 0) : 0),
    end: end + (tail?.[0].length ?? 0),
  };
}

/** Recognises a path, a URL or a file name by the words among its parts. */
function isPathOrUrl(value: string): boolean {
  const words = value
    .split("/")
    .filter((part) => /^\.?[a-z]{3,}(?:[._-][a-z]+)*$/.test(part) && measureRandomness(part) < 0.3);
  return /\.[a-z]{1,5}$|^\/\/[\w-]+\./.test(value) || words.join("").length >= Math.min(10, value.length / 6);
}

/** Digests, and the ids of messages, calls and customers that APIs print. */
const idPrefix =
  /^(?:sha\d*|md5|h1|blake\w*|(?:srv)?toolu|msg|req|resp|call|chatcmpl|rs|fc(?=_)|ctc|ws|run|thread|asst|file|org|proj|user|ses|session|prt|cus|sub|evt|pi|ch|cs|price|prod|acct|dpl|prj|team|pk|id|tx|txn|job|task|agent|trace|span|img|tmp|git|rev|pr|v\d+|go|npm(?=-)|pip|node|deps|build|cache|linux|test|dev|main)[_-]/i;
/**
 * Matches text that labels the next value as something harmless: `commit: …`, `"request_id": "…"`, a public key, an
 * image.
 */
const harmlessLabel =
  /(?:(?:\b|_)(?:ids?|uuid|hash|sha\d*|commit|rev|revision|version|digest|checksum|integrity|etag|fingerprint|nonce|trace|h1|(?<=_)of|ssh-\w+|nistp\d+)|[a-z](?:Id|ID|Hash|Sha))[\s\\"'`:=(]{1,6}$|base64,$|\w@$/;
const prefixed =
  /^(?<prefix>[a-z][a-z\d]{1,9}|[A-Z]{2,6})(?<kinds>(?:[_.-][a-z\d]{1,8}){0,3})[_.-](?<body>[\w+/=.-]{20,})$/;
const secretPrefix = /(?:^|[_.-])(?:sk|sec|secret|token|tkn|pat|api)(?:$|[_.-])|key/i;

/** Most vendors put a short prefix before 27 or more random characters. Most ids are shorter. */
function hasVendorPrefix(value: string): boolean {
  const { prefix = "", kinds = "", body = "" } = prefixed.exec(value)?.groups ?? {};
  const isNamed = secretPrefix.test(prefix + kinds);
  if (body.length < (isNamed ? 20 : 27)) return false;
  const hex = /[\da-f]{32,}/.exec(body)?.[0];
  // After a word, hexadecimal with the length of an MD5, SHA-1 or SHA-256 digest is a hash.
  if (hex) return isNamed || prefix.length <= 4 || ![32, 40, 64].includes(hex.length);
  const isMixed = /[a-z]/.test(body) && /[A-Z]/.test(body);
  return (isMixed ? /[A-Za-z\d]{8}/.test(body) : /[A-Za-z\d]{27}/.test(body)) && measureRandomness(body) >= 0.45;
}

const credentialWord =
  /(?<![a-z])(?:pass(?:word|wd|phrase)s?|secrets?|(?:auth|api|access)?tokens?|login|jwt|credentials?|creds|bearer|(?:api)?keys?|auth(?:enticate|orization)?|(?<!_)pat)(?![a-z])|密[码碼钥鑰匙]|[秘私]钥|金鑰|口令|令牌|凭[证据]|授权码|加签/gi;
/** What may stand between a word for a credential and a value that could as well be a hash or an id. */
const joiningWords = wordSet(
  "is was now to for the my our a new here it this one use as prod production staging dev test set value below",
);

const namedAfter =
  /^["'`]? ?(?:(?:is|as|for) (?:the|my|our|your|an?) (?:\w+ ){0,2}(?:password|secret|token|(?:api|access) key)|(?:是|作为).{0,10}(?:密[码钥]|令牌|key|token))/i;

function isNearCredential(value: string, before: string, after: string): boolean {
  if (namedAfter.test(after)) return true;
  // Encoded data can spell a word by chance, and so can a run that was cut at the start of the context.
  const context = before.length < contextLength ? before : before.replace(/^[\w+/]+/, "");
  const prose = context.replace(/[\w+/]{30,}/g, (run) => (isRandom(run) ? "…" : run));
  const spaced = prose.replace(/(?<=[a-z])(?=[A-Z])|\\n/g, " ");
  const word = Array.from(spaced.matchAll(credentialWord)).findLast(
    ({ index }) => !harmlessQualifiers.has(/([a-z]+)[ _-]$/i.exec(spaced.slice(0, index))?.[1]?.toLowerCase() ?? ""),
  );
  if (!word) return false;
  const gap = spaced.slice(word.index + word[0].length);
  const mayBeId =
    !/[a-z]/.test(value) || !/[A-Z]/.test(value) || /^[a-z]{2,5}_\w{20,26}$|[\da-f]{8}-[\da-f]{4}-/.test(value);
  if (mayBeId) return (isHex(value) || /[A-Za-z\d]{16}/.test(value)) && introducesValue(word[0], gap, value);
  return gap.split("\n").length <= 4 && measureRandomness(value) >= 0.5 && !value.includes("ABCDEFGHIJKLMNOP");
}

/**
 * Whether `word` leads directly to `value`. Commits and ids appear near any word, so a value that could be one needs
 * this.
 */
function introducesValue(word: string, gap: string, value: string): boolean {
  if (/^(?:auth(?!token)|keys|tokens|login|jwt)/i.test(word) || gap.length > 50) return false;
  if (/提交|哈希|版本|hash|md5|sha|commit|\bid\b|^[^\n:：]*\n|["'][,:}]/i.test(gap)) return false;
  const words = gap.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const otherWordCount = words.filter((gapWord) => !joiningWords.has(gapWord)).length;
  const isCommitOrId = value.length === 40 || value.length < 32 || /[_-]/.test(value);
  if (!isCommitOrId) return otherWordCount <= 5 && !/[/\\=]\S*$|\. /.test(gap);
  return otherWordCount <= (words[0] === "for" && /(?:[:：=是为]|\bis)[\s"'`]*$/.test(gap) ? 3 : 0);
}

/**
 * Finds the long unbroken runs of characters. Every secret of this kind has one and little else does, so the rules read
 * only these. Cutting a run out of its sentence also finds a secret that directly follows a Han character.
 */
function findLongRuns(text: string): TextSpan[] {
  const runs: TextSpan[] = [];
  const isVisible = (index: number) => text.charCodeAt(index) > 32 && text.charCodeAt(index) < 127;
  // All indexed text passes through here. Scanning backwards from where a run would end reads only one character in
  // five of ordinary prose.
  for (let last = minRunLength - 1; last < text.length; ) {
    let start = last;
    while (start > last - minRunLength && isInRun[text.charCodeAt(start)]) start--;
    if (start === last - minRunLength) {
      let end = last;
      while (isVisible(start) && start >= (runs.at(-1)?.end ?? 0)) start--;
      // A very long run is cut, between tokens where possible, because some rules take quadratic time.
      while (isVisible(end) && end - last < (isInRun[text.charCodeAt(end)] ? 2 * maxRunLength : maxRunLength)) end++;
      runs.push({ start: start + 1, end });
      start = end - 1;
    }
    last = start + minRunLength;
  }
  return runs;
}
