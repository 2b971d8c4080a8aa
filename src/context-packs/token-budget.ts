import { uniq } from "es-toolkit";
import { countPayloadTokens, type MeasuredFields } from "../search/budget/overhead.ts";
import { marksOf, type Passage, type SearchResult } from "../search/results/passages.ts";
import { makeExcerpt, type TermWeights } from "../text/analysis/snippet.ts";
import type { TokenEncoding } from "../text/analysis/token-counter.ts";

export interface Section extends Omit<SearchResult, "scope" | "score" | "snippet"> {
  /** Only if it is not the user's own. */
  scope?: "shared";
  text: string;
}

export interface RecentSession extends Pick<SearchResult, "path" | "title" | "date"> {
  summary: string;
}

export interface Pack {
  readonly sections: Section[];
  readonly sessions: RecentSession[];
}

/** Of the budget: the most for recent sessions, and for one section while others wait. */
const [sessionsShare, sectionShare] = [0.2, 0.4];
/** In characters. A shorter excerpt says nothing. */
const minExcerpt = 100;
const maxLabelLength = 120;

export function sourcesOf({ sections, sessions }: Pack): string[] {
  return uniq([...sections, ...sessions].map(({ path }) => path));
}

/** `beside` is whatever else the reply carries. */
export function measuredFieldsOf(pack: Pack, beside: MeasuredFields = {}): MeasuredFields {
  return {
    "context_pack.sections": pack.sections,
    recent_sessions: pack.sessions,
    sources: sourcesOf(pack),
    ...beside,
  };
}

/** Nothing is added without counting the very text that would be reported, so the budget holds exactly. */
export function packToTokens(
  {
    matches,
    sessions,
    weights,
    beside,
  }: { matches: readonly Passage[]; sessions: readonly RecentSession[]; weights: TermWeights; beside?: MeasuredFields },
  maxTokens: number,
  tokenizer: TokenEncoding,
): Pack {
  const costOf = (pack: Pack) => countPayloadTokens(measuredFieldsOf(pack, beside), tokenizer);
  let pack: Pack = { sections: [], sessions: [] };
  const forSessions = matches.length > 0 ? costOf(pack) + sessionsShare * (maxTokens - costOf(pack)) : maxTokens;
  for (const session of sessions) {
    const larger = { ...pack, sessions: [...pack.sessions, session] };
    if (costOf(larger) <= forSessions) pack = larger;
  }

  for (const [position, match] of matches.entries()) {
    const withSection = (section: Section) => ({
      sections: [...pack.sections, section],
      sessions: pack.sessions.filter(({ path }) => path !== section.path),
    });
    const fairLimit =
      position < matches.length - 1 ? costOf(pack) + Math.max(250, sectionShare * maxTokens) : maxTokens;
    const fits = (section: Section) => costOf(withSection(section)) <= Math.min(maxTokens, fairLimit);
    const section = longestThatFits(match, weights, fits);
    if (section) pack = withSection(section);
  }
  return pack;
}

/** The whole item, else its best chunk, else the longest excerpt of that. */
function longestThatFits(
  match: Passage,
  weights: TermWeights,
  fits: (section: Section) => boolean,
): Section | undefined {
  const whole = match.whole && toSection({ ...match, ...match.whole, heading: undefined });
  const uncut = [whole, toSection(match)].find((section) => section && fits(section));
  if (uncut) return uncut;
  const cutTo = (length: number) => toSection({ ...match, text: makeExcerpt(match.text, weights, length) });
  let [fitting, tooLong] = [minExcerpt, match.text.length];
  if (!fits(cutTo(fitting))) return undefined;
  while (tooLong - fitting > 20) {
    const middle = (fitting + tooLong) >>> 1;
    if (fits(cutTo(middle))) fitting = middle;
    else tooLong = middle;
  }
  return cutTo(fitting);
}

export function shortLabel(label: string): string {
  return makeExcerpt(label, new Map(), maxLabelLength);
}

function toSection(match: Passage): Section {
  const { id, path, scope, tier, type, title, date, lines, heading, text } = match;
  return {
    ...{ id, path, ...(scope === "shared" && { scope }), tier, type, title: shortLabel(title), date, lines },
    ...(heading && { heading: shortLabel(heading) }),
    ...marksOf(match),
    text,
  };
}
