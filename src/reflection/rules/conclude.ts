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

/** Nothing leaves the machine, so every project's sessions count, for a conclusion that one of `chosen` supports. */
export function concludeByRule(
  action: LlmAction,
  sourceItems: SourceItems,
  chosen: readonly ItemRecord[],
): Conclusion[] {
  const everywhere = { all_projects: true };
  const ids = new Set(chosen.slice(0, maxSessions).map(({ id }) => id));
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
          ...summariseEntities(sourceItems.revisable("entity_summary"), observations),
        ];
  return conclusions.filter(({ sources }) => sources.some(({ id }) => ids.has(id)));
}

/** A failure that came again although it was in Knowledge. */
function toReflection(conclusion: Conclusion): Conclusion[] {
  const { outcome, sources, text } = conclusion;
  if (!outcome || !sources.some(({ type }) => type === "experience")) return [];
  const reason = `It failed ${sources.length} times, and is known as an experience.`;
  const lead = hasChinese(text) ? `已失败 ${sources.length} 次：` : `This has failed ${sources.length} times: `;
  return [{ ...conclusion, type: "reflection", text: lead + text, reason }];
}

const warningWords =
  /\b(fails?|breaks?|crash(es)?|times? out|leaks?|flaky|slow|unreliable|unsafe)\b|失败|超时|崩溃|泄漏/i;
/** One failure says more than one success. */
const [confidenceDecay, uncertaintyDecay] = [0.75, 0.85];

/** "Without paging" is a circumstance, and denies nothing. */
const isNegated = (text: string) =>
  /\b(not|never|cannot|avoid)\b|n['’]t\b|不[要能会应可得够行该]|[别勿禁]|避免/i.test(text);

/** For each belief that two new sources bear on, by their words. Those that are weakened come first. */
export function reviseBeliefs(beliefs: readonly SourceItem[], observations: readonly Observation[]): Conclusion[] {
  return beliefs
    .flatMap((belief) => reviseBelief(belief, observations) ?? [])
    .sort((a, b) => Number(a.isRaised) - Number(b.isRaised))
    .map(({ conclusion }) => conclusion);
}

/** "A is faster than B" has all the words of "B is faster than A". */
function isReversedComparison(belief: string, statement: string): boolean {
  const [ours, theirs] = [belief, statement].map((text) =>
    text.split(/\bthan\b|比/i, 2).map((side) => extractGist(side).terms),
  );
  const [[winner, loser], [theirWinner, theirLoser]] = [ours ?? [], theirs ?? []];
  if (!winner || !loser || !theirWinner || !theirLoser) return false;
  return (
    [...winner].some((term) => theirLoser.has(term) && !theirWinner.has(term)) &&
    [...loser].some((term) => theirWinner.has(term) && !theirLoser.has(term))
  );
}

function reviseBelief(belief: SourceItem, observations: readonly Observation[]) {
  const text = statementOf(belief);
  const gist = extractGist(text);
  const bearing = observationsNewTo(belief, observations).filter((observation) => {
    const { shared, ofShorter } = measureOverlap(gist, observation.gist);
    return shared.length >= 3 && ofShorter >= 0.6;
  });
  // A failure bears out a belief that warned of it.
  const isWarning = warningWords.test(text) !== isNegated(text);
  const against = bearing.filter(
    (one) =>
      isReversedComparison(text, one.text) ||
      (one.role === "failure" ? !isWarning : isNegated(one.text) !== isNegated(text)),
  );
  const isRaised = against.length === 0;
  const counted = isRaised ? bearing : against;
  const sources = distinctSources(counted);
  if (sources.length < 2) return undefined;
  const before = confidenceOf(belief);
  const moved = isRaised
    ? Math.max(before, Math.min(0.95, 1 - (1 - before) * uncertaintyDecay ** sources.length))
    : Math.min(before, Math.max(0.05, before * confidenceDecay ** sources.length));
  const confidence = Number(moved.toFixed(2));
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

const [minSources, minNewSources, maxLines] = [3, 2, 6];

/** For each thing that several sources of a project name: what they say of it, failures first. */
export function summariseEntities(
  summaries: readonly SourceItem[],
  observations: readonly Observation[],
): Conclusion[] {
  const mentions = observations.flatMap((one) => extractEntities("", one.text).map((name) => ({ ...one, name })));
  const byEntity = groupBy(mentions, ({ name, source }) => `${source.project} ${toEntityKey(name)}`);
  return [...byEntity.values()]
    .flatMap((said): Conclusion[] => {
      const [first, sources] = [said[0], distinctSources(said)];
      if (!first || sources.length < minSources) return [];
      const { name } = first;
      const { project } = first.source;
      const replaces = findEntitySummary(name, project, summaries);
      if (replaces && distinctSources(observationsNewTo(replaces, said)).length < minNewSources) return [];
      const lines = groupRewordings(
        said.toSorted((a, b) => Number(b.role === "failure") - Number(a.role === "failure")),
      )
        .flatMap(([one]) => (one ? toSummaryLine(one) : []))
        .slice(0, maxLines);
      // One statement that recurs is for `distill`.
      if (lines.length < 2) return [];
      // A person or a model may have written the earlier one's prose, which no rule can do again.
      const prose = withoutHeadings(replaces?.text ?? "").replace(/^- .*\n?/gm, "");
      const text = `${prose.trim()}\n\n${lines.join("\n")}`.trim();
      const reason = `${sources.length} sources speak of ${name}.`;
      return [{ text, title: name, type: "entity_summary", project, sources, reason, entities: [name], replaces }];
    })
    .sort((a, b) => b.sources.length - a.sources.length);
}

function toSummaryLine({ role, text }: Observation): string {
  return `- ${role === "failure" ? (hasChinese(text) ? "失败：" : "Failed: ") : ""}${text}`;
}
