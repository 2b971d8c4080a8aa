import { compareText } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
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
export const isLitter = (name: string) => /^(\.DS_Store|Thumbs\.db|__pycache__)$/.test(name);

/** Of names and bytes. The executable bit is left out, so that it is the same on Windows. */
export function hashOf(files: SkillFiles): string {
  const entries = [...files].map(([path, { kind, bytes }]) => [path.normalize("NFC"), kind === "link", sha256(bytes)]);
  return sha256(JSON.stringify(entries.sort(([a], [b]) => compareText(String(a), String(b)))));
}

export const shortHash = (hash: string) => hash.slice(0, 12);

/** Call it with each file's size before reading that file. */
export function sizeGuard(skill: string): (bytes: number) => void {
  let [files, total] = [0, 0];
  return (bytes) => {
    total += bytes;
    if (++files <= maxFiles && total <= maxMegabytes * 2 ** 20) return;
    const message = `The skill ${skill} is over the limit of ${maxFiles} files and ${maxMegabytes} MB.`;
    throw new AmsError("TOO_LARGE", message, "Keep data and dependencies outside the skill's folder.");
  };
}
