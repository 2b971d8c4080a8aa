import * as z from "zod";
import { ConfigName } from "../../config/files/skills-config.ts";
import { openPage, web } from "../../daemon-commands/operations.ts";
import { defineOperation } from "../../operations/operation.ts";
import { flag, text } from "../../operations/schemas.ts";
import { sync } from "../../sync/operations.ts";
import { SkillSet } from "../install/set-format.ts";
import { names, scope } from "../schemas.ts";

const warnings = z.array(z.string());
const Profile = z.object({ name: z.string(), shared: z.boolean(), path: z.string(), skills: z.array(z.string()) });

const skillsLock = defineOperation({
  name: "skills_lock",
  summary: "Show or write a lock file with each skill's source, commit and hash",
  command: "skills lock",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    write: flag("write skills-lock.json, in the project's root or else here"),
    out: text(4000).optional().describe("write this file instead"),
    scope,
  }),
  output: SkillSet.extend({ warnings, path: z.string().optional() }),
  async run(input, context) {
    const { withSkillsRead } = await import("../transactions.ts");
    const { lockSkills } = await import("../install/sets.ts");
    return withSkillsRead(context, (skillContext) => lockSkills(skillContext, input));
  },
});

const skillsProfileSave = defineOperation({
  name: "skills_profile_save",
  summary: "Save the installed skills as a profile, which travels with `ams sync`",
  command: "skills profile save <name> [names...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name: ConfigName.describe("the profile"),
    names: names.describe("only these skills"),
    scope,
    shared: flag("for everyone who uses the repository"),
  }),
  output: Profile.extend({ warnings }),
  async run(input, context) {
    const { withSkillsRead } = await import("../transactions.ts");
    const { saveProfile } = await import("../install/sets.ts");
    return withSkillsRead(context, (skillContext) => saveProfile(context, skillContext, input));
  },
});

const skillsProfileList = defineOperation({
  name: "skills_profile_list",
  summary: "List your profiles and the team's",
  command: "skills profile list",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({ profiles: z.array(Profile.extend({ problem: z.string().optional() })) }),
  run: async (_input, context) => ({ profiles: await (await import("../install/sets.ts")).describeProfiles(context) }),
});

const skillsConfig = defineOperation({
  name: "skills_config",
  summary: "Send or fetch the profiles: the same as `ams sync --push` or `--pull`",
  command: "skills config <direction>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ direction: z.enum(["push", "pull"]).describe("push or pull") }),
  output: sync.output,
  run: ({ direction }, context) => sync.run({ [direction]: true }, context),
});

const skillsUi = defineOperation({
  name: "skills_ui",
  summary: "Open the skills in a browser",
  command: "skills ui",
  surfaces: ["cli"],
  effect: "read",
  input: web.input,
  output: web.output,
  async run({ open }, context) {
    const { url } = await web.run({ open: false }, context);
    return openPage(`${url}#/skills`, open);
  },
});

export const shareOperations = { skillsLock, skillsProfileSave, skillsProfileList, skillsConfig, skillsUi };
