// Pictures and other encoded data inside text. They are no words, yet they would fill chunks and match by chance.

const base64 = String.raw`[\w+/=-]`;
/** A line end with the next line's indent, or one as JSON writes it. */
const lineBreak = String.raw`(?:[ \t]*\n[ \t>]*|\\n)`;
/** Encoded data may look like a secret by chance. */
const payload = String.raw`(?:[\w+/=%-]+|\[REDACTED\])`;
const mediaType = String.raw`\bdata:\w{1,20}\/[\w.+-]{1,80}(?:;[\w=.+-]{1,80}){0,4}`;
/** The last line of wrapped data, which only its padding tells from a word. */
const paddedEnd = String.raw`[\w+/-]*={1,2}(?![^\s"'\\])`;
/** `{n,}` would overflow the stack on a run of megabytes. */
const atLeast = (count: number, character: string) => `(?=${character}{${count}})${character}+`;

/** A shorter payload is an example in prose. */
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
const minLine = 60;
const minBlob = 200;
const line = atLeast(minLine, base64);
const lines = new RegExp(`${line}(?:${lineBreak}${line})*(?:${lineBreak}${paddedEnd})?`, "y");
const isBase64 = new Uint8Array(128).map((_, code) => Number(new RegExp(base64).test(String.fromCharCode(code))));

/** Leaves `…` in place of each, and every line where it was. */
export function stripBlobs(text: string): string {
  const withoutUris = text.includes("data:") ? text.replace(dataUri, placeholderOf) : text;
  return withoutBareBlobs(withoutUris.includes(' d="') ? withoutUris.replace(svgPath, placeholderOf) : withoutUris);
}

const placeholderOf = (blob: string) => `…${blob.replace(/[^\n]+/g, "")}`;

/** All text passes through here, so it looks only at one character of each `minLine`. */
function withoutBareBlobs(text: string): string {
  let [kept, done] = ["", 0];
  for (let at = minLine - 1; at < text.length; at += minLine) {
    if (!isBase64[text.charCodeAt(at)]) continue;
    let start = at;
    while (start > done && isBase64[text.charCodeAt(start - 1)]) start--;
    lines.lastIndex = start;
    const run = lines.exec(text)?.[0];
    if (!run) continue;
    if (isEncoded(run)) [kept, done] = [kept + text.slice(done, start) + placeholderOf(run), start + run.length];
    at = start + run.length;
  }
  return kept + text.slice(done);
}

/** As against a long path or name, a ruled line, or a list of hashes. */
function isEncoded(run: string): boolean {
  if (run.length < minBlob) return false;
  const isOneLine = !/[\n\\]/.test(run);
  if (!isOneLine && !(/[a-z]/.test(run) && /[A-Z]/.test(run))) return false;
  const capitals = run.replace(/[^A-Z]+/g, "").length;
  // Half of base64's letters are capitals.
  return capitals > run.length / 4 || (isOneLine && /^(0x)?[\da-f]+$/.test(run) && /\d/.test(run) && /[a-f]/.test(run));
}
