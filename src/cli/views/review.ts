import type { OutputOf } from "../../registry/operations.ts";
import { describeActor, isApproval } from "../../store/proposals/candidate.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, printable } from "../output/format.ts";
import { blockQuote, bold, cyan, dim, nextStep, paragraph, success, yellow } from "../output/style.ts";
import type { Views } from "./view.ts";

export type QueuedCandidate = OutputOf<"review">["candidates"][number];

const relations = { duplicate: "says the same", may_conflict: "may conflict", related: "is related" };

export function renderCandidate(candidate: QueuedCandidate, position?: string): string {
  const { id, title, content, target_path, target_paths, action, risk, confidence, agent, reason, impact, supersedes } =
    candidate;
  const { details = {}, moves, rewrites } = candidate;
  const lists = { Evidence: details.evidence, Sources: details.sources, About: details.entities, Files: details.files };
  const change = rewrites ? "replaces the note's own text" : action;
  const facts = [
    moves ? `moves ${moves.id} from ${moves.from}` : change,
    candidate.type,
    details.outcome,
    candidate.project === undefined && "every project",
    details.expires_at && `until ${localDay(details.expires_at)}`,
    details.review_after && `review after ${localDay(details.review_after)}`,
    `risk ${risk}`,
    `confidence ${confidence}`,
    agent && `from ${agent}`,
    supersedes && `replaces ${supersedes}`,
    candidate.pinned && "pinned",
  ];
  const similar = candidate.similar.map(
    ({ id, path, snippet, relation }, index) =>
      `  ${bold(String(index + 1))} ${cyan(printable(path))} ${dim(printable(id))} ${(relation === "related" ? dim : yellow)(relations[relation])}\n${paragraph(printable(snippet), 4)}`,
  );
  return [
    `${position ? `${dim(position)} ` : ""}${bold(id)} → ${cyan(printable((target_paths ?? [target_path]).join(", ")))}`,
    blockQuote(title ? `${title}\n\n${content}` : content),
    paragraph(dim(printable(facts.filter(Boolean).join(" · "))), 2),
    ...[
      reason && `Why: ${reason}`,
      impact && `Impact: ${impact}`,
      ...Object.entries(lists).map(([name, list]) => list && `${name}: ${list.join("; ")}`),
    ].flatMap((line) => (line ? paragraph(printable(line), 2) : [])),
    ...similar,
    paragraph(`Advice: ${bold(candidate.recommended_decision)}. ${printable(candidate.recommendation_reason)}`, 2),
  ].join("\n");
}

const decideOne = "ams approve ID [approve|edit|skip|never]";
export const howToDecide = nextStep(`ams review, or ${decideOne}`);

export function renderQueue({ candidates, pending, in_other_projects, unreadable }: OutputOf<"review">): string {
  const notes = [
    pending === 0
      ? "Nothing awaits a decision."
      : `${candidates.length} of ${formatCount(pending, "candidate")}.\n${nextStep(decideOne)}`,
    ...(in_other_projects > 0
      ? [dim(`${formatCount(in_other_projects)} more in other projects; --all-projects shows them.`)]
      : []),
    ...unreadable.map(({ path, reason }) => `${yellow("!")} ${printable(`${path}: ${reason}`)}`),
  ];
  return [...candidates.map((candidate) => renderCandidate(candidate)), notes.join("\n")].join("\n\n");
}

export function renderProposed({
  candidates,
  not_proposed,
}: Pick<OutputOf<"proposeUpdate">, "candidates" | "not_proposed">): string {
  const explanations = {
    never: "it rewords one that was refused with never",
    approved: "it is approved already",
    decided: "it was decided already",
  };
  return [
    ...candidates.map((candidate) => renderCandidate(candidate)),
    ...not_proposed.map(
      ({ content, reason, because_of }) =>
        `${dim(`Not proposed, because ${explanations[reason]} (\`ams reopen ${because_of}\` undoes that):`)}\n${blockQuote(content)}`,
    ),
    ...(candidates.length > 0 ? [howToDecide] : []),
  ].join("\n\n");
}

function renderSession(session: OutputOf<"addSession">): string {
  return [
    success(`${session.duplicate ? "Already recorded as" : "Recorded"} ${cyan(printable(session.path))}`),
    renderProposed(session),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function renderDecision(decision: OutputOf<"approve">): string {
  const { id, path, supersedes, repeated, relayed } = decision;
  const refusal = decision.decision === "skip" ? `Skipped ${id}` : `Silenced ${id} and its rewordings`;
  const replacing = supersedes ? `, replacing ${printable(supersedes)}` : "";
  const outcome = isApproval(decision) ? `Approved ${id} into ${cyan(printable(path ?? ""))}${replacing}` : refusal;
  if (!repeated && !relayed) return success(outcome);
  return success(outcome + dim(` (${repeated ? "already, by " : ""}${printable(describeActor(decision))})`));
}

export function renderReopened({ id, undone }: OutputOf<"reopen">): string {
  return success(`${id} is in the queue${undone ? ` again, and its ${undone} is undone` : ""}`);
}

export const reviewViews = {
  addSession: renderSession,
  proposeUpdate: renderProposed,
  review: renderQueue,
  approve: renderDecision,
  reopen: renderReopened,
} satisfies Partial<Views>;
