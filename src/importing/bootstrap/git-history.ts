import { groupBy } from "../../platform/collections.ts";
import { fingerprint } from "../../platform/hash.ts";
import { makeSnippet, toOneLine } from "../../text/analysis/snippet.ts";
import type { Claim } from "../documents/findings.ts";
import type { Commit } from "../documents/git-log.ts";
import type { Summary } from "../documents/summary-store.ts";
import { isProse } from "../facts/sentences.ts";
import { extractStatements } from "../facts/statements.ts";

/** No document has this path, since it does not end as Markdown's do. */
export const gitLogPath = "git log";

const isBookkeeping =
  /^(?:[\w-]+-by|change-id|refs?|fixes|closes|see):? \S|^this reverts commit|^\(cherry picked|generated with/i;

/** Its first paragraph that is not a trailer. */
function reasonOf({ body }: Commit, length: number): string {
  const lines = body.split("\n").filter((line) => !isBookkeeping.test(line.replace(/^\W+(?=generated)/i, "")));
  const [first = ""] = lines
    .join("\n")
    .trim()
    .split(/\n\s*\n/, 1);
  return makeSnippet(first, new Map(), length);
}

/** A line a commit, under its month. */
export function recordOf(commits: readonly Commit[]): Summary | undefined {
  const [newest] = commits;
  if (!newest) return undefined;
  const lineOf = (commit: Commit) =>
    [
      `- ${commit.date.slice(0, 10)} \`${commit.id.slice(0, 8)}\` ${makeSnippet(commit.subject, new Map(), 200)}`,
      reasonOf(commit, 240),
    ]
      .filter(Boolean)
      .join(" — ");
  const months = Array.from(
    groupBy(commits, ({ date }) => date.slice(0, 7)),
    ([month, inside]) => `## ${month}\n\n${inside.map(lineOf).join("\n")}`,
  );
  const body = ["# Git history", ...months].join("\n\n");
  return { path: gitLogPath, hash: fingerprint(body).slice(0, 10), date: newest.date, body };
}

const subjectForms = [
  [
    /^(?:feat|fix|docs|chore|refactor|test|build|ci|perf|style|revert)(?:\([^)]+\))?!?: /,
    "follow Conventional Commits: `type(scope): summary`",
  ],
  [/^\[?[A-Z][A-Z\d]+-\d+\b/, "start with the key of their ticket"],
  [/^(?::\w+:|\p{Extended_Pictographic})/u, "start with an emoji for the kind of change"],
  [/^[\w./-]+: \S/, "start with the part that they change: `area: summary`"],
] as const;
const [minCommits, minShare] = [10, 0.8];

/** The form that nearly all the latest subjects have. */
export function conventionOf(commits: readonly Commit[]): Claim[] {
  const subjects = commits
    .slice(0, 100)
    .map(({ subject }) => subject)
    .filter((subject) => !subject.startsWith('Revert "'));
  const [, habit] =
    subjectForms.find(([form]) => subjects.filter((one) => form.test(one)).length >= minShare * subjects.length) ?? [];
  return habit && subjects.length >= minCommits
    ? [{ kind: "rule", quote: `Commit subjects ${habit}.`, weight: 0.95 }]
    : [];
}

const changesCourse =
  /^(?:\w+(?:\([^)]+\))?!?: )?(?:(?:switch|migrate|move)(?:ed|d)? (?:\S+ ){0,3}from \S.* to \S|replaced? \S+ with \S+$|(?:改用|迁移到|切换到))/i;

/** A revert or a change of course counts only with its reason. */
export function lessonsOf(commit: Commit): Claim[] {
  const reason = reasonOf(commit, 280);
  const hasReason = reason.length >= 20 && isProse(reason) && !/^[-*] /.test(reason);
  const [, reverted] = /^revert(?::| ) ?"?(?!Revert)(.+?)"?(?: \(#\d+\))?$/i.exec(commit.subject) ?? [];
  if (reverted && hasReason && !reverted.includes('Revert "'))
    return [{ kind: "pitfall", quote: `"${reverted}" was reverted. ${reason}`, weight: 0.6 }];
  if (hasReason && changesCourse.test(commit.subject))
    return [{ kind: "decision", title: commit.subject, quote: reason, weight: 0.55 }];
  return extractStatements(
    commit.body
      .split(/\n\s*\n/)
      .map(toOneLine)
      .join("\n"),
  )
    .filter(({ kind, quote }) => kind === "decision" || /^(?:from now on|going forward|以后|今后)/i.test(quote))
    .map((statement) => ({ ...statement, weight: 0.55 }));
}
