import { uniq } from "es-toolkit";
import type { CandidateDraft } from "../../review/propose.ts";
import { decisionsNote } from "../../store/layout.ts";
import { screen } from "../../text/secrets/screen.ts";
import type { ExtractedFact } from "../facts/fact.ts";

const conventionTarget = { target_path: "conventions.md", type: "convention" };
/** The note and the item type that each kind of fact is proposed for. */
const targets: Record<ExtractedFact["kind"], Pick<CandidateDraft, "target_path" | "type">> = {
  rule: conventionTarget,
  correction: conventionTarget,
  decision: { target_path: decisionsNote, type: "decision" },
  pitfall: { target_path: "pitfalls.md", type: "pitfall" },
  overview: { target_path: "architecture.md", type: "architecture" },
  procedure: { target_path: "procedures.md", type: "procedure" },
};

/** What a person tells agents in this many projects is a personal preference, and is proposed for all projects. */
const minProjectsForGlobal = 3;

/** Drafts one project's candidate, given a subject's facts from all projects. */
export function draftCandidate(
  allFacts: readonly ExtractedFact[],
  project: string | undefined,
): CandidateDraft | undefined {
  const chatFacts = allFacts.filter(({ origin }) => !origin);
  const projectCount = uniq(chatFacts.flatMap((fact) => fact.project ?? [])).length;
  const isGlobal = projectCount >= minProjectsForGlobal;
  const facts = isGlobal ? allFacts : allFacts.filter((fact) => fact.project === project);
  const [best] = facts.toSorted((a, b) => (b.weight ?? 1) - (a.weight ?? 1));
  if (!best) return undefined;

  const sourceCount = uniq(facts.map(({ source }) => source)).length;
  const globalNote = isGlobal ? ` It came up in ${projectCount} projects, so it is proposed for all.` : "";
  return {
    content: best.quote,
    title: best.title,
    ...targets[best.kind],
    reason: screen(`${describeSource(best)}${describeFrequency(facts, sourceCount)}${globalNote}`).text,
    risk: "medium",
    confidence: Math.min(5 + sourceCount, 9) / 10,
    action: "append",
    project: isGlobal ? undefined : project,
    source: best.source,
    agent: best.agent,
    imported: best.origin ?? "chat",
  };
}

function describeSource({ origin, path, at, agent }: ExtractedFact): string {
  if (origin) return `From ${path}.`;
  return `Said in a chat${agent ? ` with ${agent}` : ""}${at ? ` on ${at.slice(0, 10)}` : ""} (${path}).`;
}

function describeFrequency(facts: readonly ExtractedFact[], sourceCount: number): string {
  if (sourceCount === 1) return "";
  return ` ${sourceCount} ${facts.some(({ origin }) => origin) ? "sources" : "chats"} say it.`;
}
