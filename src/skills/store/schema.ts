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

/** How a skill stood before its content was replaced. */
export const SkillBackup = z.object({
  /** Of an edit, if it has any. */
  hash: VersionHash,
  at: z.string(),
  /** The action that displaced it. */
  before: z.string(),
  /** It is nobody's published version, so it is never cleared away. */
  local: z.boolean(),
  /** The version that was on record, if the skill was. */
  recorded: VersionHash.optional(),
  /** What folders held instead. */
  edits: z.record(z.string(), VersionHash),
  origin: SkillOrigin.optional(),
  source: ConfigName.optional(),
  patched: z.boolean().optional(),
  /** It was displaced before anyone had approved it. */
  unapproved: z.boolean().optional(),
});
export type SkillBackup = z.infer<typeof SkillBackup>;

/** One folder's change. Null is nothing. */
const FolderChange = z.object({ folder: z.string(), from: z.string().nullable(), to: VersionHash.nullable() });
export type FolderChange = z.infer<typeof FolderChange>;

export const Skill = z.looseObject({
  name: ConfigName,
  scope: ConfigName,
  /** The project's folder, for a scope that is in one. */
  project: z.string().optional(),
  state: z.enum(skillStates),
  /** Its own, one in each agent's. */
  folders: z.array(z.string()),
  source: ConfigName.optional(),
  /** What its folders should hold. */
  hash: VersionHash,
  /** The source's version that it stems from. */
  origin: SkillOrigin.optional(),
  patched: z.boolean().optional(),
  /** It stays on record for its log and its back-ups. */
  uninstalled: z.boolean().optional(),
  staged: SkillOrigin.extend({ holds: z.array(z.enum(holdNames)) }).optional(),
  /** What `diff` last showed. */
  reviewed: z.object({ hash: VersionHash, relayed: z.boolean() }).optional(),
  /** The source's versions that were rolled back. */
  declined: z.array(VersionHash).optional(),
  /** The edits that its folders held when it was disabled. */
  withdrawn: z.record(z.string(), VersionHash).optional(),
  /** Set from before the first folder changes until after the last, so that a kill between is made good. */
  moving: z.array(FolderChange).optional(),
  backups: z.array(SkillBackup),
  log: z.array(SkillLogEntry),
});
export type Skill = z.infer<typeof Skill>;
