/** English words too common to tell notes apart. Negations stay out: error messages turn on them. */
export const stopWords: ReadonlySet<string> = new Set(
  `a about also am an and any are as at be been being but by can could did do does doing for from had has have having he her
  here him his how i if in into is it its just me might my of on or our ours shall she should so some such than that the their
  them then there these they this those to too us very was we were what when where whether which while who whom whose why will
  with would you your`.split(/\s+/),
);
