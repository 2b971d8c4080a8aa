import { statSync } from "node:fs";
import { join } from "node:path";
import { type GlobalConfig, readGlobalConfig, updateGlobalConfig } from "../config/files/global-config.ts";
import { checkName } from "../config/names.ts";
import {
  checkMemoryRemote,
  listRegistrations,
  listRepositories,
  type Repository,
  setRepositoryUser,
} from "../config/repositories.ts";
import { requestedUser, resolveScope } from "../config/scope.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath, quoteForShell } from "../platform/fs/paths.ts";
import { Git } from "../platform/git.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { createOrAdopt, ensureManaged } from "../store/repository.ts";
import { describeWhatIsSent } from "../sync/audience.ts";
import { cloneInto, planClone } from "../sync/clone.ts";
import { setRemote } from "../sync/command.ts";
import { createOnGitHub, ghNotInstalled, gitHubNameOf, hasGitHubCli } from "../sync/github.ts";
import { adoptClone } from "../sync/sync.ts";
import { chooseUserName } from "../sync/user-identity.ts";
import { describeRepository, requireFreeName } from "./registrations.ts";
import type { GitHubOutcome, RepoAddInput, RepoImportInput } from "./schemas.ts";

/** Registers a folder as a repository. An empty or new folder is laid out, and any other is adopted as it is. */
export async function addRepository(context: Context, { name, dir, index_dir, github }: RepoAddInput) {
  const { home } = context.settings;
  if (/:\/\/|^\w+@[\w.-]+:/.test(dir))
    throw new AmsError("INVALID_INPUT", "dir: that is a URL, not a folder.", "Use `ams repo import NAME URL`.");
  const { store, created } = await updateGlobalConfig(home, async (config) => {
    requireFreeName(home, config, name);
    const entry = { memoryDir: absolutePath(dir), indexDir: index_dir && absolutePath(index_dir) };
    config.repositories = { ...config.repositories, [name]: entry };
    const store = storeNamed(context, config, name);
    checkIndexDir(store.scope.repository, listRepositories(home, config));
    const created = (await createOrAdopt(store, context.monitor)) === "created";
    // A clone that was made by hand has its users already.
    if (!created) await avoidUserNameClash(store, config, context);
    return { store, created };
  });
  const outcome = created
    ? await offerGitHub(store, context, github)
    : { created: false, reason: "the folder was adopted; `ams sync --github` makes one" };
  return { ...describeRepository(store.scope.repository, readGlobalConfig(home)), created, github: outcome };
}

/** Clones a repository and registers it. */
export async function importRepository(context: Context, input: RepoImportInput) {
  const { name, dry_run = false, force = false } = input;
  const { settings, monitor } = context;
  checkName("repository", name);
  const url = checkMemoryRemote(input.url, settings.checkout);
  const register = (config: GlobalConfig) => registerClone(context, config, { ...input, url });

  // The plan is made on a copy of the configuration that is never saved.
  const plannedConfig = readGlobalConfig(settings.home);
  const { root, scope } = register(plannedConfig);
  const step = await planClone(root, url, force);
  const answer = {
    ...describeRepository(scope.repository, plannedConfig),
    user: scope.user,
    dry_run,
    actions: [step, "add_user" as const, "register" as const],
  };
  if (dry_run) return answer;

  if (step === "clone") await cloneInto(root, url, monitor.signal);
  const store = await updateGlobalConfig(settings.home, async (config) => {
    const isNew = !listRegistrations(config).has(name);
    const cloned = register(config);
    return isNew || step === "clone" ? avoidUserNameClash(cloned, config, context) : cloned;
  });
  if (step === "set_remote") await setRemote(store, url);
  const { refusal } = store.scope.policy;
  // An empty remote looks like the user's own, as it does to `sync --remote`.
  if (step === "clone" && !(await new Git(root).hasCommit()))
    for (const line of describeWhatIsSent(store, settings.config.history?.sync === true)) monitor.say?.(line);
  if (refusal) monitor.say?.(`${refusal.message} ${refusal.fix}`);
  else
    await store.withLock("files", async () => {
      await ensureManaged(store);
      if (step === "clone") await adoptClone(store);
    });
  return { ...answer, user: store.scope.user };
}

/** Adds the clone to `config`, and returns its store. */
function registerClone(
  context: Context,
  config: GlobalConfig,
  { name, url, dir, force }: RepoImportInput,
): MemoryStore {
  const { home } = context.settings;
  const earlier = force ? listRegistrations(config).get(name) : undefined;
  if (!earlier) requireFreeName(home, config, name);
  const memoryDir = dir ? absolutePath(dir) : (earlier?.memoryDir ?? join(home, "repositories", name));
  const entry = { ...earlier, memoryDir, githubUrl: url };
  config.repositories = { ...config.repositories, [name]: entry };
  // On a new machine, the user that is named here is who the person is.
  config.activeUser ??= context.caller.user;
  const store = storeNamed(context, config, name);
  const importCommand = `ams repo import ${name} ${quoteForShell(url)} --user ${store.scope.user}`;
  Object.assign(entry, { source: { type: "git", url, importCommand, importedAt: new Date().toISOString() } });
  return store;
}

function storeNamed({ settings, caller }: Context, config: GlobalConfig, repository: string): MemoryStore {
  return new MemoryStore(
    resolveScope({ ...settings, config, checkout: undefined }, { user: caller.user, repository }),
    settings.home,
  );
}

/**
 * Gives the user another name in a repository where theirs is another person's. Returns the store to continue with.
 */
async function avoidUserNameClash(store: MemoryStore, config: GlobalConfig, context: Context): Promise<MemoryStore> {
  const { repository, user } = store.scope;
  const requestedName = requestedUser(context.settings, context.caller);
  if (listRegistrations(config).get(repository.name)?.users?.[requestedName]) return store;
  const { name, notice } = await chooseUserName(store, context.caller.user !== undefined);
  if (notice) context.monitor.say?.(notice);
  if (name === user) return store;
  setRepositoryUser(config, repository, requestedName, name);
  return storeNamed(context, config, repository.name);
}

function checkIndexDir({ name, indexDir }: Repository, all: readonly Repository[]): void {
  const clashing = all.find((other) => other.name !== name && other.indexDir === indexDir);
  const isFile = statSync(indexDir, { throwIfNoEntry: false })?.isDirectory() === false;
  if (!clashing && !isFile) return;
  const problem = clashing ? `already holds the index of ${clashing.name}` : "is a file, not a folder";
  throw new AmsError("INVALID_INPUT", `${indexDir} ${problem}.`, "Name another INDEX_DIR, or leave it out.");
}

/** Creates a GitHub remote only if the flag or the person says so, since nothing may leave the machine unasked. */
async function offerGitHub(
  store: MemoryStore,
  { caller }: Context,
  wanted: boolean | undefined,
): Promise<GitHubOutcome> {
  const name = gitHubNameOf(store.scope.user, store.scope.repository.name);
  if (wanted === undefined && caller.person && !(await hasGitHubCli()))
    return { created: false, reason: ghNotInstalled };
  const answer =
    wanted ?? /^y/i.test((await caller.person?.ask(`Create the private GitHub repository ${name}? [y/N] `)) ?? "");
  if (!answer) return { created: false, reason: "it was not asked for; `ams sync --github` makes one" };
  const outcome = await createOnGitHub(name);
  if ("url" in outcome) await setRemote(store, outcome.url);
  return { created: "url" in outcome, ...outcome };
}
