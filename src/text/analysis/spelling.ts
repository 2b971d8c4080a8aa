const alphabet = Array.from("abcdefghijklmnopqrstuvwxyz");

/**
 * Lists the words that are one typing mistake away from `word`: two letters swapped, or one letter missing, extra or
 * wrong. The first letter is kept, except for a swap in a longer word, because people rarely mistype it and changing it
 * makes other real words.
 */
export function generateEdits(word: string): string[] {
  const swaps: string[] = [];
  const otherEdits: string[] = [];
  for (let at = 0; at <= word.length; at++) {
    const before = word.slice(0, at);
    if (at + 1 < word.length && (at > 0 || word.length > 4))
      swaps.push(before + word[at + 1] + word[at] + word.slice(at + 2));
    if (at === 0) continue;
    otherEdits.push(before + word.slice(at + 1));
    for (const letter of alphabet) {
      otherEdits.push(before + letter + word.slice(at));
      // In a short word, replacing a letter usually gives a different real word.
      if (word.length > 5 && at < word.length) otherEdits.push(before + letter + word.slice(at + 1));
    }
  }
  return [...swaps, ...otherEdits].filter((edit) => edit !== word && edit.length >= 4);
}

/** Lists the word and its likely inflections, so that `timeuots` is corrected even if the index has only `timeout`. */
export function generateInflections(word: string): string[] {
  const root = word.replace(/(ing|ed|es|s|e)$/, "");
  return [word, root, `${word}s`, `${root}es`, `${root}ed`, `${root}ing`];
}
