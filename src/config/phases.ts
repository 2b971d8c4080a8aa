export const phaseIds = ["P0", "P1", "P2", "P3", "P4", "P5", "P6"] as const;
export type PhaseId = (typeof phaseIds)[number];

/** A stage of a task, with the budget of memory that an agent is given at that stage. */
export interface Phase {
  readonly phase: PhaseId;
  readonly name: string;
  readonly when: string;
  /**
   * What to boost: item types, `knowledge` for that tier, `recent` for the last sessions, or `exact` for a hit that
   * quotes the query.
   */
  readonly favours: readonly string[];
  readonly items: number;
  /** The budget for titles and snippets together, in code points. */
  readonly chars: number;
}

const defaults: Record<PhaseId, [name: string, when: string, favours: string, items: number, chars: number]> = {
  P0: ["orient", "a task arrives", "knowledge recent world_knowledge", 6, 1200],
  P1: ["plan", "choosing an approach", "pattern runbook pitfall decision reflection belief", 5, 1500],
  P2: ["act", "before a concrete action", "convention entity_summary", 3, 600],
  P3: ["stuck", "something failed", "pitfall experience exact", 5, 1000],
  P4: ["decide", "choosing between options", "decision experience belief", 4, 1000],
  P5: ["check", "before delivery", "checklist rejection", 5, 1000],
  P6: ["write back", "a stage ends", "knowledge", 3, 800],
};

export type PhaseOverrides = Partial<Record<PhaseId, Partial<Pick<Phase, "favours" | "items" | "chars">>>>;

export function resolvePhase(phase: PhaseId, overrides: PhaseOverrides = {}): Phase {
  const [name, when, favours, items, chars] = defaults[phase];
  return { phase, name, when, favours: favours.split(" "), items, chars, ...overrides[phase] };
}
