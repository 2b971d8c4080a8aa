/** What one part of the benchmark measured. Names are dotted: `section.figure` or `section.row.column`. */
export interface Findings {
  readonly figures: Record<string, number>;
  /** What a reader must know to judge the figures. */
  readonly notes?: readonly string[];
}

export function prefixed(prefix: string, figures: Record<string, number>): Record<string, number> {
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [`${prefix}.${name}`, value]));
}

export function merge(parts: readonly Findings[]): Required<Findings> {
  return {
    figures: Object.fromEntries(parts.flatMap(({ figures }) => Object.entries(figures))),
    notes: [...new Set(parts.flatMap(({ notes = [] }) => notes))],
  };
}
