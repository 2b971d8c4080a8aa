import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import type { Monitor } from "../platform/progress.ts";
import { withLock } from "../platform/sqlite/lock.ts";
import { tiers } from "../store/layout.ts";
import { type IndexFile, openIndexIn } from "./db/index-file.ts";
import { reuseVectors } from "./refresh.ts";
import { indexText } from "./text/index-text.ts";

/**
 * Builds a new index beside the current one, which answers searches until the new one has its text and cached vectors.
 */
export function rebuildIndex(
  index: IndexFile,
  { scope, settings }: { scope: Scope; settings: Settings },
  threads: number,
  monitor: Monitor,
): Promise<{ added: number; reused: number }> {
  const draftFolder = join(index.folder, ".next");
  const removeDraft = () => rmSync(draftFolder, { recursive: true, force: true });
  const onWait = () => monitor.say?.("Waiting for another process that is rebuilding this index.");
  return withLock(join(index.folder, "pass-rebuild.lock"), { signal: monitor.signal, onWait }, async () => {
    removeDraft();
    const draft = openIndexIn(draftFolder);
    try {
      const { added } = await indexText(draft, scope, { tiers, threads }, monitor);
      const reused = reuseVectors(draft.db, settings);
      // Notes that were saved during the rebuild are in the old index, and a search must not lose them.
      const catchUp = await indexText(draft, scope, { tiers, threads, mayInline: true }, monitor);
      index.replaceWith(draft);
      return { added: added + catchUp.added, reused };
    } finally {
      draft.close();
      removeDraft();
    }
  });
}
