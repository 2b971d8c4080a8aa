import { uniq } from "es-toolkit";
import type { CandidateDraft } from "../../review/propose.ts";
import { decisionsNote } from "../../store/layout.ts";
import { screen } from "../../text/secrets/screen.ts";
import type { ExtractedFact } from "../facts/fact.ts";

const convention = { target_path: "conventions.md", type: "convention" };
const places: Record<ExtractedFact["kind"], Pick<CandidateDraft, "target_path" | "type">> = {
  rule: convention,
  correction: convention,
  decision: { target_path: decisionsNote, type: "decision" },
  pitfall: { target_path: "pitfalls.md", type: "pitfall" },
  overview: { target_path: "architecture.md", type: "architecture" },
  procedure: { target_path: "procedures.md", type: "procedure" },
};

/** What a person tells agents in this many projects is about the person. */
const projectsOfAHabit = 3;

/** The candidate for one project, given all the findings on a subject. */
export function draftCandidate(
  findings: readonly ExtractedFact[],
  project: string | undefined,
): CandidateDraft | undefined {
  const projects = uniq(findings.flatMap((finding) => (finding.origin ? [] : (finding.project ?? []))));
  const isHabit = projects.length >= projectsOfAHabit;
  const said = isHabit ? findings : findings.filter((finding) => finding.project === project);
  const [quoted] = said.toSorted((a, b) => (b.weight ?? 1) - (a.weight ?? 1));
  if (!quoted) return undefined;
  const sources = uniq(said.map(({ source }) => source)).length;
  const everywhere = isHabit ? ` It came up in ${projects.length} projects, so it is proposed for all.` : "";
  return {
    content: quoted.quote,
    title: quoted.title,
    ...places[quoted.kind],
    reason: screen(`${whereFrom(quoted)}${howOften(said, sources)}${everywhere}`).text,
    risk: "medium",
    confidence: Math.min(5 + sources, 9) / 10,
    action: "append",
    project: isHabit ? undefined : project,
    source: quoted.source,
    agent: quoted.agent,
    imported: quoted.origin ?? "chat",
  };
}

function whereFrom({ origin, path, at, agent }: ExtractedFact): string {
  if (origin) return `From ${path}.`;
  return `Said in a chat${agent ? ` with ${agent}` : ""}${at ? ` on ${at.slice(0, 10)}` : ""} (${path}).`;
}

function howOften(said: readonly ExtractedFact[], sources: number): string {
  if (sources === 1) return "";
  return ` ${sources} ${said.some(({ origin }) => origin) ? "sources" : "chats"} say it.`;
}
