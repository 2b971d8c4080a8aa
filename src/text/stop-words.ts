/** English words too common to tell notes apart. Negations stay out: error messages turn on them. */
export const stopWords: ReadonlySet<string> = new Set(
  `a about also am an and any are as at be been being but by can could did do does doing for from had has have having he her
  here him his how i if in into is it its just me might my of on or our ours shall she should so some such than that the their
  them then there these they this those to too us very was we were what when where whether which while who whom whose why will
  with would you your`.split(/\s+/),
);

/** Chinese characters that mostly build a question or a sentence. Unlike stop words, they are also parts of real words. */
export const functionCharacters: ReadonlySet<string> = new Set(
  "的了吗呢吧啊呀什么怎如何为哪些这那个是在有没要需请帮我你们他它一下和与及或就都也还把被让给应该可以能会",
);
