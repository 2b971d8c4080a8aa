import { existsSync, statSync } from "node:fs";
import { posix } from "node:path";
import { AmsError } from "../../platform/errors.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import { reservedFolders, sharedFolder, userMemoryFolder } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";

/** A note that may be written. Only `parseNotePath` makes one. */
export interface NotePath {
  /** The path relative to the repository. */
  readonly file: string;
  /** The path as results show it. */
  readonly path: string;
  readonly isShared: boolean;
}

/** Matches a name that some file system in a team could not hold. */
const unportableName = /[<>:"|?*\p{Cc}]|[ .]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^git~\d/iu;

const example = `Give a path such as decisions/auth.md or ${sharedFolder}/style.md.`;
const quote = (path: string) => JSON.stringify(path.slice(0, 200));

export const isSharedPath = (path: string) => path.startsWith(`${sharedFolder}/`);

/** Validates a path that is relative to the user's memory folder, or that starts with `shared/memory/`. */
export function parseNotePath(store: MemoryStore, input: string): NotePath {
  const invalid = (problem: string) => new AmsError("INVALID_INPUT", `${quote(input)} ${problem}.`, example);

  const path = toMemoryRelativePath(store, input);
  const isShared = isSharedPath(path);
  const segments = path.slice(isShared ? sharedFolder.length + 1 : 0).split("/");
  const extension = /\.[a-z]\w{0,4}$/i.exec(path)?.[0];
  const fullName = markdownExtension.test(path) || extension ? path : `${path}.md`;
  const fileOf = (form: string) => (isShared ? form : store.userPath(form));
  // A name that came from a Mac may be decomposed, and on Linux the composed name is another file.
  const displayPath =
    [fullName, fullName.normalize("NFD")].find((form) => existsSync(`${store.root}/${fileOf(form)}`)) ?? fullName;
  const file = fileOf(displayPath);
  const isBadName = (name: string) => name === "" || unportableName.test(name) || Buffer.byteLength(name) > 200;
  if (segments.some(isBadName) || path.length > 500) throw invalid("is not a file name that every system can hold");
  const absolute = store.absolutePath(file);
  if (!markdownExtension.test(displayPath)) throw invalid("is not a Markdown file");
  const folders = segments.slice(0, -1).map((name) => name.toLowerCase());
  if (reservedFolders.has(folders[0] ?? "") || folders.includes("node_modules"))
    throw invalid("is in a folder that is not for notes");
  if (isShared && store.scope.policy.file?.shared?.enabled === false)
    throw invalid("is shared, and repo.json turns shared memory off");
  if (statSync(absolute, { throwIfNoEntry: false })?.isFile() === false) throw invalid("is a folder");
  return { file, path: displayPath, isShared };
}

/** Lists the files that a path to read may mean: in the user's folder first, then in the repository. */
export function resolveReadPaths(store: MemoryStore, input: string): Omit<NotePath, "isShared">[] {
  const relativePath = toMemoryRelativePath(store, input);
  const path = markdownExtension.test(relativePath) ? relativePath : `${relativePath}.md`;
  return [store.userPath(path), path].filter((file) => store.absolutePath(file)).map((file) => ({ file, path }));
}

/** Strips the prefixes that mean "in my memory folder": `./`, `.memory/` and the folder's own path. */
function toMemoryRelativePath({ scope }: MemoryStore, input: string): string {
  const withSlashes = input.normalize("NFC").replaceAll("\\", "/");
  const normal = posix.normalize(withSlashes.replace(/^(\.\/)*\.memory\//, ""));
  const userPrefix = `${userMemoryFolder(scope.user)}/`;
  const path = normal.startsWith(userPrefix) ? normal.slice(userPrefix.length) : normal;
  // Refuses a path from the root, the home folder or a drive, through `..` or a hidden folder, or in another user's
  // folder.
  if (!/^(~?\/|[a-z]:)|(^|\/)\.|^users\/[^/]+\/memory\//i.test(path)) return path;
  throw new AmsError("PATH_OUTSIDE_MEMORY", `${quote(input)} is not inside the memory folder.`, example);
}
