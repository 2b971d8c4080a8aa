import { type Gist, isRewording } from "../../text/analysis/rewording.ts";

interface Subject {
  readonly id: string;
  readonly gist: Gist;
}

/** Keeps the work linear where thousands of statements share all their words. */
const maxComparedATerm = 12;

/** Finds the earlier statement that a new one rewords, without comparing it with them all. */
export class SubjectIndex {
  readonly #byTerm = new Map<string, Subject[]>();
  readonly #byGist = new Map<string, string>();

  add(id: string, gist: Gist): void {
    const subject = { id, gist };
    this.#byGist.set(keyOf(gist), id);
    for (const term of gist.terms) {
      const holders = this.#byTerm.get(gist.stance + term);
      if (holders) holders.push(subject);
      else this.#byTerm.set(gist.stance + term, [subject]);
    }
  }

  find(gist: Gist): string | undefined {
    const same = this.#byGist.get(keyOf(gist));
    if (same) return same;
    // A rewording keeps three terms in five, so it has one of the rarest two in five.
    const rarest = Array.from(gist.terms, (term) => this.#byTerm.get(gist.stance + term) ?? [])
      .sort((a, b) => a.length - b.length)
      .slice(0, Math.floor(gist.terms.size * 0.4) + 1);
    for (const holders of rarest) {
      const reworded = holders
        .slice(-maxComparedATerm)
        .find((other) => sharesMost(gist, other.gist) && isRewording(gist, other.gist));
      if (reworded) return reworded.id;
    }
    return undefined;
  }
}

const keyOf = ({ stance, terms }: Gist) => stance + [...terms].join();

/** Allocates nothing, and rules out nearly every pair. */
function sharesMost(a: Gist, b: Gist): boolean {
  let shared = 0;
  for (const term of a.terms) if (b.terms.has(term)) shared++;
  return 2 * shared >= 0.75 * (a.terms.size + b.terms.size);
}
