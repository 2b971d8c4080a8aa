import { type IndexFile, openIndex } from "../indexing/index-file.ts";
import { refreshIndex } from "../indexing/refresh.ts";
import { requireRepository } from "../ledger/repository.ts";
import type { Memory } from "../retrieval/memory.ts";
import type { Notice } from "../retrieval/notices.ts";
import type { Context } from "./operation.ts";

const busy: Notice = {
  code: "index_busy",
  message: "Another process is still indexing, so the newest changes may be missing.",
  fix: "Search again when it has finished.",
};

export async function withIndex<T>({ scope, monitor }: Context, work: (index: IndexFile) => Promise<T>): Promise<T> {
  await requireRepository(scope, monitor);
  const index = openIndex(scope);
  try {
    return await work(index);
  } finally {
    index.close();
  }
}

/** Reads from an index that has caught up with the files, rebuilding it first if it turns out damaged. */
export function withMemory<T>(context: Context, read: (memory: Memory) => T | Promise<T>): Promise<T> {
  const { scope, settings, monitor } = context;
  return withIndex(context, (index) =>
    index.recovering(async () => {
      if (index.replacedBecause) monitor.say?.(`The index was ${index.replacedBecause}, so it is being rebuilt.`);
      const isFresh = await refreshIndex(index, context, monitor);
      return read({ db: index.db, scope, settings, notices: isFresh ? [] : [busy] });
    }),
  );
}
