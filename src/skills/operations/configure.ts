import * as z from "zod";
import { clients } from "../../agents/clients/index.ts";
import { formatAlternatives } from "../../agents/clients/names.ts";
import { ConfigName, GitRef, WatchedPackage } from "../../config/files/skills-config.ts";
import { defineOperation } from "../../operations/operation.ts";
import { flag, text } from "../../operations/schemas.ts";
import { PackageStatus, ScopeSummary, SourceSummary } from "../schemas.ts";

const agentsWithSkills = clients.flatMap(({ name, skillFolders }) => (skillFolders ? name : [])).sort();

const Removed = z.object({ removed: z.string() });

const skillsSources = defineOperation({
  name: "skills_sources",
  summary: "List the sources, with their layouts and skills",
  command: "skills sources",
  aliases: ["skills sources list"],
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({ sources: z.array(SourceSummary) }),
  async run(_input, context) {
    const { describeSources } = await import("../settings.ts");
    const { openSkillContext } = await import("../transactions.ts");
    return { sources: await describeSources(openSkillContext(context)) };
  },
});

const skillsSourcesAdd = defineOperation({
  name: "skills_sources_add",
  summary: "Add a git repository as a source, or point a source at another",
  command: "skills sources add <url>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    url: text(2000).describe("https, ssh or a local path"),
    name: ConfigName.optional().describe("a name for the source (default: the repository's name)"),
    ref: GitRef.optional().describe("the branch, tag or commit to follow"),
  }),
  output: SourceSummary,
  async run(input, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { addSource } = await import("../settings.ts");
    return withSkillsWrite(context, (skillContext) => addSource(skillContext, input));
  },
});

const skillsSourcesRemove = defineOperation({
  name: "skills_sources_remove",
  summary: "Remove a source that no skill uses",
  command: "skills sources remove <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: ConfigName.describe("the source") }),
  output: Removed,
  async run({ name }, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { removeSource } = await import("../settings.ts");
    await withSkillsWrite(context, (skillContext) => removeSource(skillContext, name));
    return { removed: name };
  },
});

const skillsScopes = defineOperation({
  name: "skills_scopes",
  summary: "List the scopes: which folders get a skill, and whether its text is indexed",
  command: "skills scopes",
  aliases: ["skills scopes list"],
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({ scopes: z.array(ScopeSummary) }),
  async run(_input, context) {
    const { describeScopes } = await import("../settings.ts");
    const { openSkillContext } = await import("../transactions.ts");
    return { scopes: describeScopes(openSkillContext(context)) };
  },
});

const skillsScopesAdd = defineOperation({
  name: "skills_scopes_add",
  summary: "Make a scope, or change one",
  command: "skills scopes add <name>",
  aliases: ["skills scopes set <name>"],
  flags: { agents: "agent", folders: "folder" },
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name: ConfigName.describe("the scope"),
    agents: z
      .array(text(40))
      .optional()
      .describe(`${formatAlternatives(agentsWithSkills)}; may be repeated`),
    folders: z.array(text(4000)).optional().describe("another folder of skills; may be repeated"),
    in_project: flag("the folders are in the project"),
    index: flag("make its skills' text searchable, as procedures; --no-index stops that"),
  }),
  output: ScopeSummary,
  async run({ name, in_project: inProject, ...scope }, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { addScope } = await import("../settings.ts");
    return withSkillsWrite(context, (skillContext) => addScope(skillContext, name, { ...scope, inProject }));
  },
});

const skillsScopesRemove = defineOperation({
  name: "skills_scopes_remove",
  summary: "Remove an empty scope, or reset a built-in one",
  command: "skills scopes remove <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: ConfigName.describe("the scope") }),
  output: Removed,
  async run({ name }, context) {
    const { withSkillsWrite } = await import("../transactions.ts");
    const { removeScope } = await import("../settings.ts");
    await withSkillsWrite(context, (skillContext) => removeScope(skillContext, name));
    return { removed: name };
  },
});

const skillsPackages = defineOperation({
  name: "skills_packages",
  summary: "Check the watched packages for newer releases, without upgrading them",
  command: "skills packages",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    add: z.array(WatchedPackage).optional().describe("watch npm:NAME or pypi:NAME, perhaps with your @VERSION"),
    remove: z.array(WatchedPackage).optional().describe("stop watching one"),
  }),
  output: z.object({ packages: z.array(PackageStatus), passed: z.boolean() }),
  async run({ add = [], remove = [] }, context) {
    const { watchPackages } = await import("../updates/packages.ts");
    const packages = await watchPackages(context, { add, remove });
    return { packages, passed: packages.every(({ error }) => !error) };
  },
});

export const configureOperations = {
  skillsSources,
  skillsSourcesAdd,
  skillsSourcesRemove,
  skillsScopes,
  skillsScopesAdd,
  skillsScopesRemove,
  skillsPackages,
};
