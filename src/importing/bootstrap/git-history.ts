import { groupBy } from "../../platform/collections.ts";
import { fingerprint } from "../../platform/hash.ts";
import { makeSnippet, toOneLine } from "../../text/analysis/snippet.ts";
import type { LoggedCommit } from "../documents/git-log.ts";
import type { DocumentSummary } from "../documents/summary-store.ts";
import type { WeightedFact } from "../facts/fact.ts";
import { isProse } from "../facts/sentences.ts";
import { extractLastingStatements } from "../facts/statements.ts";

/** The path under which the git log is summarised. No document can have it, since it has no Markdown extension. */
export const gitLogPath = "git log";

const trailerLine =
  /^(?:[\w-]+-by|change-id|refs?|fixes|closes|see):? \S|^this reverts commit|^\(cherry picked|generated with/i;

/** Returns the first paragraph of the commit's body that is not a trailer. */
function extractReason({ body }: LoggedCommit, maxLength: number): string {
  const lines = body.split("\n").filter((line) => !trailerLine.test(line.replace(/^\W+(?=generated)/i, "")));
  const [first = ""] = lines
    .join("\n")
    .trim()
    .split(/\n\s*\n/, 1);
  return makeSnippet(first, new Map(), maxLength);
}

/** Renders one line for each commit, under a heading for its month. */
export function summarizeGitLog(commits: readonly LoggedCommit[]): DocumentSummary | undefined {
  const [newest] = commits;
  if (!newest) return undefined;
  const toLine = (commit: LoggedCommit) =>
    [
      `- ${commit.date.slice(0, 10)} \`${commit.id.slice(0, 8)}\` ${makeSnippet(commit.subject, new Map(), 200)}`,
      extractReason(commit, 240),
    ]
      .filter(Boolean)
      .join(" — ");
  const months = Array.from(
    groupBy(commits, ({ date }) => date.slice(0, 7)),
    ([month, monthCommits]) => `## ${month}\n\n${monthCommits.map(toLine).join("\n")}`,
  );
  const body = ["# Git history", ...months].join("\n\n");
  return { path: gitLogPath, hash: fingerprint(body).slice(0, 10), date: newest.date, body };
}

const subjectConventions = [
  [
    /^(?:feat|fix|docs|chore|refactor|test|build|ci|perf|style|revert)(?:\([^)]+\))?!?: /,
    "follow Conventional Commits: `type(scope): summary`",
  ],
  [/^\[?[A-Z][A-Z\d]+-\d+\b/, "start with the key of their ticket"],
  [/^(?::\w+:|\p{Extended_Pictographic})/u, "start with an emoji for the kind of change"],
  [/^[\w./-]+: \S/, "start with the part that they change: `area: summary`"],
] as const;
const minSubjects = 10;
const maxSubjects = 100;
const minConventionShare = 0.8;

/** Returns the convention that nearly all the latest commit subjects follow, if there is one. */
export function extractCommitConvention(commits: readonly LoggedCommit[]): WeightedFact[] {
  const subjects = commits
    .slice(0, maxSubjects)
    .map(({ subject }) => subject)
    .filter((subject) => !subject.startsWith('Revert "'));
  if (subjects.length < minSubjects) return [];
  const isFollowed = (pattern: RegExp) =>
    subjects.filter((subject) => pattern.test(subject)).length >= minConventionShare * subjects.length;
  const convention = subjectConventions.find(([pattern]) => isFollowed(pattern))?.[1];
  return convention ? [{ kind: "rule", quote: `Commit subjects ${convention}.`, weight: 0.95 }] : [];
}

const changeOfCourse =
  /^(?:\w+(?:\([^)]+\))?!?: )?(?:(?:switch|migrate|move)(?:ed|d)? (?:\S+ ){0,3}from \S.* to \S|replaced? \S+ with \S+$|(?:改用|迁移到|切换到))/i;

/** Finds reverts, changes of course and stated decisions. The first two count only if the commit gives a reason. */
export function extractCommitLessons(commit: LoggedCommit): WeightedFact[] {
  const reason = extractReason(commit, 280);
  const hasReason = reason.length >= 20 && isProse(reason) && !/^[-*] /.test(reason);
  const [, reverted] = /^revert(?::| ) ?"?(?!Revert)(.+?)"?(?: \(#\d+\))?$/i.exec(commit.subject) ?? [];
  if (reverted && hasReason && !reverted.includes('Revert "'))
    return [{ kind: "pitfall", quote: `"${reverted}" was reverted. ${reason}`, weight: 0.6 }];
  if (hasReason && changeOfCourse.test(commit.subject))
    return [{ kind: "decision", title: commit.subject, quote: reason, weight: 0.55 }];
  const paragraphs = commit.body.split(/\n\s*\n/).map(toOneLine);
  return extractLastingStatements(paragraphs.join("\n"))
    .filter(({ kind, quote }) => kind === "decision" || /^(?:from now on|going forward|以后|今后)/i.test(quote))
    .map((statement) => ({ ...statement, weight: 0.55 }));
}
