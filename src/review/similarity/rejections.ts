import { listProjects } from "../../config/projects/projects.ts";
import type { Scope } from "../../config/scope.ts";
import type { Candidate } from "../../store/proposals/candidate.ts";
import type { Proposals } from "../../store/proposals/proposals.ts";
import type { TextComparer } from "./text-comparer.ts";

// A candidate that was rejected with `never` also blocks its rewordings.

/**
 * The model takes half a second to load, so it compares only a few rejections that share some words with the
 * proposal.
 */
const minOverlap = 0.25;
const maxComparedByMeaning = 5;

/**
 * Lists the rejected candidates that apply to a proposal for a project, or for every project if that is undefined.
 */
type RejectionLookup = (project: string | undefined) => Candidate[];

/**
 * A rejection applies in one project: its candidate's, or the one in which a cross-project candidate was rejected.
 * Only a cross-project candidate that was rejected outside any project is blocked in all of them.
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
      const projectKey = project ?? scope.project?.keys[0];
      const isCrossProjectAgain = project === undefined && candidate.project === undefined;
      return !keys || isCrossProjectAgain || keys.includes(projectKey ?? "") ? candidate : [];
    });
}

/** Finds the rejected candidate that a proposal merely rewords. */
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
  for (const { candidate } of near.slice(0, maxComparedByMeaning)) {
    if ((await comparer.byMeaning(content, candidate.content)).relation === "duplicate") return candidate;
  }
  return undefined;
}
