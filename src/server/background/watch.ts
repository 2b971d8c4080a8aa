import type { Stats } from "node:fs";
import { relative, sep } from "node:path";
import { watch } from "chokidar";
import { repoFileName } from "../../config/repo-file.ts";
import type { MemoryPlace } from "../../config/scope.ts";
import { realPath } from "../../platform/paths.ts";
import { attachedPrefix } from "../../store/layout.ts";
import { markdownExtension } from "../../text/links.ts";

export interface Listener {
  /** A file or a folder, named as the index names it. */
  changed(path: string): void;
  /** From now on no change is missed. */
  ready(): void;
  failed(error: unknown): void;
}

/** History is its importer's to announce, and usage grows with every read. */
const unwatched = /(^|\/)(\.|node_modules(\/|$))|^(users\/[^/]+|shared)\/memory\/(history|usage)(\/|$)/;
const record = /^(projects|users\/[^/]+\/memory\/proposals)\/.*\.json$/;

function isIgnored(path: string, user: string, stats?: Stats): boolean {
  const [top, owner = user] = path.split("/");
  if (unwatched.test(path) || (top === "users" && owner !== user)) return true;
  return stats?.isFile() === true && !markdownExtension.test(path) && !record.test(path) && path !== repoFileName;
}

/** Watches a memory and what is attached to it. Returns the way to stop. */
export function watchMemory({ repository, attached, user }: MemoryPlace, listener: Listener): () => Promise<unknown> {
  const folders = [
    { ...repository, prefix: "" },
    ...attached.map((one) => ({ ...one, prefix: attachedPrefix(one.name) })),
  ];
  let scanning = folders.length;
  const watchers = folders.map(({ root, prefix }) => {
    const folder = realPath(root);
    const inside = (path: string) => relative(folder, path).replaceAll(sep, "/");
    return watch(folder, {
      ignored: (path, stats) => isIgnored(inside(path), user, stats),
      ignoreInitial: true,
      followSymlinks: false,
      ignorePermissionErrors: true,
      atomic: false,
    })
      .on("all", (_event, path) => listener.changed(inside(path) && prefix + inside(path)))
      .on("ready", () => --scanning === 0 && listener.ready())
      .on("error", listener.failed);
  });
  return () => Promise.all(watchers.map((watcher) => watcher.close()));
}
