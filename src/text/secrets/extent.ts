// Where a value starts and ends, so that it is redacted whole.

export interface Value {
  readonly start: number;
  readonly text: string;
  readonly isQuoted: boolean;
}

const longestJudged = 400;
const quoted =
  /(?:[bur]?(?=["']))?(\\{0,3}["'`])((?:\\[^"'`\n]|(?<!\\)\\(?!\1)["'`]|(?!\1)[^\n]){1,400}?)(?<![^\\]\\)\1|[“「‘]([^\n]{1,400}?)[”」’]/y;
/** A bare value ends at a space, at a quote that closes something, or at the next `;Name=`. */
const bareEnd =
  /[^!-~]|\\*["'`](?![\w@#$%^&*!(+=-])|,\\*["']\w+\\*["']:|<\/|\)?\]\(http|[&;,](?=[A-Z]?[a-z_]{2,20}(?: ?[A-Z][A-Za-z]{1,30}| [a-z]{2,20})?=|[A-Z_]{3,30}=|[a-z]{2,20}\.[\w.]{2,60}=)/;

/** The whole value that starts at `from`, without its quotes or the sentence's own punctuation. */
export function valueAt(text: string, from: number): Value {
  quoted.lastIndex = from;
  const match = quoted.exec(text);
  const inner = match?.[2] ?? match?.[3];
  if (match && inner)
    return { start: quoted.lastIndex - (match[1]?.length ?? 1) - inner.length, text: inner, isQuoted: true };
  const start = from + (/^(?:\\{0,3}["'`]|\*\*)(?=[^\s"'`*])/.exec(text.slice(from, from + 5))?.[0].length ?? 0);
  const isInString = /["'`][^\n]*$|\\n/.test(text.slice(Math.max(0, start - 200), start));
  const [rest = ""] = text.slice(start, start + longestJudged).split(isInString ? /\\[nr]/ : "\n", 1);
  const end = rest.search(bareEnd);
  let bare = end < 0 ? rest : rest.slice(0, end);
  while (isPunctuation(bare)) bare = bare.slice(0, bare.endsWith("**") ? -2 : -1);
  return { start, text: bare, isQuoted: false };
}

function isPunctuation(value: string): boolean {
  const last = value.at(-1) ?? " ";
  const opening = "([{<"[")]}>".indexOf(last)];
  return opening ? !value.includes(opening) : ".,;:\\".includes(last) || value.endsWith("**");
}

/** Only the start of a very long value is judged, and the rest goes with it. */
export function endOf(text: string, { start, text: value }: Value): number {
  const run = /[!-~]*/y;
  run.lastIndex = start + value.length;
  return value.length >= longestJudged && run.test(text) ? run.lastIndex : start + value.length;
}

/** A YAML block goes on for as long as its lines keep their indentation. */
export function blockAt(text: string, start: number): Value {
  const indent = /[ \t>]*$/.exec(text.slice(Math.max(0, start - 40), start))?.[0] ?? "";
  const lines = text.slice(start, start + 4000).split("\n");
  const end = lines.findIndex((line, at) => at > 0 && (!line.startsWith(indent) || line.includes(": ")));
  const block = lines.slice(0, end < 0 ? undefined : end).join("\n");
  return { start, text: block.trimEnd(), isQuoted: true };
}

/** In `admin / S3cret!`, the password is the second. */
export function pastUser(text: string, from: number): number {
  return (
    from + (/^[A-Za-z][\w.@-]{1,40}(?: ?[/／] ?|:)(?=[!-~]{6})/.exec(text.slice(from, from + 60))?.[0].length ?? 0)
  );
}
