import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { AmsError } from "../platform/errors.ts";

// Turns a file's bytes into text. For anything but UTF-8, chardet names the encoding and iconv-lite decodes it.

// Both packages carry large tables, which a memory in UTF-8 never needs.
const require = createRequire(import.meta.url);
const iconv = () => require("iconv-lite") as typeof import("iconv-lite");
const chardet = () => require("chardet") as typeof import("chardet");

/** How much of a file is looked at to tell its encoding, and whether it is binary. */
const sampleBytes = 256 * 1024;

/** chardet gives 100 to UTF-16 and to a sentence of GBK, and about 60 or less when it takes GBK for another encoding. */
const minConfidence = 90;

export interface DecodedText {
  /** The text, with `\n` line ends and no byte-order mark. */
  readonly text: string;
  /** Set if the file is not UTF-8. It names the encoding that was used. */
  readonly warning?: string;
}

/** Decodes a file for reading. Throws if it is binary. */
export function decodeText(bytes: Buffer): DecodedText {
  const { text, encoding } = decode(bytes);
  return {
    text: normaliseText(text),
    warning: encoding && `not ${encoding === "UTF-8" ? "valid " : ""}UTF-8; read as ${encoding}`,
  };
}

/**
 * Decodes text that AMS will store or obey, where a wrong guess would do lasting harm. Throws if the encoding is
 * uncertain, as it is for a few words of GBK or for any text in Latin-1.
 */
export function decodeStrictly(bytes: Buffer): string {
  const { text, isUncertain } = decode(bytes);
  if (!isUncertain) return normaliseText(text);
  throw new AmsError("INVALID_INPUT", "not UTF-8, and its encoding is uncertain", "Save it as UTF-8 text.");
}

const normaliseText = (text: string) =>
  text
    .replace(/^\uFEFF+/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\0", " ");

/**
 * Returns the texts in which to look for something that must not be missed, such as a secret. A guessed encoding may be
 * wrong, so a file that is not valid UTF-8 is also read as UTF-8 without the zero bytes that UTF-16 puts into ASCII.
 */
export function decodeForScanning(bytes: Buffer): string[] {
  const readAsUtf8 = () => bytes.toString().replaceAll("\0", "").replace(/\r\n?/g, "\n");
  try {
    const { text, warning } = decodeText(bytes);
    return warning ? [text, readAsUtf8()] : [text];
  } catch {
    return [readAsUtf8()];
  }
}

/** A file's text with its own line ends, and the way to turn an edited copy back into bytes. */
export interface EditableText {
  readonly text: string;
  /** The guessed encoding, unless the file is valid UTF-8. */
  readonly encoding?: string;
  /** Returns undefined if the file's encoding lacks one of the characters. */
  encode(text: string): Buffer | undefined;
}

/**
 * Decodes a file for editing. Returns undefined unless encoding the text again gives back every byte, so an edit
 * preserves the rest of the file even if the encoding was guessed wrong. Throws if the file is binary.
 */
export function decodeForEditing(bytes: Buffer): EditableText | undefined {
  const decoded = decode(bytes);
  if (!decoded.encoding && !decoded.text.startsWith("\uFEFF"))
    return { text: decoded.text, encode: (edited) => Buffer.from(edited) };
  const encoding = decoded.encoding ?? "UTF-8";
  const text = iconv().decode(bytes, encoding);
  const addBOM = iconv().encode(text, encoding).length < bytes.length;
  const encode = (edited: string) => {
    const encoded = iconv().encode(edited, encoding, { addBOM });
    return iconv().decode(encoded, encoding) === edited ? encoded : undefined;
  };
  return encode(text)?.equals(bytes) ? { text, encoding: decoded.encoding, encode } : undefined;
}

/** `encoding` is left out for valid UTF-8. */
function decode(bytes: Buffer): { text: string; encoding?: string; isUncertain?: boolean } {
  const utf8 = isUtf8(bytes) ? bytes.toString() : undefined;
  // English in UTF-16 is valid UTF-8 too, with every second byte zero.
  if (utf8 !== undefined && !(bytes.includes(0) && isBinary(utf8))) return { text: utf8 };

  const [{ name: encoding, confidence = 0 } = {}] = chardet().analyse(bytes.subarray(0, sampleBytes));
  if (encoding && iconv().encodingExists(encoding)) {
    const text = iconv().decode(bytes, encoding);
    if (!isBinary(text)) return { text, encoding, isUncertain: confidence < minConfidence };
  }
  throw new AmsError("INVALID_INPUT", "binary content, not text", "Save it as UTF-8 text.");
}

/** A few control characters are allowed, because pasted terminal output has them. */
function isBinary(text: string): boolean {
  const sample = text.slice(0, sampleBytes);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what is counted
  const controls = sample.match(/[\x00-\x08\x0e-\x1a\x1c-\x1f]/g)?.length ?? 0;
  // Binary data that is read as UTF-16 has few control characters, but many that Unicode does not assign.
  const unassigned = sample.match(/[\p{Co}\p{Cn}\p{Cs}]/gu)?.length ?? 0;
  return (controls > 1 && controls > sample.length / 50) || (unassigned > 20 && unassigned > sample.length / 50);
}
