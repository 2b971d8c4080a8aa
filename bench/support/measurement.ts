import { uniq } from "es-toolkit";

/** What one part of the benchmark measured. A figure's name is dotted: `section.figure` or `section.row.column`. */
export interface Measurement {
  readonly figures: Record<string, number>;
  /** What a reader must know to judge the figures. */
  readonly notes?: readonly string[];
}

export function prefixFigures(prefix: string, figures: Record<string, number>): Record<string, number> {
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [`${prefix}.${name}`, value]));
}

export function mergeMeasurements(parts: readonly Measurement[]) {
  return {
    figures: Object.fromEntries(parts.flatMap(({ figures }) => Object.entries(figures))),
    notes: uniq(parts.flatMap(({ notes = [] }) => notes)),
  };
}

/** Returns the nearest-rank percentile. `share` is 0.5 for the median. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)] ?? Number.NaN;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

export function latencyPercentiles(times: readonly number[]): { p50_ms: number; p95_ms: number } {
  return { p50_ms: median(times), p95_ms: percentile(times, 0.95) };
}

/**
 * Returns the median of each figure over several rounds. A round measures AMS and its baseline one after the other, so
 * that other load on the machine affects both.
 */
export async function medianOfRounds<Name extends string>(
  rounds: number,
  round: () => Promise<Record<Name, number>>,
): Promise<Record<Name, number>> {
  const results: Record<Name, number>[] = [];
  while (results.length < rounds) results.push(await round());
  const names = Object.keys(results[0] ?? {}) as Name[];
  const medians = names.map((name) => [name, median(results.map((result) => result[name]))]);
  return Object.fromEntries(medians);
}
