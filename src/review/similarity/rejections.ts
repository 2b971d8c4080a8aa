import { listProjects } from "../../config/projects/projects.ts";
import type { Scope } from "../../config/scope.ts";
import type { Candidate } from "../../store/proposals/candidate.ts";
import type { Proposals } from "../../store/proposals/proposals.ts";
import type { TextComparer } from "./text-comparer.ts";

/** The model is asked only of these: it takes half a second to load, and a rewording keeps some of its words. */
const [minOverlap, maxByMeaning] = [0.25, 5];

/** Gives the candidates whose `never` holds for a proposal of this project, or for a cross-project one. */
type RejectionLookup = (project: string | undefined) => Candidate[];

/**
 * A `never` holds in one project: its candidate's, or the one in which a cross-project candidate was refused. Only a
 * cross-project candidate that was refused outside any project is silenced in all of them.
 */
export function loadRejections(proposals: Proposals, scope: Scope): RejectionLookup {
  const rejected = proposals.listRejected();
  const projects = rejected.length > 0 ? listProjects(scope.repository.root) : [];
  const known = scope.project ? [scope.project, ...projects] : projects;
  const rejections = rejected.map((candidate) => {
    const key = candidate.project ?? proposals.decisionsOn(candidate.id)[0]?.project;
    return { candidate, keys: key && (known.find(({ keys }) => keys.includes(key))?.keys ?? [key]) };
  });
  return (project) =>
    rejections.flatMap(({ candidate, keys }) => {
      const where = project ?? scope.project?.keys[0];
      const isCrossProjectAgain = project === undefined && candidate.project === undefined;
      return !keys || isCrossProjectAgain || keys.includes(where ?? "") ? candidate : [];
    });
}

/** The candidate refused with `never` that a proposal only rewords. */
export async function findMatchingRejection(
  { content, project }: Pick<Candidate, "content" | "project">,
  rejections: RejectionLookup,
  comparer: TextComparer,
): Promise<Candidate | undefined> {
  const near = rejections(project)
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
