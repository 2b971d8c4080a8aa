import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, printable } from "../format.ts";
import { bold, caution, dim, done, next, shortPath, yellow } from "./style.ts";

export function renderSync(sync: OutputOf<"sync">): string {
  const { repository, state, remote, ahead, behind, uncommitted, last, plan, committed, pulled = 0 } = sync;
  const counts = `${formatCount(ahead, "commit")} to push, ${formatCount(behind)} to pull, ${formatCount(uncommitted, "file")} to commit`;
  const standing = {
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
  const did = [
    committed && `committed ${formatCount(committed, "file")}`,
    pulled > 0 && `${sync.merged ? "merged" : "pulled"} ${formatCount(pulled, "file")}`,
    sync.pushed && "pushed",
  ];
  const headline = `${bold(repository)} ${standing}${remote ? dim(` (${shortPath(remote)})`) : ""}`;
  return [
    committed === undefined ? headline : done(headline),
    did.some(Boolean) && dim(`  ${did.filter(Boolean).join(", ")}`),
    plan && `  Would ${plan.join(", ").replaceAll("_", " ") || "do nothing"}.`,
    sync.throttled && dim("  No sync is due yet; --force runs one anyway."),
    last?.error &&
      (state === "conflict" || state === "failed") &&
      `${caution(last.error.message)}\n  ${dim("→")} ${printable(last.error.fix)}`,
    ...sync.held.map(({ path, reason }) => caution(`${path} ${reason}, so it is not committed.`)),
    ...(sync.overruled ?? []).map(({ id, stands, overruled, content }) =>
      caution(
        `Two machines decided ${id}. The earlier ${stands} stands, and the later ${overruled} was overruled.${content ? ` Your text was: ${content}` : ""}`,
      ),
    ),
    ...(sync.notices ?? []).map((notice) => caution(notice)),
    ...(sync.sends ?? []).map((sentence) => `  ${sentence}`),
    sync.records === "private" && !sync.notices && !sync.sends && dim("  Your Records stay on this machine."),
    ...(sync.attached ?? []).map(({ repository, pulled, error }) =>
      error ? caution(`${repository}: ${error}`) : dim(`  pulled ${formatCount(pulled, "file")} of ${repository}`),
    ),
    state === "no_remote" && !plan && next("ams sync --remote URL, or ams sync --github"),
  ]
    .filter(Boolean)
    .join("\n");
}
