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

// Reads, checks, hashes and writes the files of a skill.

export interface SkillFile {
  /** The bytes of a link are its target path. */
  readonly kind: "plain" | "executable" | "link";
  readonly bytes: Buffer;
}

/** A whole skill, keyed by POSIX paths that are relative to its folder. */
export type SkillFiles = ReadonlyMap<string, SkillFile>;

export const mainFile = "SKILL.md";

const maxFiles = 2000;
const maxMegabytes = 20;

/** Files that a file browser or Python leaves behind are not part of a skill, and do not count as edits. */
export const isIgnoredFile = (name: string) => /^(\.DS_Store|Thumbs\.db|__pycache__)$/.test(name);

/** Hashes the names and the bytes. The executable bit is left out, so that the hash is the same on Windows. */
export function hashSkillFiles(files: SkillFiles): string {
  const entries = [...files].map(([path, { kind, bytes }]) => [path.normalize("NFC"), kind === "link", sha256(bytes)]);
  return sha256(JSON.stringify(entries.sort(([a], [b]) => compareText(String(a), String(b)))));
}

/** Returns a function to call with each file's size, before the file is read. It throws if the skill is too large. */
export function createSizeGuard(skill: string): (bytes: number) => void {
  let files = 0;
  let total = 0;
  return (bytes) => {
    total += bytes;
    if (++files <= maxFiles && total <= maxMegabytes * 2 ** 20) return;
    const message = `The skill ${skill} is over the limit of ${maxFiles} files and ${maxMegabytes} MB.`;
    throw new AmsError("TOO_LARGE", message, "Keep data and dependencies outside the skill's folder.");
  };
}

const maxLinkDepth = 8;
/** Matches a path segment that some system would resolve to another place, or to git's own folder. */
const unsafeSegment = /^[. ]*$|^(\.git|git~1)[. ]*$|[\\:\p{Cc}\p{Cf}]/iu;

const unsafeSkillError = (skill: string, problem: string) =>
  new AmsError("PATH_OUTSIDE_MEMORY", `The skill ${skill} is refused: ${problem}.`, "Ask its author to fix that.");

/** A skill's name becomes a folder's name, so it must not be a path. */
export function checkSkillName(name: string): string {
  if (namePattern.test(name)) return name;
  const message = `${JSON.stringify(name.slice(0, 100))} is refused as a skill's name: it is not one plain folder name.`;
  throw new AmsError(/[/\\]|\.\./.test(name) ? "PATH_OUTSIDE_MEMORY" : "INVALID_INPUT", message, nameRule);
}

/**
 * Returns the skill as plain files that can only be written inside its folder, or throws. Each link becomes a copy of
 * its target, so that on every system an agent reads exactly what was scanned.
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

/** Resolves a link segment by segment, as the system does: `..` after a link goes up from the link's target. */
function resolveLink(skill: string, files: SkillFiles, link: string): string {
  const resolved: string[] = [];
  const pending = link.split("/");
  const escapeError = () => unsafeSkillError(skill, `the link ${JSON.stringify(link)} leads outside its folder`);
  for (let followed = 0, name = pending.shift(); name !== undefined; name = pending.shift()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (resolved.pop() === undefined) throw escapeError();
      continue;
    }
    const file = files.get([...resolved, name].join("/"));
    if (file?.kind !== "link") {
      resolved.push(name);
      continue;
    }
    const target = file.bytes.toString("utf8", 0, 4096);
    if (/^\/|[\\:]/.test(target)) throw escapeError();
    if (++followed > maxLinkDepth) throw unsafeSkillError(skill, `the link ${JSON.stringify(link)} leads in a circle`);
    pending.unshift(...target.split("/"));
  }
  return resolved.join("/");
}

/** The present content of one of a skill's folders. A skill has one copy for each agent. */
export interface SkillCopy {
  readonly folder: string;
  /** This is null if the folder does not exist. */
  readonly hash: string | null;
  readonly files?: SkillFiles;
  /** Why the files could not be read. */
  readonly problem?: string;
  /** Whether the folder holds something that a backup would not, such as a git repository. */
  readonly hasExtraFiles?: boolean;
}

export const isOccupied = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** The folder may itself be a link, as other installers make them. Links inside the folder are not followed. */
export function readCopy(folder: string): SkillCopy {
  if (!existsSync(folder)) return { folder, hash: null };
  const files = new Map<string, SkillFile>();
  const countFile = createSizeGuard(basename(folder));
  let hasExtraFiles = false;

  function list(prefix: string): void {
    for (const name of readdirSync(join(folder, prefix)).filter((name) => !isIgnoredFile(name))) {
      const path = prefix + name;
      const absolute = join(folder, prefix, name);
      const stats = lstatSync(absolute);
      if (name === ".git" || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) hasExtraFiles = true;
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
    return { folder, hash: hashSkillFiles(files), files, hasExtraFiles };
  } catch (error) {
    return { folder, hash: "unreadable", problem: messageOf(error), hasExtraFiles: true };
  }
}

/** Writes the files into a new folder. Links come last, so that nothing is written through a link. */
export async function writeCopy(folder: string, files: SkillFiles): Promise<void> {
  const entriesOf = (areLinks: boolean) => [...files].filter(([, { kind }]) => (kind === "link") === areLinks);
  mkdirSync(folder, { recursive: true });
  for (const [path, { kind, bytes }] of [...entriesOf(false), ...entriesOf(true)]) {
    const absolute = join(folder, path);
    mkdirSync(dirname(absolute), { recursive: true });
    if (kind === "link") symlinkSync(bytes, absolute);
    else writeFileSync(absolute, bytes, { flag: "wx", mode: kind === "executable" ? 0o755 : 0o644 });
  }
  const plainPaths = entriesOf(false).map(([path]) => path);
  await flushFiles(folder, plainPaths);
}
