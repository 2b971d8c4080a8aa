import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { AmsError } from "../platform/errors.ts";

export interface DecodedText {
  /** With `\n` line ends and no byte-order mark. */
  readonly text: string;
  /** Set when the encoding had to be guessed, or bytes were lost. */
  readonly warning?: string;
}

// Both packages carry large tables, which a memory in UTF-8 never needs.
const require = createRequire(import.meta.url);
const iconv = () => require("iconv-lite") as typeof import("iconv-lite");
const chardet = () => require("chardet") as typeof import("chardet");

const byteOrderMarks = [
  ["fffe0000", "utf-32le"],
  ["0000feff", "utf-32be"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
] as const;
const sampleBytes = 64 * 1024;

/** Reads a text file however it was saved. Throws if it is not text. */
export function decodeText(bytes: Buffer): DecodedText {
  const { text, warning } = decodeBytes(bytes);
  const clean = text
    .replace(/^\uFEFF+/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\0", " ");
  return { text: clean, warning };
}

/** A file's text exactly as it is, and the way back to its bytes. */
export interface EditableText {
  readonly text: string;
  /** Undefined if the file's encoding lacks one of the characters. */
  encode(text: string): Buffer | undefined;
}

/** Undefined if saving the text again would change a byte of it. Throws if it is not text. */
export function decodeForEditing(bytes: Buffer): EditableText | undefined {
  if (isUtf8(bytes) && !bytes.includes(0) && bytes.toString("hex", 0, 3) !== "efbbbf")
    return { text: bytes.toString(), encode: (text) => Buffer.from(text) };
  const { encoding = "utf-8" } = decodeBytes(bytes);
  const text = iconv().decode(bytes, encoding);
  const addBOM = iconv().encode(text, encoding).length < bytes.length;
  const encode = (edited: string) => {
    const encoded = iconv().encode(edited, encoding, { addBOM });
    return iconv().decode(encoded, encoding) === edited ? encoded : undefined;
  };
  return encode(text)?.equals(bytes) ? { text, encode } : undefined;
}

function decodeBytes(bytes: Buffer): DecodedText & { encoding?: string } {
  const start = bytes.toString("hex", 0, 4);
  const marked = byteOrderMarks.find(([mark]) => start.startsWith(mark));
  if (marked) return { text: iconv().decode(bytes, marked[1]), encoding: marked[1] };
  if (bytes.includes(0)) {
    const encoding = unmarkedUtf16(bytes);
    if (encoding) return { text: iconv().decode(bytes, encoding), encoding };
  } else if (isUtf8(bytes)) {
    return { text: bytes.toString() };
  }
  if (isBinary(bytes.toString("latin1", 0, sampleBytes))) {
    throw new AmsError("INVALID_INPUT", "binary content, not text", "Save it as UTF-8 text.");
  }

  const text = bytes.toString();
  if (isUtf8(bytes)) return { text };
  const broken = count(text, /\uFFFD/g);
  if (count(text, /[^\p{ASCII}\uFFFD]/gu) > 2 * broken) {
    return { text, warning: `${broken} byte sequence(s) are not UTF-8 and were read as \uFFFD` };
  }
  const encoding = guessLegacyEncoding(bytes);
  return { text: iconv().decode(bytes, encoding), encoding, warning: `not UTF-8; read as ${encoding}` };
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

/** A stray control character is allowed: pasted terminal output has them. */
function isBinary(sample: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what is counted
  const controls = count(sample, /[\x00-\x08\x0e-\x1a\x1c-\x1f]/g);
  return controls > 1 && controls > sample.length / 50;
}

/** In UTF-16, every ASCII character (a space, a line end) puts a zero byte on the same side. */
function unmarkedUtf16(bytes: Buffer): string | undefined {
  if (bytes.length % 2 === 1) return undefined;
  const sample = bytes.subarray(0, sampleBytes);
  const [little = 0, big = 0] = ["utf-16le", "utf-16be"].map((encoding) => {
    const text = iconv().decode(sample, encoding);
    const isText = !isBinary(text) && count(text, /[\p{Cs}\p{Co}\p{Cn}]/gu) <= 1;
    return isText ? count(text, /[\n -~]/g) : 0;
  });
  if (Math.max(little, big) <= Math.max(1, sample.length / 200)) return undefined;
  return little >= big ? "utf-16le" : "utf-16be";
}

/**
 * These share most of their byte pairs, so the wrong one decodes without error. What gives it away is
 * text that its users do not write: Japanese with no kana, or Korean full of Han characters.
 */
const eastAsianEncodings: Record<string, (letters: string) => boolean> = {
  "EUC-KR": (letters) => letters.length >= 8 && count(letters, /\p{sc=Hangul}/gu) > 0.97 * letters.length,
  Shift_JIS: hasKana,
  "EUC-JP": hasKana,
  GB18030: () => true,
  Big5: () => true,
};

function hasKana(letters: string): boolean {
  return count(letters, /[\u3040-\u30ff]/g) > 0.2 * letters.length;
}

const westernEncoding = "windows-1252";

/** Windows' code page for each language that is written in Latin letters beyond the Western ones. */
const codePages: Record<string, string> = {
  pl: "windows-1250",
  cs: "windows-1250",
  hu: "windows-1250",
  ro: "windows-1250",
  tr: "windows-1254",
};

function guessLatinEncoding(sample: Buffer): string {
  const language = chardet()
    .analyse(sample)
    .find(({ lang }) => lang)?.lang;
  return codePages[language ?? ""] ?? westernEncoding;
}

function guessLegacyEncoding(bytes: Buffer): string {
  const firstUnusual = bytes.findIndex((byte) => byte >= 0x80);
  const sample = bytes.subarray(firstUnusual, firstUnusual + sampleBytes);
  const raw = sample.toString("latin1");
  // Western accents and quotes stand alone among ASCII letters; other scripts come in runs of high bytes.
  const inRuns = count(raw, /[\x80-\xff](?=[\x80-\xff])|(?<=[\x80-\xff])[\x80-\xff]/g);
  if (inRuns < count(raw, /[\x80-\xff]/g) / 2) return guessLatinEncoding(bytes.subarray(0, sampleBytes));

  const fits = (encoding: string) => {
    const text = iconv().decode(sample, encoding);
    const isWhole = count(text, /[\uFFFD\p{Co}]/gu) <= sample.length / sampleBytes; // a full sample may end mid-character
    return isWhole && (eastAsianEncodings[encoding]?.(text.replace(/[\p{ASCII}\P{L}]/gu, "")) ?? true);
  };
  // ASCII is left out, or a note that is mostly English or code would be judged by its English.
  const foreignRuns = Buffer.from(raw.match(/(?:[\x80-\xff][\x30-\xff]?)+/g)?.join(" ") ?? "", "latin1");
  const likely = chardet()
    .analyse(foreignRuns)
    .filter(({ name, confidence }) => confidence > 20 && iconv().encodingExists(name) && !name.startsWith("UTF"))
    .map(({ name }) => name as string);
  // Statistics say nothing about a few words, so then the first encoding that fits is taken.
  const hasSpacedWords = count(raw, /[\x80-\xff] [\x80-\xff]/g) >= 3;
  const trusted =
    foreignRuns.length >= 80 || hasSpacedWords ? likely : likely.filter((name) => name in eastAsianEncodings);
  return [...trusted, ...Object.keys(eastAsianEncodings)].find(fits) ?? westernEncoding;
}
