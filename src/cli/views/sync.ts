import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, printable, printableLines } from "../output/format.ts";
import { listPaths } from "../output/lists.ts";
import { bold, dim, nextStep, previewNotice, shortPath, success, warningParagraph, yellow } from "../output/style.ts";
import type { Views } from "./view.ts";

export function renderSync(sync: OutputOf<"sync">): string {
  const { repository, state, remote, ahead, behind, uncommitted, last, plan, committed, pulled = 0 } = sync;
  const counts = `${formatCount(ahead, "commit")} to push, ${formatCount(behind)} to pull, ${formatCount(uncommitted, "file")} to commit`;
  const stateLabel = {
    synced: "is in sync",
    held: "is in sync, but for what is held back",
    ahead: `has ${counts}`,
    behind: `has ${counts}`,
    diverged: `has ${counts}`,
    conflict: yellow("has a conflict"),
    failed: yellow("failed to sync"),
    no_remote: "has no remote",
    not_tracked: "is not kept in git by AMS",
  }[state];
  const steps = [
    committed && `committed ${formatCount(committed, "file")}`,
    pulled > 0 && `${sync.merged ? "merged" : "pulled"} ${formatCount(pulled, "file")}`,
    sync.pushed && "pushed",
  ];
  const headline = `${bold(repository)} ${stateLabel}${remote ? dim(` (${shortPath(remote)})`) : ""}`;
  return [
    committed === undefined ? headline : success(headline),
    steps.some(Boolean) && dim(`  ${steps.filter(Boolean).join(", ")}`),
    plan && `  Would ${plan.join(", ").replaceAll("_", " ") || "do nothing"}.`,
    sync.throttled && dim("  No sync is due yet; --force runs one anyway."),
    last?.error &&
      (state === "conflict" || state === "failed") &&
      `${warningParagraph(last.error.message)}\n  ${dim("→")} ${printable(last.error.fix)}`,
    ...sync.held.map(({ path, reason }) => warningParagraph(`${path} ${reason}, so it is not committed.`)),
    ...(sync.overruled ?? []).map(({ id, stands, overruled, content }) =>
      warningParagraph(
        `Two machines decided ${id}. The earlier ${stands} stands, and the later ${overruled} was overruled.${content ? ` Your text was: ${content}` : ""}`,
      ),
    ),
    ...(sync.notices ?? []).map((notice) => warningParagraph(notice)),
    ...(sync.sends ?? []).map((sentence) => `  ${sentence}`),
    sync.records === "private" && !sync.notices && !sync.sends && dim("  Your Records stay on this machine."),
    ...(sync.attached ?? []).map(({ repository, pulled, error }) =>
      error
        ? warningParagraph(`${repository}: ${error}`)
        : dim(`  pulled ${formatCount(pulled, "file")} of ${repository}`),
    ),
    state === "no_remote" && !plan && nextStep("ams sync --remote URL, or ams sync --github"),
  ]
    .filter(Boolean)
    .join("\n");
}

function renderBackup({ path, files, bytes }: OutputOf<"backup">): string {
  return success(
    `Saved ${formatCount(files, "file")} in ${shortPath(path)} ${dim(`(${formatCount(Math.ceil(bytes / 1000))} kB)`)}`,
  );
}

function renderRestoration({
  backup,
  applied,
  added,
  replaced,
  removed,
  kept,
  unchanged,
  saved,
}: OutputOf<"backupRestore">): string {
  const source = `the back-up of ${bold(printable(backup.repository))} from ${printable(backup.created)}`;
  return [
    applied ? success(`Restored ${source}`) : `Would restore ${source}`,
    ...listPaths("add    ", added),
    ...listPaths("replace", replaced),
    ...listPaths("remove ", removed),
    dim(
      `  ${formatCount(unchanged)} unchanged${kept > 0 ? `; ${formatCount(kept, "newer file")} kept, which --exact would remove` : ""}`,
    ),
    ...(saved ? [`  What it replaced is in ${shortPath(saved)}`] : []),
    ...(applied ? [] : [previewNotice]),
  ].join("\n");
}

function renderExport({ path, count, markdown, ...rest }: OutputOf<"exportMemory">): string {
  if (path) return success(`Exported ${formatCount(count, "item")} to ${shortPath(path)}`);
  return printableLines((markdown ?? JSON.stringify({ count, ...rest }, null, 2)).trimEnd());
}

export const syncViews = {
  sync: renderSync,
  backup: renderBackup,
  backupRestore: renderRestoration,
  exportMemory: renderExport,
} satisfies Partial<Views>;
