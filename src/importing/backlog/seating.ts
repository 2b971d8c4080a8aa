import { groupBy } from "../../platform/collections.ts";
import type { Lot } from "./store.ts";

/** A candidate that a person may have seen gives way only to a clearly better one. */
const incumbency = 1.25;

const strengthOf = ({ weight, sources, outcome }: Lot) =>
  weight * (1 + Math.log2(sources)) * (outcome ? incumbency : 1);

/** Whose turn it is for a place in the queue: the strongest lot's, though each place that a project has counts against it. */
export class Seating {
  readonly #lines: Map<string, Lot[]>;
  readonly #places = new Map<string, number>();

  constructor(lots: readonly Lot[]) {
    const weakestFirst = lots.toSorted((a, b) => strengthOf(b) - strengthOf(a)).reverse();
    this.#lines = groupBy(weakestFirst, ({ project }) => project);
  }

  seat(project: string): void {
    this.#places.set(project, (this.#places.get(project) ?? 0) + 1);
  }

  next(): Lot | undefined {
    let best: { line: Lot[]; claim: number } | undefined;
    for (const [project, line] of this.#lines) {
      const lot = line.at(-1);
      const claim = lot ? strengthOf(lot) / (1 + (this.#places.get(project) ?? 0)) : 0;
      if (claim > (best?.claim ?? 0)) best = { line, claim };
    }
    return best?.line.pop();
  }
}
