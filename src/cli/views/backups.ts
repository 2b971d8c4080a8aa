import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, printable, printableLines } from "../format.ts";
import { listPaths } from "./lists.ts";
import { bold, dim, done, preview, shortPath } from "./style.ts";

export function renderBackup({ path, files, bytes }: OutputOf<"backup">): string {
  return done(
    `Saved ${formatCount(files, "file")} in ${shortPath(path)} ${dim(`(${formatCount(Math.ceil(bytes / 1000))} kB)`)}`,
  );
}

export function renderRestoration({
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
    applied ? done(`Restored ${source}`) : `Would restore ${source}`,
    ...listPaths("add    ", added),
    ...listPaths("replace", replaced),
    ...listPaths("remove ", removed),
    dim(
      `  ${formatCount(unchanged)} unchanged${kept > 0 ? `; ${formatCount(kept, "newer file")} kept, which --exact would remove` : ""}`,
    ),
    ...(saved ? [`  What it replaced is in ${shortPath(saved)}`] : []),
    ...(applied ? [] : [preview]),
  ].join("\n");
}

export function renderExport({ path, count, markdown, ...rest }: OutputOf<"exportMemory">): string {
  if (path) return done(`Exported ${formatCount(count, "item")} to ${shortPath(path)}`);
  return printableLines((markdown ?? JSON.stringify({ count, ...rest }, null, 2)).trimEnd());
}
