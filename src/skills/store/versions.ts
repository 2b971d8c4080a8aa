import { isUtf8 } from "node:buffer";
import { rmSync } from "node:fs";
import * as z from "zod";
import { readJsonFile } from "../../config/json-file.ts";
import { replaceFile, toJsonFile } from "../../platform/durable.ts";
import { AmsError } from "../../platform/errors.ts";
import { namesIn } from "../../platform/paths.ts";
import { hashOf, type SkillFiles, shortHash } from "../files.ts";
import { storePath } from "./paths.ts";
import type { Skill } from "./schema.ts";

// A version is one file, named by its hash: it is written at a stroke, and no agent can find or run what is in it.

const Stored = z.array(
  z.object({
    path: z.string(),
    kind: z.enum(["plain", "executable", "link"]),
    encoding: z.enum(["utf8", "base64"]),
    content: z.string(),
  }),
);

const fileOf = (home: string, hash: string) => storePath(home, "versions", `${hash}.json`);

export async function keepVersion(home: string, files: SkillFiles): Promise<string> {
  const stored = [...files].map(([path, { kind, bytes }]) => {
    const encoding = isUtf8(bytes) ? "utf8" : "base64";
    return { path, kind, encoding, content: bytes.toString(encoding) };
  });
  const hash = hashOf(files);
  await replaceFile(fileOf(home, hash), toJsonFile(stored), { alone: true, mode: 0o600 });
  return hash;
}

/** Exactly the content that the hash names, or an error. */
export function readVersion(home: string, hash: string): SkillFiles {
  const stored = readJsonFile(fileOf(home, hash), Stored.catch([])) ?? [];
  const files = new Map(
    stored.map(({ path, kind, encoding, content }) => [path, { kind, bytes: Buffer.from(content, encoding) }]),
  );
  if (hashOf(files) === hash) return files;
  const message = `The stored version ${shortHash(hash)} is missing or was altered: ${fileOf(home, hash)}`;
  throw new AmsError("STORAGE_FAILED", message, "Install the skill again with --force.");
}

export function dropUnusedVersions(home: string, skills: readonly Skill[]): void {
  const used = new Set(
    skills.flatMap(({ hash, staged, backups, withdrawn = {} }) => [
      ...[hash, staged?.hash, ...Object.values(withdrawn)],
      ...backups.map((backup) => backup.hash),
    ]),
  );
  for (const name of namesIn(storePath(home, "versions")))
    if (!used.has(name.replace(/\.json$/, ""))) rmSync(storePath(home, "versions", name), { force: true });
}
