import { join } from "node:path";
import * as z from "zod";
import { isRecord } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { parseJsonBytes, readFileIfExists, validateJson } from "./json-file.ts";
import { Secrets } from "./preferences.ts";

/** The version of the stored layout. docs/reference/file-format.md defines it. */
export const currentFormat = 1;
export const repoFileName = "repo.json";
export const sharedPolicies = ["review", "direct"] as const;
export const relayPolicies = ["accept", "refuse"] as const;

const RepoFile = z.looseObject({
  format: z.int().min(1).optional(),
  name: z.string().optional(),
  users: z.record(z.string(), z.looseObject({})),
  shared: z
    .looseObject({ enabled: z.boolean(), writePolicy: z.enum(sharedPolicies) })
    .partial()
    .optional(),
  /** Whether a decision counts when an agent relays it. */
  review: z
    .looseObject({ relayed: z.enum(relayPolicies) })
    .partial()
    .optional(),
  secrets: Secrets,
});
export type RepoFile = z.infer<typeof RepoFile>;

/** The rules that a repository sets for itself in repo.json. */
export interface RepoPolicy {
  /** Undefined for an adopted folder of notes, which has no repo.json. */
  readonly file?: RepoFile;
  /** If set, the repository is read-only, and a write fails with this error. */
  readonly refusal?: AmsError;
}

export function readRepoPolicy(root: string): RepoPolicy {
  const path = join(root, repoFileName);
  const bytes = readFileIfExists(path);
  return bytes ? parseRepoPolicy(bytes, path) : {};
}

export function parseRepoPolicy(bytes: Buffer, path: string): RepoPolicy {
  try {
    const data = parseJsonBytes(bytes, path);
    const { format, users } = isRecord(data) ? data : {};
    if (typeof format === "number" && format > currentFormat) return { refusal: newerFormatError(format) };
    // A file without `users` belongs to some other program.
    return users === undefined ? {} : { file: validateJson(data, RepoFile, path) };
  } catch (error) {
    if (error instanceof AmsError) return { refusal: error };
    throw error;
  }
}

export function newerFormatError(format: number): AmsError {
  const message = `This repository is in format ${format} and this AMS knows format ${currentFormat}, so it is read-only.`;
  return new AmsError("READ_ONLY", message, "Upgrade AMS.");
}
