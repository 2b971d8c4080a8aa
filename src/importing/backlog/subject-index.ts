import { type Gist, isRewording } from "../../text/analysis/rewording.ts";

interface Subject {
  readonly id: string;
  readonly gist: Gist;
}

/** This limit keeps the work linear when thousands of statements share all their words. */
const maxComparisonsPerTerm = 12;

/**
 * An inverted index of statements. It finds the earlier statement that a new one rewords, without comparing it with
 * them all.
 */
export class SubjectIndex {
  readonly #byTerm = new Map<string, Subject[]>();
  readonly #byGist = new Map<string, string>();

  add(id: string, gist: Gist): void {
    const subject = { id, gist };
    this.#byGist.set(keyOf(gist), id);
    for (const term of gist.terms) {
      const postings = this.#byTerm.get(gist.stance + term);
      if (postings) postings.push(subject);
      else this.#byTerm.set(gist.stance + term, [subject]);
    }
  }

  /** Returns the id of the subject that the gist repeats or rewords. */
  find(gist: Gist): string | undefined {
    const exactMatch = this.#byGist.get(keyOf(gist));
    if (exactMatch) return exactMatch;
    // A rewording keeps three terms in five, so it has one of the rarest two in five.
    const rarestPostings = Array.from(gist.terms, (term) => this.#byTerm.get(gist.stance + term) ?? [])
      .sort((a, b) => a.length - b.length)
      .slice(0, Math.floor(gist.terms.size * 0.4) + 1);
    for (const postings of rarestPostings) {
      const match = postings
        .slice(-maxComparisonsPerTerm)
        .find((other) => sharesMostTerms(gist, other.gist) && isRewording(gist, other.gist));
      if (match) return match.id;
    }
    return undefined;
  }
}

const keyOf = ({ stance, terms }: Gist) => stance + [...terms].join();

/** A cheap first test, which allocates nothing and rules out nearly every pair. */
function sharesMostTerms(a: Gist, b: Gist): boolean {
  let shared = 0;
  for (const term of a.terms) if (b.terms.has(term)) shared++;
  return 2 * shared >= 0.75 * (a.terms.size + b.terms.size);
}
