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
import { namePattern, nameRule } from "../config/names.ts";
import { compareText } from "../platform/collections.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { flushFiles } from "../platform/fs/durable.ts";
import { sha256 } from "../platform/hash.ts";

export interface SkillFile {
  /** A link's bytes are its target. */
  readonly kind: "plain" | "executable" | "link";
  readonly bytes: Buffer;
}

/** A whole skill, by paths with `/` that are relative to its folder. */
export type SkillFiles = ReadonlyMap<string, SkillFile>;

export const mainFile = "SKILL.md";

const maxFiles = 2000;
const maxMegabytes = 20;

/** What a file browser or Python leaves in a folder. It is no part of a skill, and no edit. */
export const isIgnoredFile = (name: string) => /^(\.DS_Store|Thumbs\.db|__pycache__)$/.test(name);

/** Of names and bytes. The executable bit is left out, so that it is the same on Windows. */
export function hashSkillFiles(files: SkillFiles): string {
  const entries = [...files].map(([path, { kind, bytes }]) => [path.normalize("NFC"), kind === "link", sha256(bytes)]);
  return sha256(JSON.stringify(entries.sort(([a], [b]) => compareText(String(a), String(b)))));
}

export const shortHash = (hash: string) => hash.slice(0, 12);

/** Call it with each file's size before reading that file. */
export function createSizeGuard(skill: string): (bytes: number) => void {
  let [files, total] = [0, 0];
  return (bytes) => {
    total += bytes;
    if (++files <= maxFiles && total <= maxMegabytes * 2 ** 20) return;
    const message = `The skill ${skill} is over the limit of ${maxFiles} files and ${maxMegabytes} MB.`;
    throw new AmsError("TOO_LARGE", message, "Keep data and dependencies outside the skill's folder.");
  };
}

const maxLinkDepth = 8;
/** Any system would take one of these for another place, or for git's own folder. */
const unsafeSegment = /^[. ]*$|^(\.git|git~1)[. ]*$|[\\:\p{Cc}\p{Cf}]/iu;

const unsafeSkillError = (skill: string, problem: string) =>
  new AmsError("PATH_OUTSIDE_MEMORY", `The skill ${skill} is refused: ${problem}.`, "Ask its author to mend that.");

/** A skill's name becomes a folder's. */
export function checkSkillName(name: string): string {
  if (namePattern.test(name)) return name;
  const message = `${JSON.stringify(name.slice(0, 100))} is refused as a skill's name: it is not one plain folder name.`;
  throw new AmsError(/[/\\]|\.\./.test(name) ? "PATH_OUTSIDE_MEMORY" : "INVALID_INPUT", message, nameRule);
}

/**
 * The skill as plain files that can only land inside its folder. Each link becomes a copy of what it names, so that
 * what is scanned is what an agent reads, on any system.
 */
export function toSafeFiles(skill: string, files: SkillFiles): SkillFiles {
  const plain = new Map<string, SkillFile>();
  const countFile = createSizeGuard(skill);

  function copy(from: string, to: string, depth: number): void {
    const file = files.get(from);
    if (depth > maxLinkDepth) throw unsafeSkillError(skill, `the link ${JSON.stringify(from)} leads in a circle`);
    if (file?.kind === "link") {
      copy(resolveLink(skill, files, from), to, depth + 1);
    } else if (file) {
      countFile(file.bytes.length);
      plain.set(to, file);
    } else {
      const prefix = from && `${from}/`;
      const inside = [...files.keys()].filter((path) => path.startsWith(prefix));
      if (inside.length === 0) throw unsafeSkillError(skill, `the link ${JSON.stringify(to)} leads nowhere`);
      for (const path of inside) copy(path, `${to}/${path.slice(prefix.length)}`, depth);
    }
  }

  for (const path of files.keys()) {
    if (path.split("/").some((segment) => unsafeSegment.test(segment)))
      throw unsafeSkillError(skill, `the path ${JSON.stringify(path)} could lead outside its folder`);
    copy(path, path, 0);
  }
  return plain;
}

/** Resolved name by name, as the system would: `..` after a link leaves the link's target. */
function resolveLink(skill: string, files: SkillFiles, link: string): string {
  const [reached, ahead] = [[] as string[], link.split("/")];
  const outside = () => unsafeSkillError(skill, `the link ${JSON.stringify(link)} leads outside its folder`);
  for (let followed = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (reached.pop() === undefined) throw outside();
      continue;
    }
    const file = files.get([...reached, name].join("/"));
    if (file?.kind !== "link") {
      reached.push(name);
      continue;
    }
    const target = file.bytes.toString("utf8", 0, 4096);
    if (/^\/|[\\:]/.test(target)) throw outside();
    if (++followed > maxLinkDepth) throw unsafeSkillError(skill, `the link ${JSON.stringify(link)} leads in a circle`);
    ahead.unshift(...target.split("/"));
  }
  return reached.join("/");
}

/** What is in one of a skill's folders now. */
export interface SkillCopy {
  readonly folder: string;
  /** Null if nothing is there. */
  readonly hash: string | null;
  readonly files?: SkillFiles;
  /** Why it has a hash but no files. */
  readonly problem?: string;
  /** It holds something that a back-up would not, such as a git repository. */
  readonly hasExtraFiles?: boolean;
}

export const isOccupied = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** The folder may itself be a link, as other installers make them. No link inside it is followed. */
export function readCopy(folder: string): SkillCopy {
  if (!existsSync(folder)) return { folder, hash: null };
  const files = new Map<string, SkillFile>();
  const countFile = createSizeGuard(basename(folder));
  let hasMore = false;

  function list(prefix: string): void {
    for (const name of readdirSync(join(folder, prefix)).filter((name) => !isIgnoredFile(name))) {
      const [path, absolute] = [prefix + name, join(folder, prefix, name)];
      const stats = lstatSync(absolute);
      if (name === ".git" || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) hasMore = true;
      else if (stats.isDirectory()) list(`${path}/`);
      else {
        countFile(stats.size);
        if (stats.isSymbolicLink()) files.set(path, { kind: "link", bytes: readlinkSync(absolute, "buffer") });
        else files.set(path, { kind: stats.mode & 0o100 ? "executable" : "plain", bytes: readFileSync(absolute) });
      }
    }
  }

  try {
    list("");
    return { folder, hash: hashSkillFiles(files), files, hasExtraFiles: hasMore };
  } catch (error) {
    return { folder, hash: "unreadable", problem: messageOf(error), hasExtraFiles: true };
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
