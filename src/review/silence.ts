import { listProjects } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import type { Candidate } from "../store/candidate.ts";
import type { Proposals } from "../store/proposals.ts";
import type { Comparer } from "./likeness.ts";

/** The model is asked only of these: it takes half a second to load, and a rewording keeps some of its words. */
const [minOverlap, maxByMeaning] = [0.25, 5];

/** Gives the candidates whose `never` holds for a proposal of this project, or for a cross-project one. */
type Refusals = (project: string | undefined) => Candidate[];

/**
 * A `never` holds in one project: its candidate's, or the one in which a cross-project candidate was refused. Only a
 * cross-project candidate that was refused outside any project is silenced in all of them.
 */
export function refusalsIn(proposals: Proposals, scope: Scope): Refusals {
  const silenced = proposals.silenced();
  const projects = silenced.length > 0 ? listProjects(scope.repository.root) : [];
  const known = scope.project ? [scope.project, ...projects] : projects;
  const refusals = silenced.map((candidate) => {
    const key = candidate.project ?? proposals.decisionsOn(candidate.id)[0]?.project;
    return { candidate, keys: key && (known.find(({ keys }) => keys.includes(key))?.keys ?? [key]) };
  });
  return (project) =>
    refusals.flatMap(({ candidate, keys }) => {
      const where = project ?? scope.project?.keys[0];
      const isCrossProjectAgain = project === undefined && candidate.project === undefined;
      return !keys || isCrossProjectAgain || keys.includes(where ?? "") ? candidate : [];
    });
}

/** The candidate refused with `never` that a proposal only rewords. */
export async function silencerOf(
  { content, project }: Pick<Candidate, "content" | "project">,
  refusals: Refusals,
  comparer: Comparer,
): Promise<Candidate | undefined> {
  const near = refusals(project)
    .map((candidate) => ({ candidate, ...comparer.byWords(content, candidate.content) }))
    .filter(({ relation, score }) => relation === "duplicate" || score >= minOverlap)
    .sort((a, b) => b.score - a.score);
  const reworded = near.find(({ relation }) => relation === "duplicate");
  if (reworded) return reworded.candidate;
  for (const { candidate } of near.slice(0, maxByMeaning)) {
    if ((await comparer.byMeaning(content, candidate.content)).relation === "duplicate") return candidate;
  }
  return undefined;
}
