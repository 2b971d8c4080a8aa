import { compareText } from "../../platform/collections.ts";

export type Pair<T> = readonly [T, T];

export interface TermPairOptions<T> {
  readonly termsOf: (entry: T) => ReadonlySet<string>;
  /** Twice the shared terms, over the terms of both. */
  readonly minOverlap: number;
  readonly mayPair: (a: T, b: T) => boolean;
}

/** A pair is measured only if it shares this many of its rarest terms. */
const minSharedRareTerms = 3;
/** These two bound the work for an entry among thousands that are alike. */
const [maxPostingsScanned, maxPartners] = [48, 16];

/**
 * The pairs whose terms overlap enough, by prefix filtering: two sets that share most terms must share some of their
 * rarest. That misses nothing until a crowd has the same rare terms. Then an entry meets only those that sort next
 * to it, which are the most like it, so the crowd still ends up joined.
 */
export function findPairsByTerms<T>(
  entries: readonly T[],
  { termsOf, minOverlap, mayPair }: TermPairOptions<T>,
): Pair<T>[] {
  const sorted = sortByRarestTerms(entries, termsOf);
  const holders: number[][] = [];
  const sharedRare = new Int32Array(sorted.length);
  const pairs: Pair<T>[] = [];
  const atLeast = (share: number) => Math.ceil(share - 1e-9);

  for (const [position, { entry, ranks }] of sorted.entries()) {
    const fewestShared = atLeast((minOverlap * ranks.length) / (2 - minOverlap));
    const met: number[] = [];
    for (const rank of ranks.subarray(0, ranks.length - fewestShared + minSharedRareTerms)) {
      const earlier = holders[rank] ?? [];
      for (let at = Math.max(0, earlier.length - maxPostingsScanned); at < earlier.length; at++) {
        const other = earlier[at] as number;
        if ((sharedRare[other] as number)++ === 0) met.push(other);
      }
      earlier.push(position);
      holders[rank] = earlier;
    }
    const partners: { other: number; overlap: number }[] = [];
    for (const other of met) {
      const theirs = sorted[other] as RankedEntry<T>;
      const size = ranks.length + theirs.ranks.length;
      const needed = atLeast((minOverlap * size) / 2);
      const isCandidate = (sharedRare[other] as number) >= Math.min(minSharedRareTerms, needed);
      sharedRare[other] = 0;
      const shared = isCandidate && mayPair(theirs.entry, entry) ? countShared(ranks, theirs.ranks, needed) : 0;
      if (shared >= needed) partners.push({ other, overlap: shared / size });
    }
    partners.sort((a, b) => b.overlap - a.overlap || b.other - a.other);
    for (const { other } of partners.slice(0, maxPartners))
      pairs.push([(sorted[other] as RankedEntry<T>).entry, entry]);
  }
  return pairs;
}

interface RankedEntry<T> {
  readonly entry: T;
  /** Its terms by their rarity, the rarest first. */
  readonly ranks: Int32Array;
  /** The same, less those that no other entry has. */
  readonly sharedRanks: Int32Array;
}

function sortByRarestTerms<T>(entries: readonly T[], termsOf: TermPairOptions<T>["termsOf"]): RankedEntry<T>[] {
  const uses = new Map<string, number>();
  for (const entry of entries) for (const term of termsOf(entry)) uses.set(term, (uses.get(term) ?? 0) + 1);
  const rarestFirst = [...uses].sort((a, b) => a[1] - b[1] || compareText(a[0], b[0]));
  const rankOf = new Map(rarestFirst.map(([term], rank) => [term, rank]));
  const firstShared = rarestFirst.findLastIndex(([, count]) => count === 1) + 1;
  return entries
    .map((entry) => {
      const ranks = Int32Array.from([...termsOf(entry)].map((term) => rankOf.get(term) ?? 0)).sort();
      return { entry, ranks, sharedRanks: ranks.filter((rank) => rank >= firstShared) };
    })
    .sort(({ sharedRanks: a }, { sharedRanks: b }) => {
      let at = 0;
      while (at < a.length && a[at] === b[at]) at++;
      return (a[at] ?? -1) - (b[at] ?? -1);
    });
}

/** Gives up once `needed` is out of reach. */
function countShared(a: Int32Array, b: Int32Array, needed: number): number {
  let [inA, inB, shared] = [0, 0, 0];
  while (inA < a.length && inB < b.length && shared + Math.min(a.length - inA, b.length - inB) >= needed) {
    const order = (a[inA] as number) - (b[inB] as number);
    if (order <= 0) inA++;
    if (order >= 0) inB++;
    if (order === 0) shared++;
  }
  return shared;
}

/** The groups that the accepted pairs join. A pair that others have joined already is not judged. */
export function clusterPairs<T>(pairs: Iterable<Pair<T>>, accepts: (a: T, b: T) => boolean): T[][] {
  const clusterOf = new Map<T, T[]>();
  for (const [a, b] of pairs) {
    const [ofA, ofB] = [clusterOf.get(a) ?? [a], clusterOf.get(b) ?? [b]];
    if (a === b || ofA === ofB || !accepts(a, b)) continue;
    const [larger, smaller] = ofA.length >= ofB.length ? [ofA, ofB] : [ofB, ofA];
    for (const member of smaller) larger.push(member);
    for (const member of [a, b, ...smaller]) clusterOf.set(member, larger);
  }
  return [...new Set(clusterOf.values())];
}
