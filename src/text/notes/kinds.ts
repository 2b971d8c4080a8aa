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
/** A type that AMS knows how to treat. An item may have any other. */
export type Kind = (typeof kinds)[number];

export interface KindTraits {
  /** Where a new one goes. */
  readonly note: string;
  /** How long it is trusted before a person should look again. What happened stays true, so an experience has none. */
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

const wellKnown = new Set([...kinds, "runbook"]);

/** One spelling for a type, so that `Decisions`, `decision` and `adr` are the same filter. */
export function normaliseType(written: string): string {
  const word = normaliseLabel(written);
  const singular = word.replace(/(?<=.{3})ies$/, "y").replace(/(?<=.{2}[^sui])(?<!new|ia|op)s$/, "");
  const joined = singular.replace(/[ -]/, "_");
  return singular === "adr" ? "decision" : isKind(joined) ? joined : singular;
}

/** A well-known folder at any depth, else the outermost that is named in words. */
export function inferTypeFromFolder(path: string): string | undefined {
  const types = path.split("/").slice(0, -1).map(normaliseType);
  return types.findLast((type) => wellKnown.has(type)) ?? types.find((type) => /^\p{L}[\p{L} _-]*$/u.test(type));
}

/** `conventions.md` is a list of conventions. */
export function inferTypeFromFileName(path: string): string | undefined {
  const type = normaliseType(path.replace(/.*\/|\.\w+$/g, ""));
  return wellKnown.has(type) ? type : undefined;
}

/** A tag, type or status without the `#` or `[[ ]]` that note apps put around it. */
export function normaliseLabel(written: string): string {
  return written
    .trim()
    .replace(/^#|^\[\[|\]\]$/g, "")
    .normalize("NFC")
    .toLowerCase();
}
