/**
 * English words that are too common to tell notes apart. Negations are not listed, because error messages depend on
 * them.
 */
export const stopWords: ReadonlySet<string> = new Set(
  `a about also am an and any are as at be been being but by can could did do does doing for from had has have having he her
  here him his how i if in into is it its just me might my of on or our ours shall she should so some such than that the their
  them then there these they this those to too us very was we were what when where whether which while who whom whose why will
  with would you your`.split(/\s+/),
);

/**
 * Chinese characters that mostly serve the grammar of a sentence. Unlike stop words, they also occur in content words.
 */
export const functionCharacters: ReadonlySet<string> = new Set(
  "的了吗呢吧啊呀什么怎如何为哪些这那个是在有没要需请帮我你们他它一下和与及或就都也还把被让给应该可以能会",
);

/** Matches anything but ASCII, typographic punctuation, symbols and emoji. */
const mayBeForeign = /[\xc0-\u1fff\u2e80-\ud7ff]/;

/**
 * Whether a passage is in a language other than English. A single foreign name or word is not enough, and code inside a
 * Chinese note does not make it English. Languages in Latin script are recognised by their accents.
 */
export function isForeign(text: string): boolean {
  if (!mayBeForeign.test(text)) return false;
  const count = (pattern: RegExp) => text.length - text.replace(pattern, "").length;
  const latin = count(/[A-Za-z\xc0-\u024f\u1e00-\u1eff]+/g);
  // A Han character, a kana or a Hangul syllable says about as much as three letters.
  const nonLatin = count(/[\u0400-\u1dff]+/g) + 3 * count(/[\u3040-\ud7ff]+/g);
  if (4 * nonLatin >= latin || count(/[\u0370-\u03ff]{3,}/g) > latin) return true;
  const words = text.toLowerCase().match(/[a-z\xdf-\u024f\u1e00-\u1eff]{2,}/g) ?? [];
  const accented = words.filter((word) => /[^a-z]/.test(word)).length;
  return accented >= 0.04 * words.length && accented > words.filter((word) => stopWords.has(word)).length;
}

/** The language of the user's locale, such as `zh`; undefined where none is set, as in most services and CI jobs. */
export function readLocaleLanguage(env: NodeJS.ProcessEnv): string | undefined {
  const locale =
    env.LC_ALL ||
    env.LC_MESSAGES ||
    env.LANG ||
    (process.platform === "win32" ? new Intl.DateTimeFormat().resolvedOptions().locale : "");
  return /^[a-z]{2,3}(?![a-z])/.exec(locale)?.[0];
}

/** The share of `text` that is plain words and numbers: nearly 1 for prose, about two thirds for commented code. */
export function measureProseShare(text: string): number {
  const words = text.split(/\s+/);
  return words.filter((word) => /^[("']?[\p{L}'’-]+[)"',.:;!?]*$|^[\d.,%()]+$/u.test(word)).length / words.length;
}
