import fc from "fast-check";

const piece = fc.oneof(
  fc.constantFrom(
    "walrus ",
    "Login. ",
    "\n\n",
    "鉴权，",
    "接口。",
    "👩‍👩‍👧‍👦",
    "🇨🇳",
    "𠮷",
    "é",
    '"\\',
    "<|endoftext|>",
    "مرحبا ",
    "x".repeat(90),
    "```",
  ),
  fc.string({ unit: "grapheme", maxLength: 6 }),
);

/** Text in many scripts, with emoji of several code points and words too long to cut at. */
export const awkwardText = (maxLength) => fc.array(piece, { maxLength, size: "max" }).map((pieces) => pieces.join(""));

export const match = fc.record({
  id: fc.constant("0123456789ab"),
  path: fc.nat(20).map((number) => `决定/${number}.md`),
  scope: fc.constantFrom("user", "shared"),
  tier: fc.constant("knowledge"),
  type: fc.constant("note"),
  title: awkwardText(25),
  date: fc.constant("2026-07-14"),
  score: fc.constant(1),
  text: awkwardText(120),
  lines: fc.constant([1, 2]),
});
