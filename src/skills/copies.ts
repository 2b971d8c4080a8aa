import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { flushFiles } from "../platform/durable.ts";
import { messageOf } from "../platform/errors.ts";
import { hashOf, isLitter, type SkillFile, type SkillFiles, sizeGuard } from "./files.ts";

/** What is in one of a skill's folders now. */
export interface Copy {
  readonly folder: string;
  /** Null if nothing is there. */
  readonly hash: string | null;
  readonly files?: SkillFiles;
  /** Why it has a hash but no files. */
  readonly problem?: string;
  /** It holds something that a back-up would not, such as a git repository. */
  readonly hasMore?: boolean;
}

export const isOccupied = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** The folder may itself be a link, as other installers make them. No link inside it is followed. */
export function readCopy(folder: string): Copy {
  if (!existsSync(folder)) return { folder, hash: null };
  const files = new Map<string, SkillFile>();
  const admit = sizeGuard(basename(folder));
  let hasMore = false;

  function list(prefix: string): void {
    for (const name of readdirSync(join(folder, prefix)).filter((name) => !isLitter(name))) {
      const [path, absolute] = [prefix + name, join(folder, prefix, name)];
      const stats = lstatSync(absolute);
      if (name === ".git" || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) hasMore = true;
      else if (stats.isDirectory()) list(`${path}/`);
      else {
        admit(stats.size);
        if (stats.isSymbolicLink()) files.set(path, { kind: "link", bytes: readlinkSync(absolute, "buffer") });
        else files.set(path, { kind: stats.mode & 0o100 ? "executable" : "plain", bytes: readFileSync(absolute) });
      }
    }
  }

  try {
    list("");
    return { folder, hash: hashOf(files), files, hasMore };
  } catch (error) {
    return { folder, hash: "unreadable", problem: messageOf(error), hasMore: true };
  }
}

/** Into a folder that is not there yet. Links come last, so that nothing is written through one. */
export async function writeCopy(folder: string, files: SkillFiles): Promise<void> {
  const pathsOf = (areLinks: boolean) => [...files].filter(([, { kind }]) => (kind === "link") === areLinks);
  mkdirSync(folder, { recursive: true });
  for (const [path, { kind, bytes }] of [...pathsOf(false), ...pathsOf(true)]) {
    const absolute = join(folder, path);
    mkdirSync(dirname(absolute), { recursive: true });
    if (kind === "link") symlinkSync(bytes, absolute);
    else writeFileSync(absolute, bytes, { flag: "wx", mode: kind === "executable" ? 0o755 : 0o644 });
  }
  await flushFiles(
    folder,
    pathsOf(false).map(([path]) => path),
  );
}
