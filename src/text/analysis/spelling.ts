const alphabet = Array.from("abcdefghijklmnopqrstuvwxyz");

/**
 * What the writer of `word` may have meant: two letters swapped, or one missing, extra or wrong.
 * The first letter is kept (but for a swap in a longer word): people rarely miss it, and changing it makes other real words.
 */
export function generateEdits(word: string): string[] {
  const swapped: string[] = [];
  const others: string[] = [];
  for (let at = 0; at <= word.length; at++) {
    const before = word.slice(0, at);
    if (at + 1 < word.length && (at > 0 || word.length > 4))
      swapped.push(before + word[at + 1] + word[at] + word.slice(at + 2));
    if (at === 0) continue;
    others.push(before + word.slice(at + 1));
    for (const letter of alphabet) {
      others.push(before + letter + word.slice(at));
      // In a short word, one other letter is usually just another word.
      if (word.length > 5 && at < word.length) others.push(before + letter + word.slice(at + 1));
    }
  }
  return [...swapped, ...others].filter((edit) => edit !== word && edit.length >= 4);
}

/** The word, and its likely other forms: `timeuots` means `timeouts` even where only `timeout` is written. */
export function generateInflections(word: string): string[] {
  const root = word.replace(/(ing|ed|es|s|e)$/, "");
  return [word, root, `${word}s`, `${root}es`, `${root}ed`, `${root}ing`];
}
