import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { dry_run, flag } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import {
  CapabilityChange,
  CapabilityEvidence,
  deep,
  Holds,
  hashPrefix,
  name,
  names,
  PackageStatus,
  SkillFileDiff,
  SkillIdentity,
  SkillStatus,
  SkippedSkills,
  scope,
  UpdateResult,
  why,
} from "../schemas.ts";

const UpdateReport = z.object({
  skills: z.array(UpdateResult),
  /** How many sources were asked. */
  lookups: z.int(),
  passed: z.boolean(),
});

const skillsCheck = defineOperation({
  name: "skills_check",
  summary: "Ask the sources which skills have a new version, and change nothing",
  command: "skills check [names...]",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({ names, scope, deep }),
  output: UpdateReport,
  async run(input, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { updateSkills } = await import("../updates/update.ts");
    return withSkillsWrite(context, (skillContext) => updateSkills(skillContext, { ...input, dry_run: true }));
  },
});

const skillsUpdate = defineOperation({
  name: "skills_update",
  summary: "Update approved, unedited skills, and hold other updates for review",
  command: "skills update [names...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ names, scope, deep, dry_run }),
  output: UpdateReport,
  async run(input, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { updateSkills } = await import("../updates/update.ts");
    return withSkillsWrite(context, (skillContext) => updateSkills(skillContext, input));
  },
});

export const skillsRun = defineOperation({
  name: "skills_run",
  summary: "Adopt, update and index skills, and check the watched packages",
  command: "skills run",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    deep,
    every: z.number().min(0).optional().describe("also have the daemon do this every so many hours; 0 stops that"),
  }),
  output: UpdateReport.extend({
    adopted: z.array(SkillStatus),
    skipped: SkippedSkills,
    packages: z.array(PackageStatus),
    every_hours: z.number().optional(),
  }),
  async run({ every, deep }, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { runRound } = await import("../updates/round.ts");
    const { editSkillsConfig } = await import("../sources/registry.ts");
    const { describeSkill } = await import("../status.ts");
    const { home, config } = context.settings;
    if (every !== undefined)
      await editSkillsConfig(home, (skills) => Object.assign(skills, { everyHours: every || undefined }));
    const round = await withSkillsWrite(context, (skillContext) => runRound(skillContext, { deep }));
    return {
      ...round,
      adopted: round.adopted.map(describeSkill),
      every_hours: (every ?? config.skills?.everyHours) || undefined,
    };
  },
});

const skillsDiff = defineOperation({
  name: "skills_diff",
  summary: "Review a new version: its text, and what it can do that the present one cannot",
  command: "skills diff [names...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ names, scope, fail_on_risk: flag("exit 1 if a risky capability is gained or undeclared") }),
  output: z.object({
    skills: z.array(
      SkillIdentity.extend({
        /** What the recorded version is compared with: the source's version, or the copy in `folder`. */
        against: z.enum(["source", "edit", "gone"]),
        folder: z.string().optional(),
        hash: z.string().optional(),
        commit: z.string().optional(),
        holds: Holds,
        files: z.array(SkillFileDiff),
        capabilities: CapabilityChange,
        evidence: z.array(CapabilityEvidence),
      }),
    ),
    problems: z.array(z.object({ name: z.string(), message: z.string() })),
    passed: z.boolean().optional(),
  }),
  async run({ fail_on_risk, ...selection }, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { diffSkills } = await import("../updates/review.ts");
    const { skills, problems } = await withSkillsWrite(context, (skillContext) => diffSkills(skillContext, selection));
    const isSafe = skills.every(({ capabilities: { risky, undeclared } }) => risky.length + undeclared.length === 0);
    // The check fails if anything could not be read, since that might hide a risk.
    return { skills, problems, ...(fail_on_risk && { passed: isSafe && problems.length === 0 }) };
  },
});

const skillsAccept = defineOperation({
  name: "skills_accept",
  summary: "Back a skill up, and install the version that you reviewed",
  command: "skills accept [names...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    names,
    all: flag("every staged version"),
    scope,
    hash: hashPrefix.optional().describe("the version that was reviewed; by default, the one that diff last showed"),
    yes: flag("accept it even if it uses a risky capability that it does not declare"),
    why,
  }),
  output: z.object({ accepted: z.array(SkillStatus.extend({ capabilities: CapabilityChange })) }),
  async run({ all, ...request }, context) {
    if (request.names.length === 0 && !all)
      throw new AmsError("INVALID_INPUT", "Name a skill, or give --all.", "`ams skills status` shows what is staged.");
    const { withSkillsWrite } = await import("../transactions.ts");
    const { acceptSkills } = await import("../updates/review.ts");
    const { describeSkill } = await import("../status.ts");
    const accepted = await withSkillsWrite(context, (skillContext) => acceptSkills(skillContext, request));
    return { accepted: accepted.map(({ skill, change }) => ({ ...describeSkill(skill), capabilities: change })) };
  },
});

const skillsRollback = defineOperation({
  name: "skills_rollback",
  summary: "Restore a skill's back-up",
  command: "skills rollback <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name,
    scope,
    to: hashPrefix.optional().describe("the back-up's hash, from `status NAME`; by default, the newest"),
    why,
  }),
  output: SkillStatus,
  async run(input, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { rollBackSkill } = await import("../updates/rollback.ts");
    const { describeSkill } = await import("../status.ts");
    return describeSkill(await withSkillsWrite(context, (skillContext) => rollBackSkill(skillContext, input)));
  },
});

const skillsPatch = defineOperation({
  name: "skills_patch",
  summary: "Approve your edit of a skill, and mark it so that no update overwrites it",
  command: "skills patch <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name, scope, clear: flag("back the patch up, and go back to the source's version"), why }),
  output: SkillStatus,
  async run(input, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { markPatched } = await import("../updates/rollback.ts");
    const { describeSkill } = await import("../status.ts");
    return describeSkill(await withSkillsWrite(context, (skillContext) => markPatched(skillContext, input)));
  },
});

export const updateOperations = {
  skillsCheck,
  skillsUpdate,
  skillsRun,
  skillsDiff,
  skillsAccept,
  skillsRollback,
  skillsPatch,
};
