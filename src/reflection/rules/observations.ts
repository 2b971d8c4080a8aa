import { uniq } from "es-toolkit";
import { SubjectIndex } from "../../importing/backlog/subject-index.ts";
import { isProse, isSelfContained, splitSentences } from "../../importing/facts/sentences.ts";
import { groupBy } from "../../platform/collections.ts";
import { extractGist, type Gist } from "../../text/analysis/rewording.ts";
import { toOneLine } from "../../text/analysis/snippet.ts";
import type { Kind } from "../../text/notes/kinds.ts";
import { type Conclusion, commonProjectOf } from "../conclusions.ts";
import { type SectionRole, type SourceItem, splitSections, withoutHeadings } from "../sources.ts";

/** One thing that a session or an experience says. */
export interface Observation {
  readonly text: string;
  readonly role: SectionRole;
  readonly gist: Gist;
  readonly source: SourceItem;
}

const maxObservationChars = 400;

/** Extracts the statements that can be quoted whole and understood alone. */
export function extractObservations(source: SourceItem): Observation[] {
  return splitSections(source).flatMap(({ role, text: section }) => {
    if (role === "chore") return [];
    const entries = withoutHeadings(section)
      .split(/^(?:[-*] |> ?)/m)
      .map(toOneLine);
    const texts = role === "remark" ? entries.flatMap(splitSentences).filter(isProse) : entries;
    return texts
      .filter(
        (text) => text && text.length <= maxObservationChars && !text.includes("[REDACTED]") && isSelfContained(text),
      )
      .map((text) => ({ text, role, gist: extractGist(text), source }));
  });
}

/** "npm test: 2 tests failed" recurs everywhere, and teaches nothing. */
const routineTerms = extractGist(
  "npm pnpm yarn npx bash run ran test tests build lint fail failed failure error exit code status command see above passed 测试 失败 错误",
).terms;
const minInformativeTerms = 3;
const lessonWords =
  /\b(because|must|always|never|needs?|requires?|only if|unless|caused)\b|因为|必须|需要|导致|否则|不能/i;
/** Matches remarks on the present state of the work, which will not stay true for long. */
const temporaryState = /\b(not\b.*\byet|untested|not tested|todo)\b|尚未|还没|未测试/i;
const kindsByRole: Partial<Record<Observation["role"], Kind>> = {
  failure: "pitfall",
  risk: "pitfall",
  decision: "decision",
};

export const distinctSources = (observations: readonly Observation[]) => uniq(observations.map(({ source }) => source));

/** Groups the observations that reword each other, in order of first appearance. */
export function groupRewordings(observations: readonly Observation[]): Observation[][] {
  const subjects = new SubjectIndex();
  let count = 0;
  const groups = groupBy(observations, ({ gist }) => {
    const earlier = subjects.find(gist);
    if (earlier) return earlier;
    subjects.add(String(++count), gist);
    return String(count);
  });
  return [...groups.values()];
}

function isInformative({ role, text, gist }: Observation): boolean {
  const terms = [...gist.terms].filter((term) => !routineTerms.has(term) && /\p{L}/u.test(term));
  return (
    !temporaryState.test(text) && terms.length >= minInformativeTerms && (role !== "remark" || lessonWords.test(text))
  );
}

/** Concludes whatever two or more sources say. Failures come first, and then what most sources say. */
export function findRecurring(observations: readonly Observation[]): Conclusion[] {
  return groupRewordings(observations.filter(isInformative))
    .flatMap((group): Conclusion[] => {
      const quoted = group.find(({ role }) => role === "failure") ?? group[0];
      const sources = distinctSources(group);
      if (!quoted || sources.length < 2) return [];
      const projects = uniq(sources.flatMap(({ project }) => project ?? [])).length;
      const where = `${sources.length} sessions${projects > 1 ? ` in ${projects} projects` : ""}`;
      const failed = quoted.role === "failure";
      return [
        {
          text: quoted.text,
          type: kindsByRole[quoted.role] ?? "world_knowledge",
          project: commonProjectOf(sources),
          sources,
          reason: failed ? `It failed in ${where}.` : `It came up in ${where}.`,
          ...(failed && { outcome: "failure" }),
        },
      ];
    })
    .sort((a, b) => Number(!a.outcome) - Number(!b.outcome) || b.sources.length - a.sources.length);
}

/** Keeps the observations that are in the item's project and newer than every source that it cites. */
export function observationsNewTo(item: SourceItem, observations: readonly Observation[]): Observation[] {
  const cited = new Set(item.details.sources);
  const latestCited = observations.reduce(
    (date, { source }) => (cited.has(source.id) && source.date > date ? source.date : date),
    "",
  );
  return observations.filter(
    ({ source }) => source.date > latestCited && (item.project === undefined || item.project === source.project),
  );
}
