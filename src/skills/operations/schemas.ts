import * as z from "zod";
import { ConfigName } from "../../config/files/skills-config.ts";
import { flag, oneOrMany, text } from "../../operations/schemas.ts";
import { capabilities } from "../capabilities.ts";
import { holdNames, skillStates } from "../states.ts";
import { SkillBackup } from "../store/schema.ts";

export const name = text(200).describe("the skill");
export const names = oneOrMany(text(200), 1000).default([]).describe("the skills");
export const scope = ConfigName.optional().describe("only in this scope");
export const why = text(500).optional().describe("the reason, for the log");
export const deep = flag("compare the content even where git says that nothing changed");
export const hashPrefix = z.string().regex(/^[\da-f]{8,64}$/i, "must be a version's hash, or 8 digits of it");

export const SkillIdentity = z.object({ name: z.string(), scope: z.string(), project: z.string().optional() });
export const Capabilities = z.array(z.enum(capabilities));
export const Holds = z.array(z.enum(holdNames));

export const CapabilityChange = z.object({
  gained: Capabilities,
  lost: Capabilities,
  risky: Capabilities,
  undeclared: Capabilities,
});

export const CapabilityEvidence = z.object({
  capability: z.enum(capabilities),
  kind: z.enum(["instruction", "mention"]),
  path: z.string(),
  line: z.int(),
  text: z.string(),
});

export const SkillStatus = SkillIdentity.extend({
  state: z.enum(skillStates),
  folders: z.array(z.string()),
  source: z.string().optional(),
  hash: z.string().optional(),
  commit: z.string().optional(),
  edited: z.boolean(),
  patched: z.boolean(),
  staged: z.object({ hash: z.string(), commit: z.string(), holds: Holds }).optional(),
  /** The newest first. */
  backups: z.array(SkillBackup.pick({ hash: true, at: true, before: true, local: true })),
});

export const SkippedSkills = z.array(z.object({ name: z.string(), reason: z.string() }));

export const PackageStatuses = z.array(
  z.object({
    package: z.string(),
    current: z.string().optional(),
    latest: z.string().optional(),
    outdated: z.boolean(),
    url: z.string().optional(),
    error: z.string().optional(),
  }),
);
