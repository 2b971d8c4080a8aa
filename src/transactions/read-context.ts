import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { readMeta } from "../indexing/db/index-file.ts";
import { withIndex } from "../indexing/open-indexes.ts";
import { refreshIndex } from "../indexing/refresh.ts";
import type { Context } from "../operations/operation.ts";
import type { Database } from "../platform/sqlite/connection.ts";
import { userMemoryFolder } from "../store/layout.ts";

export const noticeCodes = [
  "model_unavailable",
  "model_off",
  "query_unreadable",
  "vectors_pending",
  "index_busy",
  "not_reranked",
  "weak_match",
  "read_only",
  "procedure_omitted",
] as const;

/** Tells the caller that an answer is degraded, and how to fix that. */
export interface Notice {
  code: (typeof noticeCodes)[number];
  message: string;
  fix: string;
}

/** An index that is open for reading, with the scope and settings of the caller. */
export interface ReadContext {
  readonly db: Database;
  readonly scope: Scope;
  readonly settings: Settings;
  /** Problems in bringing the index up to date. */
  readonly notices: readonly Notice[];
}

export function notesFolderOf({ scope }: ReadContext): string {
  return join(scope.repository.root, userMemoryFolder(scope.user));
}

const indexBusyNotice: Notice = {
  code: "index_busy",
  message: "Another process is still indexing, so the newest changes may be missing.",
  fix: "Search again when it has finished.",
};

/** Brings the index up to date with the files, and runs `read` on it. A damaged index is rebuilt first. */
export function withReadContext<T>(context: Context, read: (readContext: ReadContext) => T | Promise<T>): Promise<T> {
  const { scope, settings, monitor, indexState } = context;
  return withIndex(context, (index) =>
    index.withRecovery(async () => {
      if (index.replacedBecause) monitor.say?.(`The index was ${index.replacedBecause}, so it is being rebuilt.`);
      const isWatched = indexState === "current" && readMeta(index.db, "complete");
      const isCurrent = indexState !== "busy" && (isWatched || (await refreshIndex(index, context, monitor)));
      const notices = isCurrent ? [] : [indexBusyNotice];
      const { refusal } = scope.policy;
      if (refusal) notices.push({ code: "read_only", message: refusal.message, fix: refusal.fix });
      return read({ db: index.db, scope, settings, notices });
    }),
  );
}
