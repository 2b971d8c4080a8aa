import { isUtf8 } from "node:buffer";
import { rmSync } from "node:fs";
import * as z from "zod";
import { readJsonFile } from "../../config/files/json-file.ts";
import { AmsError } from "../../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../../platform/fs/durable.ts";
import { shortHash } from "../../platform/strings.ts";
import { hashSkillFiles, type SkillFiles } from "../files.ts";
import { skillStorePath } from "./paths.ts";
import type { Skill } from "./schema.ts";

// A version is one JSON file, named by its hash. So it is written atomically, and no agent can find or run its content.

const StoredVersion = z.array(
  z.object({
    path: z.string(),
    kind: z.enum(["plain", "executable", "link"]),
    encoding: z.enum(["utf8", "base64"]),
    content: z.string(),
  }),
);

const versionPath = (home: string, hash: string) => skillStorePath(home, "versions", `${hash}.json`);

export async function saveVersion(home: string, files: SkillFiles): Promise<string> {
  const stored = [...files].map(([path, { kind, bytes }]) => {
    const encoding = isUtf8(bytes) ? "utf8" : "base64";
    return { path, kind, encoding, content: bytes.toString(encoding) };
  });
  const hash = hashSkillFiles(files);
  await replaceFile(versionPath(home, hash), formatJsonFile(stored), { isOnlyWriter: true, mode: 0o600 });
  return hash;
}

/** Returns exactly the content that the hash names, or throws. */
export function readSkillVersion(home: string, hash: string): SkillFiles {
  const stored = readJsonFile(versionPath(home, hash), StoredVersion.catch([])) ?? [];
  const files = new Map(
    stored.map(({ path, kind, encoding, content }) => [path, { kind, bytes: Buffer.from(content, encoding) }]),
  );
  if (hashSkillFiles(files) === hash) return files;
  const message = `The stored version ${shortHash(hash)} is missing or was altered: ${versionPath(home, hash)}`;
  throw new AmsError("STORAGE_FAILED", message, "Install the skill again with --force.");
}

/** Only versions that a source has published may be deleted. A user's own work is kept even if its record is lost. */
export function publishedVersions(skills: readonly Skill[]): string[] {
  return skills.flatMap(({ origin, staged, backups }) =>
    [origin, staged, ...backups.map((backup) => backup.origin)].flatMap((version) => version?.hash ?? []),
  );
}

export function deleteUnusedVersions(home: string, versions: readonly string[], skills: readonly Skill[]): void {
  const onRecord = JSON.stringify(skills.map(({ log: _, ...skill }) => skill));
  const used = new Set(onRecord.match(/[\da-f]{64}/g));
  for (const hash of versions) if (!used.has(hash)) rmSync(versionPath(home, hash), { force: true });
}
