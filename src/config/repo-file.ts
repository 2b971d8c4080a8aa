import { join } from "node:path";
import * as z from "zod";
import { AmsError } from "../platform/errors.ts";
import { readJsonFile } from "./json-file.ts";
import { Secrets } from "./preferences.ts";

/** Of the stored layout. docs/format.md defines it. */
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

/** What a repository says of itself. */
export interface Charter {
  /** Undefined in a folder that was adopted as it is. */
  readonly file?: RepoFile;
  /** Why nothing may be written. Reading goes on. */
  readonly refusal?: AmsError;
}

export function readCharter(root: string): Charter {
  const path = join(root, repoFileName);
  try {
    const outline = readJsonFile(path, z.unknown()) as { format?: unknown; users?: unknown } | null | undefined;
    if (typeof outline?.format === "number" && outline.format > currentFormat)
      return { refusal: newerFormat(outline.format) };
    // Some other program's file may have this name.
    return outline?.users === undefined ? {} : { file: readJsonFile(path, RepoFile) };
  } catch (error) {
    if (error instanceof AmsError) return { refusal: error };
    throw error;
  }
}

export function newerFormat(format: number): AmsError {
  const message = `This repository is in format ${format} and this AMS knows format ${currentFormat}, so it is read-only.`;
  return new AmsError("READ_ONLY", message, "Upgrade AMS.");
}
