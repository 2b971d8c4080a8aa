/** `*` stands for any text. A regular expression would try every way to share the text among the stars. */
export function matchesWildcards(pattern: string, value: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return pattern === value;
  let at = value.startsWith(first) ? first.length : Number.POSITIVE_INFINITY;
  for (const part of rest)
    at = value.includes(part, at) ? value.indexOf(part, at) + part.length : Number.POSITIVE_INFINITY;
  return at <= value.length - last.length && value.endsWith(last);
}
