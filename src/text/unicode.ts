/** In Unicode's composed form. macOS and some keyboards write `ệ` or `한` as several code points. */
export function composed(text: string): string {
  return /[\u0300-\uffff]/.test(text) ? text.normalize("NFC") : text;
}
