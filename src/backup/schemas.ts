import * as z from "zod";
import { flag, text, yes } from "../operations/schemas.ts";

/** The description that a back-up carries of itself. */
export const BackupManifest = z.object({
  format: z.int(),
  repository: z.string(),
  created: z.string(),
  remote: z.string().optional(),
});
export type BackupManifest = z.infer<typeof BackupManifest>;

export const RestoreInput = z.strictObject({
  file: text(4000).describe("an archive that `ams backup` made"),
  yes,
  exact: flag("also remove the files that were created since"),
});
export type RestoreInput = z.output<typeof RestoreInput>;

export const RestoreResult = z.object({
  backup: BackupManifest,
  applied: z.boolean(),
  added: z.array(z.string()),
  replaced: z.array(z.string()),
  /** Files that the back-up lacks are removed with `exact`, and otherwise counted as kept. */
  removed: z.array(z.string()),
  kept: z.int(),
  unchanged: z.int(),
  /** The path of a back-up of what was there before. */
  saved: z.string().optional(),
});
export type RestoreResult = z.infer<typeof RestoreResult>;
