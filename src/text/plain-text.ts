/**
 * Removes terminal colour codes. In a pasted log they would join neighbouring words, or hide a secret from the scan.
 */
export function stripColours(text: string): string {
  return text.includes("\u001b") ? text.replace(/\p{Cc}(?<!\s)\[[\d;]*[mK]/gu, "") : text;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what is removed
const escapeSequence = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))/g;
/** Control characters, and the characters that would let a text read one way to a person and another to a model. */
const invisible =
  /(?![\n\t])[\p{Cc}\u200b\u2060\ufeff\u202a-\u202e\u2066-\u2069]|(?<![\u{1f3f4}\u{e0000}-\u{e007f}])[\u{e0000}-\u{e007f}]+/gu;

/** Cleans text for storage, so that it holds nothing that a person cannot see. */
export function toPlainText(text: string): string {
  return text
    .toWellFormed()
    .replace(escapeSequence, "")
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(invisible, "");
}

/** Converts to Unicode's composed form. macOS and some keyboards write `ệ` or `한` as several code points. */
export function toNfc(text: string): string {
  return /[\u0300-\uffff]/.test(text) ? text.normalize("NFC") : text;
}

/** A range of offsets in a string. `end` is exclusive. */
export interface TextSpan {
  readonly start: number;
  readonly end: number;
}
