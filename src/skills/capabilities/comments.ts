export type Language = "shell" | "powershell" | "batch" | "python" | "ruby" | "c-like";

const quoted = /"(?:\\.|[^"\\\n]){0,500}"|'(?:\\.|[^'\\\n]){0,500}'/.source;
const openers = (pattern: RegExp) => new RegExp(`${pattern.source}|${quoted}`, "gim");

/** A block comment must open its line, because a `/*` elsewhere may be a glob, and would hide the code below it. */
const commentOpeners: Record<Language, RegExp> = {
  shell: openers(/(?<![^\s;])#(?!!)/),
  powershell: openers(/(?<=^ {0,40})<#|(?<!\S)#/),
  batch: openers(/(?<=^ {0,40}@?)(?:rem\b|::)/),
  python: openers(/"""|'''|#/),
  ruby: openers(/(?<!\S)#(?!\{)/),
  "c-like": openers(/(?<=^[ \t]{0,40})\/\*|(?<![^\s;])\/\/|`[^`]{0,2000}`/),
};
const closers: Record<string, string> = { "/*": "*/", "<#": "#>", '"""': '"""', "'''": "'''" };

/** For each character of the code, 1 if it is in a comment or a docstring. */
export function commentMask(code: string, language: Language): Uint8Array {
  const mask = new Uint8Array(code.length);
  const pattern = commentOpeners[language];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(code); match; match = pattern.exec(code)) {
    const { 0: opener, index } = match;
    const isQuote = /^["'`]/.test(opener);
    if (isQuote && !closers[opener]) continue;
    const closer = closers[opener] ?? "\n";
    const close = code.indexOf(closer, index + opener.length);
    if (close < 0 && closer !== "\n") break;
    const end = close < 0 ? code.length : close + closer.length;
    if (!isQuote || isDocstring(code, index)) mask.fill(1, index, end);
    pattern.lastIndex = end;
  }
  return mask;
}

function isDocstring(code: string, at: number): boolean {
  const before = code.slice(Math.max(0, at - 200), at);
  return /^(#.*\n|\n)*$/.test(before) || /(\)|-> .{1,60}|class \w+):\n\s*$/.test(before);
}
