import * as z from "zod";
import { ConfigName, GitRef } from "../../config/files/skills-config.ts";
import { defineOperation } from "../../operations/operation.ts";
import { dry_run, flag, text } from "../../operations/schemas.ts";
import { Capabilities, names, SkillIdentity, SkillStatus, SkippedSkills, scope, why } from "../schemas.ts";

const source = text(2000).optional().describe("a source's name, a git URL or a local repository");
const ref = GitRef.optional().describe("the source's branch, tag or commit");

const skillsInstall = defineOperation({
  name: "skills_install",
  summary: "Install skills from a source, a profile or a lock file, and make them active",
  command: "skills install [names...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    names,
    source,
    ref,
    scope: ConfigName.optional().describe("which agents' folders get it (default: user)"),
    all: flag("every skill of the source"),
    profile: ConfigName.optional().describe("the skills of a saved profile"),
    lock: text(4000).optional().describe("the skills of a skills-lock.json"),
    latest: flag("the sources' newest versions, not those that the profile or lock file pins"),
    force: flag("replace a skill even if its update needs a review; it is backed up first"),
    dry_run,
    why,
  }),
  output: z.object({
    installed: z.array(
      SkillStatus.pick({ state: true, folders: true, hash: true, commit: true }).extend({
        ...SkillIdentity.shape,
        capabilities: Capabilities,
        undeclared: Capabilities,
        /** The folders whose content was backed up and replaced. */
        replaced: z.array(z.string()),
        warnings: z.array(z.string()),
      }),
    ),
    dry_run: z.boolean(),
  }),
  async run(input, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { installSkills } = await import("../install/install.ts");
    const installed = await withSkillsWrite(context, (skillContext) => installSkills(context, skillContext, input));
    return { installed, dry_run: input.dry_run === true };
  },
});

const skillsUninstall = defineOperation({
  name: "skills_uninstall",
  summary: "Back skills up, and take them out of the agents' folders",
  command: "skills uninstall <names...>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ names: z.array(text(200)).min(1).describe("the skills"), scope, dry_run, why }),
  output: z.object({
    uninstalled: z.array(SkillStatus.pick({ folders: true, state: true }).extend(SkillIdentity.shape)),
    dry_run: z.boolean(),
  }),
  async run(input, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { uninstallSkills } = await import("../install/lifecycle.ts");
    const skills = await withSkillsWrite(context, (skillContext) => uninstallSkills(skillContext, input));
    const uninstalled = skills.map(({ name, scope, project, folders, state }) => ({
      name,
      scope,
      project,
      folders,
      state,
    }));
    return { uninstalled, dry_run: input.dry_run === true };
  },
});

const skillsAdopt = defineOperation({
  name: "skills_adopt",
  summary: "Track skills that were put in the agents' folders by hand, and find their source",
  command: "skills adopt [names...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ names, source, ref, scope, dry_run }),
  output: z.object({ adopted: z.array(SkillStatus), skipped: SkippedSkills, dry_run: z.boolean() }),
  async run({ source, ref, ...request }, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { adoptSkills } = await import("../install/adopt.ts");
    const { resolveSource } = await import("../sources/registry.ts");
    const { describeSkill } = await import("../status.ts");
    const { SourceReader } = await import("../sources/reader.ts");
    return withSkillsWrite(context, async (skillContext) => {
      const namedSource = source === undefined ? undefined : resolveSource(skillContext.settings, source, ref);
      const { adopted, skipped } = await adoptSkills(skillContext, new SourceReader(skillContext), {
        ...request,
        source: namedSource,
      });
      return { adopted: adopted.map(describeSkill), skipped, dry_run: request.dry_run === true };
    });
  },
});

export const installOperations = { skillsInstall, skillsUninstall, skillsAdopt };
