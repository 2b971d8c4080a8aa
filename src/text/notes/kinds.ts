export const kinds = [
  "decision",
  "convention",
  "pitfall",
  "pattern",
  "checklist",
  "procedure",
  "experience",
  "world_knowledge",
  "belief",
  "reflection",
  "entity_summary",
] as const;
/** An item type that AMS treats specially. An item may also have any other type. */
export type Kind = (typeof kinds)[number];

export interface KindTraits {
  /** The note that new items of this kind are appended to. */
  readonly note: string;
  /** Days until a person should review the item. An experience has no review date, since what happened stays true. */
  readonly reviewDays?: number;
}

export const kindTraits: Record<Kind, KindTraits> = {
  decision: { note: "decisions/auto-decisions.md", reviewDays: 730 },
  convention: { note: "conventions.md", reviewDays: 365 },
  pitfall: { note: "pitfalls.md", reviewDays: 180 },
  pattern: { note: "patterns.md", reviewDays: 365 },
  checklist: { note: "checklists.md", reviewDays: 365 },
  procedure: { note: "procedures.md", reviewDays: 180 },
  experience: { note: "experiences.md" },
  world_knowledge: { note: "world_knowledge.md", reviewDays: 365 },
  belief: { note: "beliefs.md", reviewDays: 180 },
  reflection: { note: "reflections.md", reviewDays: 365 },
  entity_summary: { note: "entity_summaries.md", reviewDays: 180 },
};

export function isKind(type: string): type is Kind {
  return Object.hasOwn(kindTraits, type);
}

const wellKnownTypes = new Set([...kinds, "runbook"]);

/** Gives a type one spelling, so that `Decisions`, `decision` and `adr` match the same filter. */
export function normaliseType(text: string): string {
  const word = normaliseLabel(text);
  const singular = word.replace(/(?<=.{3})ies$/, "y").replace(/(?<=.{2}[^sui])(?<!new|ia|op)s$/, "");
  const joined = singular.replace(/[ -]/, "_");
  if (singular === "adr") return "decision";
  return isKind(joined) ? joined : singular;
}

/** Uses the innermost folder that names a well-known type, or else the outermost folder whose name is plain words. */
export function inferTypeFromFolder(path: string): string | undefined {
  const types = path.split("/").slice(0, -1).map(normaliseType);
  return types.findLast((type) => wellKnownTypes.has(type)) ?? types.find((type) => /^\p{L}[\p{L} _-]*$/u.test(type));
}

/** For example, `conventions.md` holds conventions. */
export function inferTypeFromFileName(path: string): string | undefined {
  const type = normaliseType(path.replace(/.*\/|\.\w+$/g, ""));
  return wellKnownTypes.has(type) ? type : undefined;
}

/** Lower-cases a tag, type or status, and removes the `#` or `[[ ]]` that note apps put around it. */
export function normaliseLabel(text: string): string {
  return text
    .trim()
    .replace(/^#|^\[\[|\]\]$/g, "")
    .normalize("NFC")
    .toLowerCase();
}
