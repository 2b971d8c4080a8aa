import { statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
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
import { type Context, defineOperation } from "../operations/operation.ts";
import { dry_run, flag, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath, quoteForShell } from "../platform/fs/paths.ts";
import { Git } from "../platform/git.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { setRemote } from "../sync/operations.ts";
import { describeRepository, RepositoryDescription, repositoryName, requireFreeName } from "./operations.ts";

function storeNamed({ settings, caller }: Context, config: GlobalConfig, repository: string): MemoryStore {
  return new MemoryStore(
    resolveScope({ ...settings, config, checkout: undefined }, { user: caller.user, repository }),
    settings.home,
  );
}

/** Gives the user another name in a repository where theirs is another person's. Returns the ledger to go on with. */
async function avoidUserNameClash(store: MemoryStore, config: GlobalConfig, context: Context): Promise<MemoryStore> {
  const { chooseUserName } = await import("../sync/user-identity.ts");
  const { repository, user } = store.scope;
  const asked = requestedUser(context.settings, context.caller);
  if (listRegistrations(config).get(repository.name)?.users?.[asked]) return store;
  const { name, notice } = await chooseUserName(store, context.caller.user !== undefined);
  if (notice) context.monitor.say?.(notice);
  if (name === user) return store;
  setRepositoryUser(config, repository, asked, name);
  return storeNamed(context, config, repository.name);
}

function checkIndexDir({ name, indexDir }: Repository, all: readonly Repository[]): void {
  const sharer = all.find((other) => other.name !== name && other.indexDir === indexDir);
  const isFile = statSync(indexDir, { throwIfNoEntry: false })?.isDirectory() === false;
  if (!sharer && !isFile) return;
  const problem = sharer ? `already holds the index of ${sharer.name}` : "is a file, not a folder";
  throw new AmsError("INVALID_INPUT", `${indexDir} ${problem}.`, "Name another INDEX_DIR, or leave it out.");
}

const GitHub = z.object({ created: z.boolean(), url: z.string().optional(), reason: z.string().optional() });

export const repoAdd = defineOperation({
  name: "repo_add",
  summary: "Create a memory repository, or adopt a folder of Markdown as one",
  command: "repo add <name> <dir> [index_dir]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name: repositoryName,
    dir: text(4000).describe("its folder; files already there are never changed"),
    index_dir: text(4000).optional().describe("where to keep its index (default: under AMS_HOME)"),
    github: flag("make a private remote with the GitHub CLI; --no-github skips the question"),
  }),
  output: RepositoryDescription.extend({ created: z.boolean(), github: GitHub }),
  async run({ name, dir, index_dir, github }, context) {
    const { createOrAdopt } = await import("../store/repository.ts");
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
  },
});

/** Nothing leaves the machine unasked. */
async function offerGitHub(
  store: MemoryStore,
  { caller }: Context,
  wanted: boolean | undefined,
): Promise<z.output<typeof GitHub>> {
  const { createOnGitHub, gitHubNameOf, hasGitHubCli, ghNotInstalled } = await import("../sync/github.ts");
  const name = gitHubNameOf(store.scope.user, store.scope.repository.name);
  if (wanted === undefined && caller.person && !(await hasGitHubCli()))
    return { created: false, reason: ghNotInstalled };
  const answer =
    wanted ?? /^y/i.test((await caller.person?.ask(`Create the private GitHub repository ${name}? [y/N] `)) ?? "");
  if (!answer) return { created: false, reason: "it was not asked for; `ams sync --github` makes one" };
  const made = await createOnGitHub(name);
  if ("url" in made) await setRemote(store, made.url);
  return { created: "url" in made, ...made };
}

export const repoImport = defineOperation({
  name: "repo_import",
  summary: "Clone a memory repository, and register it",
  command: "repo import <name> <url>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name: repositoryName,
    url: text(2000).describe("https, ssh or a local path, with no credentials"),
    dir: text(4000).optional().describe("where to clone it (default: under AMS_HOME)"),
    dry_run,
    force: flag("update the remote of a repository that has this name"),
  }),
  output: RepositoryDescription.extend({
    user: z.string(),
    dry_run: z.boolean(),
    actions: z.array(z.enum(["clone", "reuse", "set_remote", "add_user", "register"])),
  }),
  async run({ name, url: written, dir, dry_run = false, force = false }, context) {
    const [{ cloneInto, planClone }, { adoptClone }, { describeWhatIsSent }, { ensureManaged }] = await Promise.all([
      import("../sync/clone.ts"),
      import("../sync/sync.ts"),
      import("../sync/audience.ts"),
      import("../store/repository.ts"),
    ]);
    const { home } = context.settings;
    checkName("repository", name);
    const url = checkMemoryRemote(written, context.settings.checkout);

    function register(config: GlobalConfig): MemoryStore {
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

    const planned = readGlobalConfig(home);
    const { root, scope } = register(planned);
    const step = await planClone(root, url, force);
    const answer = {
      ...describeRepository(scope.repository, planned),
      user: scope.user,
      dry_run,
      actions: [step, "add_user" as const, "register" as const],
    };
    if (dry_run) return answer;

    if (step === "clone") await cloneInto(root, url, context.monitor.signal);
    const store = await updateGlobalConfig(home, async (config) => {
      const isNew = !listRegistrations(config).has(name);
      const cloned = register(config);
      return isNew || step === "clone" ? avoidUserNameClash(cloned, config, context) : cloned;
    });
    if (step === "set_remote") await setRemote(store, url);
    const { refusal } = store.scope.policy;
    // An empty remote looks like the user's own, as it does to `sync --remote`.
    if (step === "clone" && !(await new Git(root).hasCommit()))
      for (const line of describeWhatIsSent(store, context.settings.config.history?.sync === true))
        context.monitor.say?.(line);
    if (refusal) context.monitor.say?.(`${refusal.message} ${refusal.fix}`);
    else
      await store.withLock("files", async () => {
        await ensureManaged(store);
        if (step === "clone") await adoptClone(store);
      });
    return { ...answer, user: store.scope.user };
  },
});
