import { uniq } from "es-toolkit";
import type { LlmAction } from "../config/files/llm-config.ts";
import { hasChinese } from "../importing/facts/sentences.ts";
import type { CandidateDraft } from "../review/propose.ts";
import type { CandidateDetails } from "../store/proposals/candidate.ts";
import { toEntityKey } from "../text/analysis/entities.ts";
import { type Kind, kindTraits } from "../text/notes/kinds.ts";
import { type SourceItem, withoutHeadings } from "./sources.ts";

/** What a rule or a model has concluded, before it becomes a candidate. */
export interface Conclusion extends Omit<CandidateDetails, "sources"> {
  readonly text: string;
  readonly title?: string;
  readonly type: Kind;
  readonly project: string | undefined;
  readonly sources: readonly SourceItem[];
  readonly reason: string;
  readonly replaces?: SourceItem;
}

export const kindsOfAction = {
  distill: ["pitfall", "convention", "decision", "pattern", "checklist", "procedure", "world_knowledge", "experience"],
  reflect: ["belief", "reflection", "entity_summary"],
} as const satisfies Record<LlmAction, readonly Kind[]>;

export const proposerOf = (action: LlmAction) => `ams ${action}`;
export const confidenceOf = ({ details }: SourceItem) => details.confidence ?? 0.5;
/** Returns an item's text without its headings and its line about confidence. */
export const statementOf = ({ text }: Pick<SourceItem, "text">) =>
  withoutHeadings(text).replace(/\s*^(Confidence: |置信度：)[\d.]+.*$/gm, "");

const maxSources = 20;

/** The kind decides the target note, so no text from a model or a session can choose a path. */
export function toCandidateDraft(action: LlmAction, conclusion: Conclusion): CandidateDraft {
  const { text, title, type, project, sources, reason, replaces, ...details } = conclusion;
  const ids = uniq(sources.map(({ id }) => id)).slice(0, maxSources);
  const isRevision = replaces !== undefined && type === "belief";
  return {
    content: isRevision ? withConfidence(text, details.confidence, confidenceOf(replaces)) : text,
    title,
    target_path: kindTraits[type].note,
    type,
    reason,
    risk: "medium",
    confidence: Math.min(5 + ids.length, 9) / 10,
    action: "append",
    project: replaces ? replaces.project : project,
    supersedes: replaces?.id,
    source: ids[0],
    agent: proposerOf(action),
    details: { ...details, sources: ids },
  };
}

/** Puts the confidence in the text, because the marker is invisible and a revision may change nothing else. */
function withConfidence(text: string, now: number | undefined, before: number): string {
  const line = hasChinese(text) ? `置信度：${now}（原为 ${before}）` : `Confidence: ${now} (was ${before}).`;
  return `${statementOf({ text })}\n\n${line}`;
}

/** Returns the project that all the sources share. What holds in two projects is taken to hold in every project. */
export function commonProjectOf(sources: readonly SourceItem[]): string | undefined {
  const projects = uniq(sources.map(({ project }) => project));
  return projects.length === 1 ? projects[0] : undefined;
}

export function findEntitySummary(name: string, project: string | undefined, summaries: readonly SourceItem[]) {
  const key = toEntityKey(name);
  return summaries.find(
    (summary) =>
      summary.project === project &&
      [summary.title, summary.entities[0] ?? ""].some((label) => toEntityKey(label) === key),
  );
}
