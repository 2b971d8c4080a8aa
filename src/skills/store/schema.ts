import * as z from "zod";
import { ConfigName } from "../../config/files/skills-config.ts";
import { holdNames, skillStates } from "../states.ts";

export const VersionHash = z.string().regex(/^[\da-f]{64}$/, "must be a SHA-256");

/** A version, and where in its source it was found. */
export const SkillOrigin = z.object({ hash: VersionHash, commit: z.string(), path: z.string(), tree: z.string() });
export type SkillOrigin = z.infer<typeof SkillOrigin>;

export const SkillLogEntry = z.object({
  at: z.string(),
  action: z.string(),
  by: z.string(),
  through: z.string(),
  relayed: z.boolean(),
  agent: z.string().optional(),
  why: z.string(),
  from: z.enum(skillStates).optional(),
  to: z.enum(skillStates),
  forced: z.boolean().optional(),
  hash: z.string(),
});

/** The state of a skill before its content was replaced. */
export const SkillBackup = z.object({
  /** The hash of the edited copy if there was one, and otherwise of the recorded version. */
  hash: VersionHash,
  at: z.string(),
  /** The action that replaced this content. */
  before: z.string(),
  /** No source has published this content, so the backup is never pruned. */
  local: z.boolean(),
  /** The recorded version, if the skill was tracked. */
  recorded: VersionHash.optional(),
  /** The hash of each folder that differed from the recorded version. */
  edits: z.record(z.string(), VersionHash),
  origin: SkillOrigin.optional(),
  source: ConfigName.optional(),
  patched: z.boolean().optional(),
  /** The content was replaced before anyone had approved it. */
  unapproved: z.boolean().optional(),
});
export type SkillBackup = z.infer<typeof SkillBackup>;

/** A change to one folder's content. Null means that the folder is absent. */
const FolderChange = z.object({ folder: z.string(), from: z.string().nullable(), to: VersionHash.nullable() });
export type FolderChange = z.infer<typeof FolderChange>;

export const Skill = z.looseObject({
  name: ConfigName,
  scope: ConfigName,
  /** The project's folder, for a scope that is in one. */
  project: z.string().optional(),
  state: z.enum(skillStates),
  /** The skill's own folder inside each agent's skills folder. */
  folders: z.array(z.string()),
  source: ConfigName.optional(),
  /** The version that the folders should hold. */
  hash: VersionHash,
  /** The source's version that the skill is based on. */
  origin: SkillOrigin.optional(),
  patched: z.boolean().optional(),
  /** An uninstalled skill keeps its record, for the log and the backups. */
  uninstalled: z.boolean().optional(),
  staged: SkillOrigin.extend({ holds: z.array(z.enum(holdNames)) }).optional(),
  /** The version that `ams skills diff` last showed. */
  reviewed: z.object({ hash: VersionHash, relayed: z.boolean() }).optional(),
  /** The source's versions that were rolled back. */
  declined: z.array(VersionHash).optional(),
  /** The edits that the folders held when the skill was disabled. */
  withdrawn: z.record(z.string(), VersionHash).optional(),
  /** This is set while folders are being swapped, so that an interrupted change can be finished. */
  moving: z.array(FolderChange).optional(),
  backups: z.array(SkillBackup),
  log: z.array(SkillLogEntry),
});
export type Skill = z.infer<typeof Skill>;
