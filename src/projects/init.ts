import { homedir } from "node:os";
import * as z from "zod";
import { recordProjectEnabled } from "../config/enabled-projects.ts";
import { globalConfigFile, updateGlobalConfig } from "../config/files/global-config.ts";
import { projectConfigFile, updateProjectConfig } from "../config/files/project-config.ts";
import { checkName, namePattern, nameRule } from "../config/names.ts";
import { type Checkout, checkoutAt } from "../config/projects/checkout.ts";
import { bindProject } from "../config/repositories.ts";
import { loginName, resolveMemoryTarget, resolveScope } from "../config/scope.ts";
import { reloadContext } from "../operations/context.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { FileChange, flag, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { realPath } from "../platform/fs/paths.ts";
import { randomId } from "../platform/hash.ts";
import { setActiveUser } from "../users/operations.ts";

/** The project that the caller is in; else, or if asked, their folder itself. */
export function checkoutToSetUp({ settings: { checkout, workingFolder, home } }: Context, here = false): Checkout {
  if (checkout && !here) return checkout;
  const folder = realPath(workingFolder ?? homedir());
  if (folder !== realPath(homedir()) && realPath(projectConfigFile(folder)) !== realPath(globalConfigFile(home)))
    return checkoutAt(folder);
  throw new AmsError(
    "UNKNOWN_PROJECT",
    `${folder} is a home folder, not a project.`,
    "Run this in the project's folder.",
  );
}

async function askForUser({ caller, monitor }: Context): Promise<string | undefined> {
  for (;;) {
    const answer = await caller.person?.ask(`Choose an AMS memory username [${loginName()}]: `);
    const name = answer?.trim() === "" ? loginName() : answer?.trim();
    if (name === undefined || namePattern.test(name)) return name;
    monitor.say?.(nameRule);
  }
}

/** The machine's user. A person is asked for one if none has been chosen. */
export async function chooseActiveUser(context: Context): Promise<string | undefined> {
  const { settings, caller } = context;
  const asked = (caller.user ?? settings.user) === undefined ? await askForUser(context) : undefined;
  return asked === undefined ? settings.user : setActiveUser(settings, asked);
}

const here = flag("make this very folder the project, such as one package of a monorepo");

export const projectInit = defineOperation({
  name: "project_init",
  summary: "Set up this project: its configuration, its repository, the index and the agents' instructions",
  command: "project init",
  aliases: ["init"],
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name: text(200).optional().describe("pin a name; checkouts that pin the same one are one project"),
    separate: flag("keep a fork's memory apart from its origin's"),
    here,
    instructions: z.boolean().default(true).describe("leave AGENTS.md, CLAUDE.md and the like as they are"),
  }),
  output: z.object({
    enabled: z.boolean(),
    project: z.object({ id: z.string().nullable(), name: z.string(), folder: z.string() }),
    config: z.string(),
    repository: z.string(),
    memory_dir: z.string(),
    user: z.string(),
    instructions: z.array(FileChange),
  }),
  async run({ name, separate, here, instructions }, context) {
    const { standardInstructionFiles, writeInstructions } = await import("../agents/install/instructions.ts");
    const { ensureProject } = await import("../transactions/write-context.ts");
    const { settings, caller } = context;
    const before = checkoutToSetUp(context, here);
    const { repository } = resolveScope({ ...settings, checkout: before }, caller);
    if (name !== undefined) checkName("project", name);
    const user = await chooseActiveUser(context);

    const needsId = (separate && !before.config?.separate) || (!before.git && !before.config?.id);
    await updateProjectConfig(before.folder, {
      // A worktree may have gone by the main one's file until now.
      ...before.config,
      ...(name && { name }),
      ...(separate && { separate }),
      ...(needsId && { id: randomId() }),
    });
    const checkout = checkoutAt(before.folder);
    await updateGlobalConfig(settings.home, (config) => {
      bindProject(settings.home, config, repository, checkout);
      // One project that goes to a server does not take the machine with it.
      if (caller.repository !== undefined && !repository.server) config.activeRepository = repository.name;
    });

    const enabled = checkout.config?.enabled !== false;
    const inProject = reloadContext(context, { checkout, user });
    const scope = resolveScope(inProject.settings, caller);
    const project =
      enabled && !scope.policy.refusal
        ? (await ensureProject(inProject, { needsFreshIndex: true })).project
        : scope.project;
    return {
      enabled,
      project: { id: project?.id ?? null, name: project?.name ?? "", folder: checkout.folder },
      config: projectConfigFile(checkout.folder),
      repository: repository.name,
      memory_dir: repository.root,
      user: scope.user,
      instructions: await writeInstructions(
        { folder: checkout.folder, home: settings.home },
        instructions ? standardInstructionFiles : [],
      ),
    };
  },
});

function defineSwitch(verb: "enable" | "disable", summary: string) {
  return defineOperation({
    name: `project_${verb}`,
    summary,
    command: `project ${verb}`,
    aliases: [verb],
    surfaces: ["cli"],
    effect: "write",
    input: z.strictObject({ here }),
    output: z.object({ enabled: z.boolean(), folder: z.string(), config: z.string() }),
    async run({ here }, context) {
      const checkout = checkoutToSetUp(context, here);
      const { folder, config } = checkout;
      const enabled = verb === "enable";
      await updateProjectConfig(folder, { ...config, enabled });
      const { settings, caller } = context;
      recordProjectEnabled(settings.home, resolveMemoryTarget(settings, caller).repository.root, checkout, enabled);
      return { enabled, folder, config: projectConfigFile(folder) };
    },
  });
}

export const projectEnable = defineSwitch("enable", "Turn memory on in this project");
export const projectDisable = defineSwitch("disable", "Turn memory off in this project; nothing is deleted");
