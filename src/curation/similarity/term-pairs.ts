import { compareText } from "../../platform/collections.ts";

export type Pair<T> = readonly [T, T];

interface TermPairOptions<T> {
  readonly termsOf: (entry: T) => ReadonlySet<string>;
  /** The least Dice coefficient: twice the shared terms, divided by the terms of both. */
  readonly minOverlap: number;
  readonly mayPair: (a: T, b: T) => boolean;
}

/** A pair is measured only if its entries share this many of their rarest terms. */
const minSharedRareTerms = 3;
// These two limits bound the work for an entry that is one of thousands of similar ones.
const maxPostingsScanned = 48;
const maxPartners = 16;

/**
 * Finds the pairs whose terms overlap enough, by prefix filtering: two sets that share most terms must share some of
 * their rarest. The result is exact unless very many entries have the same rare terms. Each of those is then compared
 * only with its neighbours in sort order, which are the most similar, so they still form one cluster.
 */
export function findPairsByTerms<T>(
  entries: readonly T[],
  { termsOf, minOverlap, mayPair }: TermPairOptions<T>,
): Pair<T>[] {
  const sorted = sortByRarestTerms(entries, termsOf);
  const postings: number[][] = [];
  const sharedRare = new Int32Array(sorted.length);
  const pairs: Pair<T>[] = [];
  const roundUp = (share: number) => Math.ceil(share - 1e-9);

  for (const [position, { entry, ranks }] of sorted.entries()) {
    const minShared = roundUp((minOverlap * ranks.length) / (2 - minOverlap));
    const candidates: number[] = [];
    for (const rank of ranks.subarray(0, ranks.length - minShared + minSharedRareTerms)) {
      const posting = postings[rank] ?? [];
      for (let at = Math.max(0, posting.length - maxPostingsScanned); at < posting.length; at++) {
        const other = posting[at] as number;
        if ((sharedRare[other] as number)++ === 0) candidates.push(other);
      }
      posting.push(position);
      postings[rank] = posting;
    }
    const partners: { other: number; overlap: number }[] = [];
    for (const other of candidates) {
      const candidate = sorted[other] as RankedEntry<T>;
      const size = ranks.length + candidate.ranks.length;
      const needed = roundUp((minOverlap * size) / 2);
      const isCandidate = (sharedRare[other] as number) >= Math.min(minSharedRareTerms, needed);
      sharedRare[other] = 0;
      const shared = isCandidate && mayPair(candidate.entry, entry) ? countShared(ranks, candidate.ranks, needed) : 0;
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
  /** The entry's terms as ranks by frequency, the rarest first. */
  readonly ranks: Int32Array;
  /** The ranks of the terms that some other entry has too. */
  readonly sharedRanks: Int32Array;
}

function sortByRarestTerms<T>(entries: readonly T[], termsOf: TermPairOptions<T>["termsOf"]): RankedEntry<T>[] {
  const frequencies = new Map<string, number>();
  for (const entry of entries)
    for (const term of termsOf(entry)) frequencies.set(term, (frequencies.get(term) ?? 0) + 1);
  const rarestFirst = [...frequencies].sort((a, b) => a[1] - b[1] || compareText(a[0], b[0]));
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

/** Counts the values common to two sorted arrays, and stops early once `needed` is out of reach. */
function countShared(a: Int32Array, b: Int32Array, needed: number): number {
  let inA = 0;
  let inB = 0;
  let shared = 0;
  while (inA < a.length && inB < b.length && shared + Math.min(a.length - inA, b.length - inB) >= needed) {
    const order = (a[inA] as number) - (b[inB] as number);
    if (order <= 0) inA++;
    if (order >= 0) inB++;
    if (order === 0) shared++;
  }
  return shared;
}

/** Returns the connected components of the accepted pairs. A pair that is already connected is not tested. */
export function clusterPairs<T>(pairs: Iterable<Pair<T>>, accepts: (a: T, b: T) => boolean): T[][] {
  const clusterOf = new Map<T, T[]>();
  for (const [a, b] of pairs) {
    const ofA = clusterOf.get(a) ?? [a];
    const ofB = clusterOf.get(b) ?? [b];
    if (a === b || ofA === ofB || !accepts(a, b)) continue;
    const [larger, smaller] = ofA.length >= ofB.length ? [ofA, ofB] : [ofB, ofA];
    for (const member of smaller) larger.push(member);
    for (const member of [a, b, ...smaller]) clusterOf.set(member, larger);
  }
  return [...new Set(clusterOf.values())];
}
