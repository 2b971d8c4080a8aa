const tagCharacter = /[\u{E0020}-\u{E007E}]/gu;
const invisible = /[\p{Default_Ignorable_Code_Point}\p{Cf}]|(?![\n\t])\p{Cc}/gu;

/** Drops what a person cannot see, but spells out Unicode tag characters, which a model reads as ASCII. */
export function visible(text: string): string {
  return text
    .replace(tagCharacter, (tag) => String.fromCharCode((tag.codePointAt(0) ?? 0) - 0xe0000))
    .replace(invisible, "");
}

/** The text that rules are matched against. Every line stays where it was. */
export function plainForm(text: string): string {
  return (
    text
      // Before normalising, which takes quadratic time on a long run of marks.
      .replace(/[\p{M}\uFF9E\uFF9F]/gu, "")
      .normalize("NFKC")
      .replace(/(?<=\S)[ \t]{2,}|(?<=\S)\t|[\u2028\u2029]/g, " ")
  );
}
