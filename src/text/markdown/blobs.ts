// Removes pictures and other encoded data from text. They hold no words, but would fill chunks and match by chance.

const base64 = String.raw`[\w+/=-]`;
/** A line end with the next line's indentation, or a line end as JSON escapes it. */
const lineBreak = String.raw`(?:[ \t]*\n[ \t>]*|\\n)`;
/** Encoded data may have been partly redacted, because it can look like a secret by chance. */
const payload = String.raw`(?:[\w+/=%-]+|\[REDACTED\])`;
const mediaType = String.raw`\bdata:\w{1,20}\/[\w.+-]{1,80}(?:;[\w=.+-]{1,80}){0,4}`;
/** The last line of wrapped data, which differs from a word only by its padding. */
const paddedEnd = String.raw`[\w+/-]*={1,2}(?![^\s"'\\])`;
/** `{n,}` would overflow the stack on a run of megabytes. */
const atLeast = (count: number, character: string) => `(?=${character}{${count}})${character}+`;

/** A data URI with a shorter payload than these patterns need is an example in prose, and is kept. */
const dataUri = new RegExp(
  [
    String.raw`${mediaType};base64,${lineBreak}?(?=[\w+/=%[\]-]{24})${payload}+(?:${lineBreak}${atLeast(40, base64)})*(?:${lineBreak}(?:${base64}+(?=[)"'])|${paddedEnd}))?`,
    `(?<=")${mediaType},${atLeast(60, String.raw`[^"\n]`)}(?=")`,
    `${mediaType},${atLeast(60, "[!#-(*-~]")}`,
  ].join("|"),
  "g",
);
const svgPath = new RegExp(
  String.raw`(?<=\sd=")[Mm]${atLeast(100, String.raw`[\d\s.,+eMmLlHhVvCcSsQqTtAaZz-]`)}(?=")`,
  "g",
);

/** Base64 is wrapped at 60 characters or more. */
const minLineLength = 60;
const minBlobLength = 200;
const encodedLine = atLeast(minLineLength, base64);
const encodedLines = new RegExp(`${encodedLine}(?:${lineBreak}${encodedLine})*(?:${lineBreak}${paddedEnd})?`, "y");
const isBase64 = new Uint8Array(128).map((_, code) => Number(new RegExp(base64).test(String.fromCharCode(code))));

/** Replaces each blob with `…`, and keeps the line numbers unchanged. */
export function stripBlobs(text: string): string {
  const withoutUris = text.includes("data:") ? text.replace(dataUri, toPlaceholder) : text;
  return stripBareBlobs(withoutUris.includes(' d="') ? withoutUris.replace(svgPath, toPlaceholder) : withoutUris);
}

const toPlaceholder = (blob: string) => `…${"\n".repeat(blob.split("\n").length - 1)}`;

/** All indexed text passes through here, so the loop samples only one character in every `minLineLength`. */
function stripBareBlobs(text: string): string {
  let result = "";
  let copiedTo = 0;
  for (let at = minLineLength - 1; at < text.length; at += minLineLength) {
    if (!isBase64[text.charCodeAt(at)]) continue;
    let start = at;
    while (start > copiedTo && isBase64[text.charCodeAt(start - 1)]) start--;
    encodedLines.lastIndex = start;
    const run = encodedLines.exec(text)?.[0];
    if (!run) continue;
    if (isEncoded(run)) {
      result += text.slice(copiedTo, start) + toPlaceholder(run);
      copiedTo = start + run.length;
    }
    at = start + run.length;
  }
  return result + text.slice(copiedTo);
}

/** Tells encoded data from a long path or name, a ruled line, or a list of hashes. */
function isEncoded(run: string): boolean {
  if (run.length < minBlobLength) return false;
  const isOneLine = !/[\n\\]/.test(run);
  if (!isOneLine && !(/[a-z]/.test(run) && /[A-Z]/.test(run))) return false;
  const capitals = run.replace(/[^A-Z]+/g, "").length;
  // Half of base64's letters are capitals.
  return capitals > run.length / 4 || (isOneLine && /^(0x)?[\da-f]+$/.test(run) && /\d/.test(run) && /[a-f]/.test(run));
}
