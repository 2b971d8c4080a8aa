// Checks the configuration and the store: its folder, git, sync and reflection.
import { accessSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import { GlobalConfig, globalConfigFile, readGlobalConfig } from "../config/files/global-config.ts";
import { llmActions } from "../config/files/llm-config.ts";
import { ProjectConfig, projectConfigFile } from "../config/files/project-config.ts";
import { resolveGitDir } from "../config/projects/checkout.ts";
import { defaultRepositoryName } from "../config/repositories.ts";
import { resolveScope, type Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import type { Context } from "../operations/operation.ts";
import { toAmsError } from "../platform/errors.ts";
import { editCommand, quoteForShell } from "../platform/fs/paths.ts";
import { Git, gitVersion } from "../platform/git.ts";
import { stripCredentials } from "../platform/git-url.ts";
import { chooseLanguageModel, requireApiKey } from "../reflection/llm/model.ts";
import { lastScheduledRun } from "../reflection/schedule.ts";
import { findSecretsInFile } from "../store/git/worktree.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { listOtherUsers } from "../store/walk.ts";
import type { SyncStatus } from "../sync/schemas.ts";
import { readSyncNotices, readSyncStatus } from "../sync/status.ts";
import { describeSecrets } from "../text/secrets/scan.ts";
import type { FindingReporter } from "./check-runner.ts";

export function checkConfiguration({ settings, caller }: Context, report: FindingReporter): Scope {
  const { home, checkout } = settings;
  checkConfigFile(globalConfigFile(home), readGlobalConfig(home), GlobalConfig.shape, settings, report);
  if (checkout?.config)
    checkConfigFile(projectConfigFile(checkout.folder), checkout.config, ProjectConfig.shape, settings, report);
  return resolveScope(settings, caller);
}

function checkConfigFile(path: string, config: object, knownKeys: object, settings: Settings, report: FindingReporter) {
  if (!existsSync(path)) return;
  for (const key of Object.keys(config)) {
    if (Object.hasOwn(knownKeys, key)) continue;
    const reason = Object.hasOwn(GlobalConfig.shape, key)
      ? "counts only in the global configuration"
      : "is not a key that this AMS knows";
    report.warning(`${path}: ${key} ${reason}.`, editCommand(path));
  }
  const secrets = findSecretsInFile(readFileSync(path), settings.config.secrets?.allow ?? []);
  if (secrets.length > 0) report.warning(`${path} ${describeSecrets(secrets)}.`, editCommand(path));
}

/** Returns how many candidates are waiting for review. */
export function checkRepository(store: MemoryStore, { settings, caller }: Context, report: FindingReporter): number {
  const { repository, attached } = store.scope;
  for (const { name, root } of attached)
    if (!existsSync(root))
      report.warning(`The attached repository ${name} is missing: ${root}`, `ams repo detach ${name}`);
  if (!existsSync(repository.root)) {
    // The default repository is created by the first write.
    if (repository.name !== defaultRepositoryName) reportMissingFolder(store.scope, settings, report);
    return 0;
  }
  checkWritable(store.scope, report);
  if ((caller.user ?? settings.user) === undefined) checkDefaultUser(store, report);

  const proposals = new Proposals(store);
  const pendingCount = proposals.listPending().length;
  for (const { path, reason } of proposals.problems)
    report.warning(`${path} cannot be read: ${reason}`, editCommand(join(repository.root, store.userPath(path))));
  return pendingCount;
}

function reportMissingFolder(
  { repository: { name, root } }: Scope,
  { config }: Settings,
  report: FindingReporter,
): void {
  const remote = config.repositories?.[name]?.githubUrl;
  const fix = remote
    ? `ams repo import ${name} ${quoteForShell(stripCredentials(remote))} --force`
    : `ams --repo ${name} backup restore ARCHIVE`;
  report.error(`The folder of repository ${name} is missing: ${root}`, fix);
}

function checkWritable({ repository: { root }, policy: { refusal } }: Scope, report: FindingReporter): void {
  if (refusal?.code === "READ_ONLY") report.warning(refusal.message, "npm install -g @piflow.org/ams@latest");
  else if (refusal) report.error(refusal.message, editCommand(join(root, "repo.json")));
  try {
    accessSync(root, constants.W_OK);
  } catch {
    report.error(`${root} cannot be written.`, `chmod -R u+w ${quoteForShell(root)}`);
  }
}

/** If only other users have files here, the default user name is probably not the one that was meant. */
function checkDefaultUser(store: MemoryStore, report: FindingReporter): void {
  const otherUsers = store.list(store.userPath("")).length === 0 ? listOtherUsers(store.scope) : [];
  if (otherUsers.length === 0) return;
  report.warning(
    `No user is chosen, and ${store.scope.user} has nothing here, unlike ${otherUsers.join(", ")}.`,
    `ams user use ${quoteForShell(otherUsers[0] ?? "")}`,
  );
}

const gitInstallCommands: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "brew install git",
  win32: "winget install Git.Git",
};
/** A younger `index.lock` probably belongs to a git that is still running. */
const minStaleLockMs = 5000;

export function checkGit(
  { root }: MemoryStore,
  report: FindingReporter,
): { version: string | null; initialized: boolean } {
  const version = gitVersion() ?? null;
  const [major = 0, minor = 0] = (version ?? "").split(".").map(Number);
  if (major * 100 + minor < 228)
    report.error(
      `Sync and history need git 2.28 or later, and ${version ? `this is ${version}` : "none is installed"}.`,
      gitInstallCommands[process.platform] ?? "sudo apt install git",
    );
  const initialized = new Git(root).exists;
  const lock = initialized && join(resolveGitDir(root), "index.lock");
  if (lock && Date.now() - (statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > minStaleLockMs)
    report.error(
      `${lock} stops every commit. If no git is running there, one was killed.`,
      `rm ${quoteForShell(lock)}`,
    );
  return { version, initialized };
}

export async function checkSync(store: MemoryStore, report: FindingReporter): Promise<SyncStatus> {
  const status = await readSyncStatus(store);
  const { state, last, held, behind } = status;
  if (state === "conflict" && last?.error?.conflicts)
    report.warning(last.error.message, "ams sync --keep both   # or mine, or theirs");
  else if (state === "conflict")
    report.warning(
      last?.error
        ? `${last.error.message} ${last.error.fix}`
        : "A git command that was run by hand has left a conflict.",
      `git -C ${quoteForShell(store.root)} status`,
    );
  else if (state === "failed")
    report.warning(`The last sync failed: ${last?.error?.message} ${last?.error?.fix}`, "ams sync");
  else if (behind > 0) report.warning("The remote has changes that this machine has not taken in.", "ams sync");
  for (const { path, reason } of held)
    report.warning(`${path} ${reason}, so it is not committed.`, editCommand(join(store.root, path)));
  for (const { id, stands, overruled } of readSyncNotices(store).overruled)
    report.warning(
      `Two machines decided ${id}: the earlier ${stands} stands, and the later ${overruled} was overruled.`,
      "ams sync",
    );
  return status;
}

export const usesReflection = ({ config }: Settings) =>
  Boolean(config.llm || config.reflection || process.env.AMS_LLM_MODEL);

/** Returns the language models' names, without calling any. AMS works without a model, so each problem is only a warning. */
export function checkReflection(store: MemoryStore, { config }: Settings, report: FindingReporter): string[] {
  const fixesByMessage = new Map<string, string>();
  const names = llmActions.flatMap((action) => {
    try {
      const model = chooseLanguageModel(config.llm, { action }, process.env);
      if (model) requireApiKey(process.env, model);
      return model?.name ?? [];
    } catch (error) {
      const { message, fix } = toAmsError(error);
      fixesByMessage.set(message, fix);
      return [];
    }
  });
  const lastRun = config.reflection && lastScheduledRun(store);
  if (lastRun?.problem)
    fixesByMessage.set(`The scheduled run of ${lastRun.at} failed: ${lastRun.problem.message}`, lastRun.problem.fix);
  for (const [message, fix] of fixesByMessage) report.warning(message, fix);
  return uniq(names);
}
