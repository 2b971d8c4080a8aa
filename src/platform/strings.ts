/** Shortens a hash for display. */
export const shortHash = (hash = "") => hash.slice(0, 12);

/** Returns `1 note` or `2 notes`. */
export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Matches `value` against a pattern in which `*` stands for any text. A regular expression could be very slow here,
 * because it would try every way to share the text among the stars.
 */
export function matchesWildcards(pattern: string, value: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return pattern === value;
  if (!value.startsWith(first)) return false;
  let position = first.length;
  for (const part of rest) {
    const found = value.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return position <= value.length - last.length && value.endsWith(last);
}
