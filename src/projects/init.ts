import { homedir } from "node:os";
import { recordProjectEnabled } from "../config/enabled-projects.ts";
import { globalConfigFile, updateGlobalConfig } from "../config/files/global-config.ts";
import { projectConfigFile, updateProjectConfig } from "../config/files/project-config.ts";
import { checkName } from "../config/names.ts";
import { type Checkout, checkoutAt } from "../config/projects/checkout.ts";
import { bindProject } from "../config/repositories.ts";
import { resolveMemoryTarget, resolveScope } from "../config/scope.ts";
import { reloadContext } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { realPath } from "../platform/fs/paths.ts";
import { randomId } from "../platform/hash.ts";
import { chooseActiveUser } from "../users/active-user.ts";
import type { ProjectInitInput } from "./schemas.ts";

// Setting up a project's folder, and turning memory on or off in it.

/** Returns the caller's project, or their working folder itself if they are in none or ask for that with `here`. */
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

/**
 * Writes the project's configuration, binds it to a repository, registers it there, and writes the agents'
 * instructions.
 */
export async function initProject(context: Context, { name, separate, here, instructions }: ProjectInitInput) {
  // Set-up imports this file at start-up, so the heavy modules are loaded here.
  const { standardInstructionFiles, writeInstructions } = await import("../agents/install/instructions.ts");
  const { ensureProject } = await import("../transactions/write-context.ts");
  const { settings, caller } = context;
  const before = checkoutToSetUp(context, here);
  const { repository } = resolveScope({ ...settings, checkout: before }, caller);
  if (name !== undefined) checkName("project", name);
  const user = await chooseActiveUser(context);

  const needsId = (separate && !before.config?.separate) || (!before.git && !before.config?.id);
  await updateProjectConfig(before.folder, {
    // A worktree may have used the main worktree's file until now.
    ...before.config,
    ...(name && { name }),
    ...(separate && { separate }),
    ...(needsId && { id: randomId() }),
  });
  const checkout = checkoutAt(before.folder);
  await updateGlobalConfig(settings.home, (config) => {
    bindProject(settings.home, config, repository, checkout);
    // Sending one project to a team server must not change the machine's default.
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
}

export async function setProjectEnabled(context: Context, enabled: boolean, here: boolean | undefined) {
  const checkout = checkoutToSetUp(context, here);
  const { folder, config } = checkout;
  await updateProjectConfig(folder, { ...config, enabled });
  const { settings, caller } = context;
  recordProjectEnabled(settings.home, resolveMemoryTarget(settings, caller).repository.root, checkout, enabled);
  return { enabled, folder, config: projectConfigFile(folder) };
}
