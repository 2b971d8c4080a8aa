import * as z from "zod";
import { Name } from "../../config/skills-config.ts";
import { holdNames, states } from "../states.ts";

export const Hash = z.string().regex(/^[\da-f]{64}$/, "must be a SHA-256");

/** A version, and where in its source it was found. */
export const Origin = z.object({ hash: Hash, commit: z.string(), path: z.string(), tree: z.string() });
export type Origin = z.infer<typeof Origin>;

export const LogEntry = z.object({
  at: z.string(),
  action: z.string(),
  by: z.string(),
  through: z.string(),
  relayed: z.boolean(),
  agent: z.string().optional(),
  why: z.string(),
  from: z.enum(states).optional(),
  to: z.enum(states),
  forced: z.boolean().optional(),
  hash: z.string(),
});

/** How a skill stood before its content was replaced. */
export const Backup = z.object({
  /** Of an edit, if it has any. */
  hash: Hash,
  at: z.string(),
  /** The action that displaced it. */
  before: z.string(),
  /** It is nobody's published version, so it is never cleared away. */
  local: z.boolean(),
  /** The version that was on record, if the skill was. */
  recorded: Hash.optional(),
  /** What folders held instead. */
  edits: z.record(z.string(), Hash),
  origin: Origin.optional(),
  source: Name.optional(),
  patched: z.boolean().optional(),
  /** It was displaced before anyone had approved it. */
  unapproved: z.boolean().optional(),
});
export type Backup = z.infer<typeof Backup>;

/** One folder's change. Null is nothing. */
const Move = z.object({ folder: z.string(), from: z.string().nullable(), to: Hash.nullable() });
export type Move = z.infer<typeof Move>;

export const Skill = z.looseObject({
  name: Name,
  scope: Name,
  /** The project's folder, for a scope that is in one. */
  project: z.string().optional(),
  state: z.enum(states),
  /** Its own, one in each agent's. */
  folders: z.array(z.string()),
  source: Name.optional(),
  /** What its folders should hold. */
  hash: Hash,
  /** The source's version that it stems from. */
  origin: Origin.optional(),
  patched: z.boolean().optional(),
  /** It stays on record for its log and its back-ups. */
  uninstalled: z.boolean().optional(),
  staged: Origin.extend({ holds: z.array(z.enum(holdNames)) }).optional(),
  /** What `diff` last showed. */
  reviewed: z.object({ hash: Hash, relayed: z.boolean() }).optional(),
  /** The source's versions that were rolled back. */
  declined: z.array(Hash).optional(),
  /** The edits that its folders held when it was disabled. */
  withdrawn: z.record(z.string(), Hash).optional(),
  /** Set from before the first folder changes until after the last, so that a kill between is made good. */
  moving: z.array(Move).optional(),
  backups: z.array(Backup),
  log: z.array(LogEntry),
});
export type Skill = z.infer<typeof Skill>;
