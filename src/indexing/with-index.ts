import { existsSync } from "node:fs";
import type { Context } from "../operations/operation.ts";
import { tiers } from "../store/layout.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { type IndexFile, openIndex } from "./index-file.ts";
import { refreshIndex } from "./refresh.ts";

export async function withIndex<T>(
  { scope, settings, monitor, indexes }: Context,
  work: (index: IndexFile) => Promise<T>,
): Promise<T> {
  if (!existsSync(scope.repository.root)) {
    const { requireRepository } = await import("../store/repository.ts");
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

/** After a pull or a restore, which unlike a person's edit may touch History too. */
export function catchUpWithEveryFile(context: Context): Promise<unknown> {
  return withIndex(context, (index) =>
    index.recovering(() => refreshIndex(index, context, context.monitor, { tiers })),
  );
}
