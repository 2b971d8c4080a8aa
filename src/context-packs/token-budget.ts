// Fits passages and session summaries into a budget of tokens. Nothing is added without counting the very JSON that
// would be reported, so the budget holds exactly.

import { uniq } from "es-toolkit";
import { countPayloadTokens, type MeasuredFields } from "../search/budget/overhead.ts";
import { pickMarks } from "../search/results/passages.ts";
import type { Passage } from "../search/types.ts";
import { makeExcerpt, type TermWeights } from "../text/analysis/snippet.ts";
import type { TokenEncoding } from "../text/analysis/token-counter.ts";
import type { PackSection, RecentSession } from "./schemas.ts";

export interface ContextPack {
  readonly sections: PackSection[];
  readonly sessions: RecentSession[];
}

interface PackContents {
  readonly passages: readonly Passage[];
  readonly sessions: readonly RecentSession[];
  readonly termWeights: TermWeights;
  /** Other fields of the response that count against the budget. */
  readonly otherFields?: MeasuredFields;
}

/** The recent sessions may take this share of the budget, or all of it if there are no passages. */
const sessionsShare = 0.2;
/** While other passages wait, one section may take this share of the budget or this many tokens, whichever is more. */
const sectionShare = 0.4;
const minSectionAllowance = 250;
// These three are in characters.
const minExcerptLength = 100;
const excerptPrecision = 20;
const maxLabelLength = 120;

export function packToTokens(contents: PackContents, maxTokens: number, tokenizer: TokenEncoding): ContextPack {
  const { passages, sessions, termWeights, otherFields } = contents;
  const countTokens = (pack: ContextPack) => countPayloadTokens(measuredFieldsOf(pack, otherFields), tokenizer);
  let pack: ContextPack = { sections: [], sessions: [] };

  const baseTokens = countTokens(pack);
  const sessionsLimit = passages.length > 0 ? baseTokens + sessionsShare * (maxTokens - baseTokens) : maxTokens;
  for (const session of sessions) {
    const larger = { ...pack, sessions: [...pack.sessions, session] };
    if (countTokens(larger) <= sessionsLimit) pack = larger;
  }

  const sectionAllowance = Math.max(minSectionAllowance, sectionShare * maxTokens);
  for (const [position, passage] of passages.entries()) {
    const isLast = position === passages.length - 1;
    const limit = isLast ? maxTokens : Math.min(maxTokens, countTokens(pack) + sectionAllowance);
    const fits = (section: PackSection) => countTokens(addSection(pack, section)) <= limit;
    const section = findLongestSection(passage, termWeights, fits);
    if (section) pack = addSection(pack, section);
  }
  return pack;
}

/** A session that becomes a section is dropped from the recent sessions. */
function addSection({ sections, sessions }: ContextPack, section: PackSection): ContextPack {
  return { sections: [...sections, section], sessions: sessions.filter(({ path }) => path !== section.path) };
}

/** Tries the whole item, then its best chunk, and then the longest excerpt of that chunk that fits. */
function findLongestSection(
  passage: Passage,
  termWeights: TermWeights,
  fits: (section: PackSection) => boolean,
): PackSection | undefined {
  const wholeItem = passage.whole && toSection({ ...passage, ...passage.whole, heading: undefined });
  const uncut = [wholeItem, toSection(passage)].find((section) => section && fits(section));
  if (uncut) return uncut;

  const cutTo = (length: number) => toSection({ ...passage, text: makeExcerpt(passage.text, termWeights, length) });
  let fittingLength = minExcerptLength;
  let tooLong = passage.text.length;
  if (!fits(cutTo(fittingLength))) return undefined;
  while (tooLong - fittingLength > excerptPrecision) {
    const middle = (fittingLength + tooLong) >>> 1;
    if (fits(cutTo(middle))) fittingLength = middle;
    else tooLong = middle;
  }
  return cutTo(fittingLength);
}

function toSection(passage: Passage): PackSection {
  const { id, path, scope, tier, type, title, date, lines, heading, text } = passage;
  return {
    id,
    path,
    ...(scope === "shared" && { scope }),
    tier,
    type,
    title: shortenLabel(title),
    date,
    lines,
    ...(heading && { heading: shortenLabel(heading) }),
    ...pickMarks(passage),
    text,
  };
}

export function shortenLabel(label: string): string {
  return makeExcerpt(label, new Map(), maxLabelLength);
}

export function listPackSources({ sections, sessions }: ContextPack): string[] {
  return uniq([...sections, ...sessions].map(({ path }) => path));
}

export function measuredFieldsOf(pack: ContextPack, otherFields: MeasuredFields = {}): MeasuredFields {
  return {
    "context_pack.sections": pack.sections,
    recent_sessions: pack.sessions,
    sources: listPackSources(pack),
    ...otherFields,
  };
}
