/** A pasted log keeps its terminal codes, which would join the words beside them, or hide a secret from the scan. */
export function stripColours(text: string): string {
  return text.includes("\u001b") ? text.replace(/\p{Cc}(?<!\s)\[[\d;]*[mK]/gu, "") : text;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what is removed
const escapeSequence = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))/g;
/** Controls, and what would let a text read one way to a person and another to a model. */
const invisible =
  /(?![\n\t])[\p{Cc}\u200b\u2060\ufeff\u202a-\u202e\u2066-\u2069]|(?<![\u{1f3f4}\u{e0000}-\u{e007f}])[\u{e0000}-\u{e007f}]+/gu;

/** Text as AMS stores it: what a person sees is all there is. */
export function toPlainText(text: string): string {
  return text
    .toWellFormed()
    .replace(escapeSequence, "")
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(invisible, "");
}

/** In Unicode's composed form. macOS and some keyboards write `ệ` or `한` as several code points. */
export function toNfc(text: string): string {
  return /[\u0300-\uffff]/.test(text) ? text.normalize("NFC") : text;
}

export interface TextSpan {
  readonly start: number;
  readonly end: number;
}
