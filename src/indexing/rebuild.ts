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

/** Builds an index beside the one in use, which answers searches until the new one has its terms and cached vectors. */
export function rebuildIndex(
  index: IndexFile,
  { scope, settings }: { scope: Scope; settings: Settings },
  threads: number,
  monitor: Monitor,
): Promise<{ added: number; reused: number }> {
  const folder = join(index.folder, ".next");
  const clear = () => rmSync(folder, { recursive: true, force: true });
  const onWait = () => monitor.say?.("Waiting for another process that is rebuilding this index.");
  return withLock(join(index.folder, "pass-rebuild.lock"), { signal: monitor.signal, onWait }, async () => {
    clear();
    const draft = openIndexIn(folder);
    try {
      const { added } = await indexText(draft, scope, { tiers, threads }, monitor);
      const reused = reuseVectors(draft.db, settings);
      // The old index has what was saved meanwhile, and a search must not lose it.
      const meanwhile = await indexText(draft, scope, { tiers, threads, mayInline: true }, monitor);
      index.replaceWith(draft);
      return { added: added + meanwhile.added, reused };
    } finally {
      draft.close();
      clear();
    }
  });
}
