import { existsSync } from "node:fs";
import { type IndexFile, openIndex, readMeta } from "../indexing/index-file.ts";
import { refreshIndex } from "../indexing/refresh.ts";
import { tiers } from "../ledger/layout.ts";
import { MemoryStore } from "../ledger/ledger.ts";
import type { ReadContext } from "../retrieval/memory.ts";
import type { Notice } from "../retrieval/notices.ts";
import type { Context } from "./operation.ts";

const busy: Notice = {
  code: "index_busy",
  message: "Another process is still indexing, so the newest changes may be missing.",
  fix: "Search again when it has finished.",
};

export async function withIndex<T>(
  { scope, settings, monitor, indexes }: Context,
  work: (index: IndexFile) => Promise<T>,
): Promise<T> {
  if (!existsSync(scope.repository.root)) {
    const { requireRepository } = await import("../ledger/repository.ts");
    await requireRepository(new MemoryStore(scope, settings.home), monitor);
  }
  if (indexes) return indexes.use(scope, work);
  const index = openIndex(scope);
  try {
    return await work(index);
  } finally {
    index.close();
  }
}

/** Reads from an index that has caught up with the files, rebuilding it first if it turns out damaged. */
export function withReadContext<T>(context: Context, read: (readContext: ReadContext) => T | Promise<T>): Promise<T> {
  const { scope, settings, monitor, upkeep } = context;
  return withIndex(context, (index) =>
    index.recovering(async () => {
      if (index.replacedBecause) monitor.say?.(`The index was ${index.replacedBecause}, so it is being rebuilt.`);
      const isKept = upkeep === "current" && readMeta(index.db, "complete");
      const isCurrent = upkeep !== "busy" && (isKept || (await refreshIndex(index, context, monitor)));
      const notices = isCurrent ? [] : [busy];
      const { refusal } = scope.policy;
      if (refusal) notices.push({ code: "read_only", message: refusal.message, fix: refusal.fix });
      return read({ db: index.db, scope, settings, notices });
    }),
  );
}

/** After a pull or a restore, which unlike a person's edit may touch History too. */
export function catchUpWithEveryFile(context: Context): Promise<unknown> {
  return withIndex(context, (index) =>
    index.recovering(() => refreshIndex(index, context, context.monitor, { tiers })),
  );
}
