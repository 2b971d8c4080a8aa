import type { TextSpan } from "../plain-text.ts";
import type { Secret } from "./values.ts";

/** White space, a Markdown quote mark, or a line end that is escaped inside a string. */
const space = String.raw`(?:[\s>]|\\{1,2}[rn])`;
const opening = /PRIVATE KEY(?<!END [A-Z ]{0,20}PRIVATE KEY)(?: BLOCK)?-----/g;
const gap = new RegExp(`${space}{0,200}`, "y");
const header = /[\w-]{1,20}: (?:(?!\\{1,2}[rn]|(?<=\s)(?:[\w-]{1,20}: |[\w+/=]{40}))[^\n]){0,80}/y;
const bodyLines = new RegExp(
  String.raw`[\w+/=]{16}(?:[\w+/=]|${space}{1,200}(?=[\w+/=]{16}|[\w+/=]+${space}{1,200}-----END))*`,
  "y",
);
const maxHeaders = 6;
const maxKeyLength = 32_768;

/** Finds the bodies of PEM and PGP private keys. The spans may overlap. */
export function findPrivateKeys(text: string): Secret[] {
  if (!text.includes("PRIVATE KEY")) return [];
  return Array.from(text.matchAll(opening)).flatMap(({ index, 0: { length } }) =>
    [findBodyAfterHeaders(text, index + length), findBodyBeforeEnd(text, index + length)].flatMap((body) =>
      body ? { kind: "a private key", ...body } : [],
    ),
  );
}

/** Finds a body that directly follows the headers. It needs no END line, which a tool's output may have cut off. */
function findBodyAfterHeaders(text: string, from: number): TextSpan | undefined {
  function skipPattern(pattern: RegExp, at: number): number {
    pattern.lastIndex = at;
    return pattern.test(text) ? pattern.lastIndex : at;
  }
  let start = skipPattern(gap, from);
  for (let count = 0; count < maxHeaders; count++) start = skipPattern(gap, skipPattern(header, start));
  const end = skipPattern(bodyLines, start);
  return end > start ? { start, end } : undefined;
}

/** Finds a body whose lines are commented out, numbered or joined in code, if most of the text up to END is base64. */
function findBodyBeforeEnd(text: string, from: number): TextSpan | undefined {
  const rest = text.slice(from, from + maxKeyLength);
  const armour = /-----(END|BEGIN)|PRIVATE KEY/.exec(rest);
  if (armour?.[1] !== "END") return undefined;
  const inside = rest.slice(0, armour.index);
  const encoded = /(?<!\\)[A-Za-z\d+/=]{40,}/g;
  const countVisible = (part: string) => part.replace(/\s+/g, "").length;
  if (2 * countVisible(inside.replace(encoded, "")) >= countVisible(inside)) return undefined;
  const end = inside.search(/(?<=(?<!\\)[A-Za-z\d+/=])(?:\\[rn]|[^A-Za-z\d+/=]){0,200}$/);
  return { start: from + inside.search(encoded), end: from + (end < 0 ? inside.length : end) };
}
