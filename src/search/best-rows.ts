/** Marks a row that takes no part in `bestRows`. */
export const excluded = Number.NEGATIVE_INFINITY;

/**
 * The rows with the `count` highest scores of Knowledge and of the rest, and any that tie with the last:
 * which of equals is kept must not depend on the order of rows.
 */
export function bestRows(scores: Float64Array, isKnowledge: Int32Array, count: number): number[] {
  const best = [new LargestValues(count), new LargestValues(count)];
  // Nearly every row ends at this one comparison.
  const bars = new Float64Array(2).fill(-Number.MAX_VALUE);
  const rows: number[] = [];
  for (let row = 0; row < scores.length; row++) {
    const score = scores[row] as number;
    const tier = isKnowledge[row] as number;
    if (score < (bars[tier] as number)) continue;
    bars[tier] = (best[tier] as LargestValues).offer(score);
    rows.push(row);
  }
  return rows.filter((row) => (scores[row] as number) >= (bars[isKnowledge[row] as number] as number));
}

/** A min-heap of the largest values offered. */
class LargestValues {
  readonly #heap: Float64Array;

  constructor(count: number) {
    this.#heap = new Float64Array(count).fill(-Number.MAX_VALUE);
  }

  /** Returns the least of them. */
  offer(value: number): number {
    const heap = this.#heap;
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && (heap[child + 1] ?? 0) < (heap[child] ?? 0)) child++;
      if ((heap[child] ?? 0) >= value) break;
      heap[at] = heap[child] ?? 0;
      at = child;
    }
    heap[at] = value;
    return heap[0] ?? value;
  }
}
