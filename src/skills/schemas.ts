import * as z from "zod";
import { ConfigName, layouts } from "../config/files/skills-config.ts";
import { flag, Hunks, oneOrMany, text } from "../operations/schemas.ts";
import { capabilities } from "./capabilities.ts";
import { holdNames, skillStates } from "./states.ts";
import { SkillBackup } from "./store/schema.ts";

// These are the inputs and outputs that the skills' operations share. The logic infers its types from them.

export const name = text(200).describe("the skill");
export const names = oneOrMany(text(200), 1000).default([]).describe("the skills");
export const scope = ConfigName.optional().describe("only in this scope");
export const why = text(500).optional().describe("the reason, for the log");
export const deep = flag("compare the content even where git says that nothing changed");
export const hashPrefix = z.string().regex(/^[\da-f]{8,64}$/i, "must be a version's hash, or 8 digits of it");

export const SkillIdentity = z.object({ name: z.string(), scope: z.string(), project: z.string().optional() });
export type SkillIdentity = z.infer<typeof SkillIdentity>;

export const Capabilities = z.array(z.enum(capabilities));
export const Holds = z.array(z.enum(holdNames));

/** Compares what a skill declares with what its files show. */
export const CapabilityReport = z.object({
  declared: Capabilities,
  /** The capabilities that an instruction uses. */
  shown: Capabilities,
  undeclared: Capabilities,
  /** The undeclared capabilities that the text only mentions. */
  mentioned: Capabilities,
  unused: Capabilities,
});
export type CapabilityReport = z.infer<typeof CapabilityReport>;

export const CapabilityChange = z.object({
  gained: Capabilities,
  lost: Capabilities,
  /** The gained capabilities that hold an update back. */
  risky: Capabilities,
  /** The risky capabilities that are newly used without being declared. */
  undeclared: Capabilities,
});
export type CapabilityChange = z.infer<typeof CapabilityChange>;

export const CapabilityEvidence = z.object({
  capability: z.enum(capabilities),
  kind: z.enum(["instruction", "mention"]),
  path: z.string(),
  line: z.int(),
  /** The line, trimmed, cut to the part around the match, and with secrets redacted. */
  text: z.string(),
});
export type CapabilityEvidence = z.infer<typeof CapabilityEvidence>;

export const SkillStatus = SkillIdentity.extend({
  state: z.enum(skillStates),
  folders: z.array(z.string()),
  source: z.string().optional(),
  hash: z.string().optional(),
  commit: z.string().optional(),
  edited: z.boolean(),
  patched: z.boolean(),
  staged: z.object({ hash: z.string(), commit: z.string(), holds: Holds }).optional(),
  /** The newest backup comes first. */
  backups: z.array(SkillBackup.pick({ hash: true, at: true, before: true, local: true })),
});

export const SkippedSkills = z.array(z.object({ name: z.string(), reason: z.string() }));

export const UpdateResult = SkillIdentity.extend({
  outcome: z.enum(["current", "outdated", "updated", "staged", "failed", "no_source"]),
  edited: z.boolean(),
  /** The hash of the source's version, if that is a new one. */
  hash: z.string().optional(),
  commit: z.string().optional(),
  holds: Holds.optional(),
  capabilities: CapabilityChange.optional(),
  error: z.object({ code: z.string(), message: z.string(), fix: z.string() }).optional(),
});
export type UpdateResult = z.infer<typeof UpdateResult>;

export const SkillFileDiff = z.object({
  path: z.string(),
  change: z.enum(["added", "removed", "changed"]),
  binary: z.boolean(),
  hunks: Hunks,
});
export type SkillFileDiff = z.infer<typeof SkillFileDiff>;

export const PackageStatus = z.object({
  /** The registry and the name, such as `npm:left-pad`. */
  package: z.string(),
  /** The version that the user named, or else the one that was the latest when watching began. */
  current: z.string().optional(),
  latest: z.string().optional(),
  outdated: z.boolean(),
  /** The address of the release's page. */
  url: z.string().optional(),
  error: z.string().optional(),
});
export type PackageStatus = z.infer<typeof PackageStatus>;

export const SourceSummary = z.object({
  name: z.string(),
  url: z.string(),
  ref: z.string().optional(),
  layout: z.enum(layouts).optional(),
  commit: z.string().optional(),
  checked: z.string().optional(),
  skills: z.array(z.string()),
  installed: z.array(z.string()),
});

export const ScopeSummary = z.object({
  name: z.string(),
  agents: z.array(z.string()),
  folders: z.array(z.string()),
  in_project: z.boolean(),
  index: z.boolean(),
  skills: z.int(),
  problem: z.string().optional(),
});
