import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { dry_run, flag, Hunks } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import {
  CapabilityChange,
  deep,
  Holds,
  hashPrefix,
  Identity,
  name,
  names,
  Packages,
  Sighting,
  Skipped,
  Status,
  scope,
  why,
} from "./schemas.ts";

const Updates = z.object({
  skills: z.array(
    Identity.extend({
      outcome: z.enum(["current", "outdated", "updated", "staged", "failed", "no_source"]),
      edited: z.boolean(),
      hash: z.string().optional(),
      commit: z.string().optional(),
      holds: Holds.optional(),
      capabilities: CapabilityChange.optional(),
      error: z.object({ code: z.string(), message: z.string(), fix: z.string() }).optional(),
    }),
  ),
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
  output: Updates,
  async run(input, context) {
    const { governing, updateSkills } = await import("./handlers.ts");
    return governing(context, (warden) => updateSkills(warden, { ...input, dry_run: true }));
  },
});

const skillsUpdate = defineOperation({
  name: "skills_update",
  summary: "Update the clean, approved skills, and stage the others' new versions",
  command: "skills update [names...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ names, scope, deep, dry_run }),
  output: Updates,
  async run(input, context) {
    const { governing, updateSkills } = await import("./handlers.ts");
    return governing(context, (warden) => updateSkills(warden, input));
  },
});

export const skillsRun = defineOperation({
  name: "skills_run",
  summary: "Make a round: adopt, update, index, and look at the watched packages",
  command: "skills run",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    deep,
    every: z.number().min(0).optional().describe("also have the daemon make one every so many hours; 0 stops that"),
  }),
  output: Updates.extend({
    adopted: z.array(Status),
    skipped: Skipped,
    packages: Packages,
    every_hours: z.number().optional(),
  }),
  async run({ every, deep }, context) {
    const { governing, makeRound, editSkillsConfig, statusOf } = await import("./handlers.ts");
    const { home, config } = context.settings;
    if (every !== undefined)
      await editSkillsConfig(home, (skills) => Object.assign(skills, { everyHours: every || undefined }));
    const round = await governing(context, (warden) => makeRound(warden, { deep }));
    return {
      ...round,
      adopted: round.adopted.map(statusOf),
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
      Identity.extend({
        /** What is compared with the version on record: the source's, or the copy in `folder`. */
        against: z.enum(["source", "edit", "gone"]),
        folder: z.string().optional(),
        hash: z.string().optional(),
        commit: z.string().optional(),
        holds: Holds,
        files: z.array(
          z.object({
            path: z.string(),
            change: z.enum(["added", "removed", "changed"]),
            binary: z.boolean(),
            hunks: Hunks,
          }),
        ),
        capabilities: CapabilityChange,
        evidence: z.array(Sighting),
      }),
    ),
    problems: z.array(z.object({ name: z.string(), message: z.string() })),
    passed: z.boolean().optional(),
  }),
  async run({ fail_on_risk, ...selection }, context) {
    const { governing, diffSkills } = await import("./handlers.ts");
    const { skills, problems } = await governing(context, (warden) => diffSkills(warden, selection));
    const isSafe = skills.every(({ capabilities: { risky, undeclared } }) => risky.length + undeclared.length === 0);
    // A gate does not pass what it could not see.
    return { skills, problems, ...(fail_on_risk && { passed: isSafe && problems.length === 0 }) };
  },
});

const skillsAccept = defineOperation({
  name: "skills_accept",
  summary: "Take exactly the version that was reviewed, after a back-up",
  command: "skills accept [names...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    names,
    all: flag("every staged version"),
    scope,
    hash: hashPrefix.optional().describe("the version that was reviewed; by default, the one that diff last showed"),
    yes: flag("even though it uses a risky capability that it does not declare"),
    why,
  }),
  output: z.object({ accepted: z.array(Status.extend({ capabilities: CapabilityChange })) }),
  async run({ all, ...request }, context) {
    if (request.names.length === 0 && !all)
      throw new AmsError("INVALID_INPUT", "Name a skill, or give --all.", "`ams skills status` shows what is staged.");
    const { governing, acceptSkills, statusOf } = await import("./handlers.ts");
    const accepted = await governing(context, (warden) => acceptSkills(warden, request));
    return { accepted: accepted.map(({ skill, change }) => ({ ...statusOf(skill), capabilities: change })) };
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
  output: Status,
  async run(input, context) {
    const { governing, rollBack, statusOf } = await import("./handlers.ts");
    return statusOf(await governing(context, (warden) => rollBack(warden, input)));
  },
});

const skillsPatch = defineOperation({
  name: "skills_patch",
  summary: "Approve your edit of a skill, and mark it so that no update overwrites it",
  command: "skills patch <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name, scope, clear: flag("back the patch up, and go back to the source's version"), why }),
  output: Status,
  async run(input, context) {
    const { governing, markPatched, statusOf } = await import("./handlers.ts");
    return statusOf(await governing(context, (warden) => markPatched(warden, input)));
  },
});

export const updatingOperations = {
  skillsCheck,
  skillsUpdate,
  skillsRun,
  skillsDiff,
  skillsAccept,
  skillsRollback,
  skillsPatch,
};
