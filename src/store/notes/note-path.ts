import { existsSync, statSync } from "node:fs";
import { posix } from "node:path";
import { AmsError } from "../../platform/errors.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import { reservedFolders, sharedFolder, userMemoryFolder } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";

/** A note that may be written. Only `parseNotePath` makes one. */
export interface NotePath {
  /** In the repository. */
  readonly file: string;
  /** As results show it. */
  readonly path: string;
  readonly isShared: boolean;
}

/** What some file system in a team cannot hold. */
const unportableName = /[<>:"|?*\p{Cc}]|[ .]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^git~\d/iu;

const example = `Give a path such as decisions/auth.md or ${sharedFolder}/style.md.`;
const quote = (path: string) => JSON.stringify(path.slice(0, 200));

export const isSharedPath = (path: string) => path.startsWith(`${sharedFolder}/`);

/** Takes a path from the user's memory folder, or one that starts with `shared/memory/`. */
export function parseNotePath(store: MemoryStore, input: string): NotePath {
  const invalid = (problem: string) => new AmsError("INVALID_INPUT", `${quote(input)} ${problem}.`, example);

  const path = toMemoryRelativePath(store, input);
  const isShared = isSharedPath(path);
  const segments = path.slice(isShared ? sharedFolder.length + 1 : 0).split("/");
  const extension = /\.[a-z]\w{0,4}$/i.exec(path)?.[0];
  const fullName = markdownExtension.test(path) || extension ? path : `${path}.md`;
  const fileOf = (form: string) => (isShared ? form : store.userPath(form));
  // A name that came from a Mac may be decomposed, and on Linux the composed name is another file.
  const shown =
    [fullName, fullName.normalize("NFD")].find((form) => existsSync(`${store.root}/${fileOf(form)}`)) ?? fullName;
  const file = fileOf(shown);
  if (
    segments.some((name) => name === "" || unportableName.test(name) || Buffer.byteLength(name) > 200) ||
    path.length > 500
  )
    throw invalid("is not a file name that every system can hold");
  const absolute = store.absolutePath(file);
  if (!markdownExtension.test(shown)) throw invalid("is not a Markdown file");
  const folders = segments.slice(0, -1).map((name) => name.toLowerCase());
  if (reservedFolders.has(folders[0] ?? "") || folders.includes("node_modules"))
    throw invalid("is in a folder that is not for notes");
  if (isShared && store.scope.policy.file?.shared?.enabled === false)
    throw invalid("is shared, and repo.json turns shared memory off");
  if (statSync(absolute, { throwIfNoEntry: false })?.isFile() === false) throw invalid("is a folder");
  return { file, path: shown, isShared };
}

/** What a path to read may mean: in the user's folder first, then in the repository. */
export function resolveReadPaths(store: MemoryStore, input: string): Omit<NotePath, "isShared">[] {
  const inside = toMemoryRelativePath(store, input);
  const path = markdownExtension.test(inside) ? inside : `${inside}.md`;
  return [store.userPath(path), path].filter((file) => store.absolutePath(file)).map((file) => ({ file, path }));
}

/** Without the ways of saying "in my memory folder": `./`, `.memory/` and the folder's own path. */
function toMemoryRelativePath({ scope }: MemoryStore, input: string): string {
  const normal = posix.normalize(
    input
      .normalize("NFC")
      .replaceAll("\\", "/")
      .replace(/^(\.\/)*\.memory\//, ""),
  );
  const own = `${userMemoryFolder(scope.user)}/`;
  const path = normal.startsWith(own) ? normal.slice(own.length) : normal;
  // From the root, the home folder or a drive; through `..` or a hidden folder; or another user's.
  if (!/^(~?\/|[a-z]:)|(^|\/)\.|^users\/[^/]+\/memory\//i.test(path)) return path;
  throw new AmsError("PATH_OUTSIDE_MEMORY", `${quote(input)} is not inside the memory folder.`, example);
}
