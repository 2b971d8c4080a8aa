import type { LlmAction } from "../../config/files/llm-config.ts";
import { hasChinese } from "../../importing/facts/sentences.ts";
import { groupBy } from "../../platform/collections.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { extractEntities, toEntityKey } from "../../text/analysis/entities.ts";
import { extractGist, measureOverlap } from "../../text/analysis/rewording.ts";
import { type Conclusion, confidenceOf, findEntitySummary, statementOf } from "../conclusions.ts";
import { type SourceItem, type SourceItems, withoutHeadings } from "../sources.ts";
import {
  distinctSources,
  extractObservations,
  findRecurring,
  groupRewordings,
  type Observation,
  observationsNewTo,
} from "./observations.ts";

const maxSessions = 5000;

/**
 * Draws conclusions without a model. Nothing leaves the machine, so the sessions of every project count, but each
 * conclusion must have a source in `material`.
 */
export function concludeByRule(
  action: LlmAction,
  sourceItems: SourceItems,
  material: readonly ItemRecord[],
): Conclusion[] {
  const everywhere = { all_projects: true };
  const ids = new Set(material.slice(0, maxSessions).map(({ id }) => id));
  const sessions = sourceItems.sessions(everywhere).filter(({ id }, position) => position < maxSessions || ids.has(id));
  const experiences = action === "reflect" ? sourceItems.knowledge("experience", everywhere) : [];
  const observations = [...experiences, ...sessions].map(sourceItems.read).flatMap(extractObservations);
  const recurring = findRecurring(observations);
  const conclusions =
    action === "distill"
      ? recurring
      : [
          ...reviseBeliefs(sourceItems.revisable("belief"), observations),
          ...recurring.flatMap(toReflection),
          ...summarizeEntities(sourceItems.revisable("entity_summary"), observations),
        ];
  return conclusions.filter(({ sources }) => sources.some(({ id }) => ids.has(id)));
}

/** A failure that recurred although Knowledge had it as an experience becomes a reflection. */
function toReflection(conclusion: Conclusion): Conclusion[] {
  const { outcome, sources, text } = conclusion;
  if (!outcome || !sources.some(({ type }) => type === "experience")) return [];
  const reason = `It failed ${sources.length} times, and is known as an experience.`;
  const prefix = hasChinese(text) ? `已失败 ${sources.length} 次：` : `This has failed ${sources.length} times: `;
  return [{ ...conclusion, type: "reflection", text: prefix + text, reason }];
}

const warningWords =
  /\b(fails?|breaks?|crash(es)?|times? out|leaks?|flaky|slow|unreliable|unsafe)\b|失败|超时|崩溃|泄漏/i;
// Each contrary source multiplies a belief's confidence by the first factor, and each supporting source multiplies its
// uncertainty by the second. One failure counts for more than one success.
const confidenceDecay = 0.75;
const uncertaintyDecay = 0.85;

/** "Without" is not a negation here: "without paging" only describes a circumstance. */
const isNegated = (text: string) =>
  /\b(not|never|cannot|avoid)\b|n['’]t\b|不[要能会应可得够行该]|[别勿禁]|避免/i.test(text);

/** Revises each belief whose words at least two new sources share. Weakened beliefs come first. */
function reviseBeliefs(beliefs: readonly SourceItem[], observations: readonly Observation[]): Conclusion[] {
  return beliefs
    .flatMap((belief) => reviseBelief(belief, observations) ?? [])
    .sort((a, b) => Number(a.isRaised) - Number(b.isRaised))
    .map(({ conclusion }) => conclusion);
}

/** "A is faster than B" has all the words of "B is faster than A". */
function isReversedComparison(belief: string, statement: string): boolean {
  const splitSides = (text: string) => text.split(/\bthan\b|比/i, 2).map((side) => extractGist(side).terms);
  const [winner, loser] = splitSides(belief);
  const [theirWinner, theirLoser] = splitSides(statement);
  if (!winner || !loser || !theirWinner || !theirLoser) return false;
  return (
    [...winner].some((term) => theirLoser.has(term) && !theirWinner.has(term)) &&
    [...loser].some((term) => theirWinner.has(term) && !theirLoser.has(term))
  );
}

function reviseBelief(belief: SourceItem, observations: readonly Observation[]) {
  const text = statementOf(belief);
  const gist = extractGist(text);
  const relevant = observationsNewTo(belief, observations).filter((observation) => {
    const { shared, ofShorter } = measureOverlap(gist, observation.gist);
    return shared.length >= 3 && ofShorter >= 0.6;
  });
  // A failure supports a belief that warned of it.
  const isWarning = warningWords.test(text) !== isNegated(text);
  const against = relevant.filter(
    (observation) =>
      isReversedComparison(text, observation.text) ||
      (observation.role === "failure" ? !isWarning : isNegated(observation.text) !== isNegated(text)),
  );
  const isRaised = against.length === 0;
  const counted = isRaised ? relevant : against;
  const sources = distinctSources(counted);
  if (sources.length < 2) return undefined;
  const before = confidenceOf(belief);
  const revised = isRaised
    ? Math.max(before, Math.min(0.95, 1 - (1 - before) * uncertaintyDecay ** sources.length))
    : Math.min(before, Math.max(0.05, before * confidenceDecay ** sources.length));
  const confidence = Number(revised.toFixed(2));
  if (confidence === before) return undefined;
  const reason = `${sources.length} sources ${isRaised ? "bear it out" : "speak against it"}, such as: ${counted[0]?.text}`;
  const conclusion: Conclusion = {
    text,
    type: "belief",
    project: belief.project,
    sources,
    reason,
    confidence,
    replaces: belief,
  };
  return { isRaised, conclusion };
}

const minSources = 3;
const minNewSources = 2;
const maxSummaryLines = 6;

interface EntityMention extends Observation {
  readonly name: string;
}

/** Summarises each entity that several sources of a project mention, the most mentioned first. */
function summarizeEntities(summaries: readonly SourceItem[], observations: readonly Observation[]): Conclusion[] {
  const mentions = observations.flatMap((observation) =>
    extractEntities("", observation.text).map((name) => ({ ...observation, name })),
  );
  const byEntity = groupBy(mentions, ({ name, source }) => `${source.project} ${toEntityKey(name)}`);
  return [...byEntity.values()]
    .flatMap((entityMentions) => summarizeEntity(entityMentions, summaries) ?? [])
    .sort((a, b) => b.sources.length - a.sources.length);
}

function summarizeEntity(mentions: readonly EntityMention[], summaries: readonly SourceItem[]): Conclusion | undefined {
  const [first] = mentions;
  const sources = distinctSources(mentions);
  if (!first || sources.length < minSources) return undefined;
  const { name } = first;
  const { project } = first.source;
  const replaces = findEntitySummary(name, project, summaries);
  if (replaces && distinctSources(observationsNewTo(replaces, mentions)).length < minNewSources) return undefined;

  const failuresFirst = mentions.toSorted((a, b) => Number(b.role === "failure") - Number(a.role === "failure"));
  const lines = groupRewordings(failuresFirst)
    .flatMap(([observation]) => (observation ? toSummaryLine(observation) : []))
    .slice(0, maxSummaryLines);
  // A single recurring statement is left to `distill`.
  if (lines.length < 2) return undefined;
  // The earlier summary's prose is kept, because a person or a model may have written it and no rule could.
  const prose = withoutHeadings(replaces?.text ?? "").replace(/^- .*\n?/gm, "");
  const text = `${prose.trim()}\n\n${lines.join("\n")}`.trim();
  const reason = `${sources.length} sources speak of ${name}.`;
  return { text, title: name, type: "entity_summary", project, sources, reason, entities: [name], replaces };
}

function toSummaryLine({ role, text }: Observation): string {
  if (role !== "failure") return `- ${text}`;
  return hasChinese(text) ? `- 失败：${text}` : `- Failed: ${text}`;
}
