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
  const files = [
    { path: globalConfigFile(home), config: readGlobalConfig(home), known: GlobalConfig.shape },
    ...(checkout?.config
      ? [{ path: projectConfigFile(checkout.folder), config: checkout.config, known: ProjectConfig.shape }]
      : []),
  ];
  for (const { path, config, known } of files.filter((file) => existsSync(file.path))) {
    const edit = editCommand(path);
    for (const key of Object.keys(config).filter((one) => !Object.hasOwn(known, one))) {
      const why = Object.hasOwn(GlobalConfig.shape, key)
        ? "counts only in the global configuration"
        : "is not a key that this AMS knows";
      report.warning(`${path}: ${key} ${why}.`, edit);
    }
    const found = findSecretsInFile(readFileSync(path), settings.config.secrets?.allow ?? []);
    if (found.length > 0) report.warning(`${path} ${describeSecrets(found)}.`, edit);
  }
  return resolveScope(settings, caller);
}

/** Returns how many candidates are waiting. */
export function checkRepository(store: MemoryStore, { settings, caller }: Context, report: FindingReporter): number {
  const isChosen = (caller.user ?? settings.user) !== undefined;
  const { repository, policy, attached } = store.scope;
  for (const { name, root } of attached.filter((one) => !existsSync(one.root)))
    report.warning(`The attached repository ${name} is missing: ${root}`, `ams repo detach ${name}`);
  if (!existsSync(repository.root)) {
    const remote = settings.config.repositories?.[repository.name]?.githubUrl;
    if (repository.name !== defaultRepositoryName)
      report.error(
        `The folder of repository ${repository.name} is missing: ${repository.root}`,
        remote
          ? `ams repo import ${repository.name} ${quoteForShell(stripCredentials(remote))} --force`
          : `ams --repo ${repository.name} backup restore ARCHIVE`,
      );
    return 0;
  }
  if (policy.refusal?.code === "READ_ONLY")
    report.warning(policy.refusal.message, "npm install -g @piflow.org/ams@latest");
  else if (policy.refusal) report.error(policy.refusal.message, editCommand(join(repository.root, "repo.json")));
  try {
    accessSync(repository.root, constants.W_OK);
  } catch {
    report.error(`${repository.root} cannot be written.`, `chmod -R u+w ${quoteForShell(repository.root)}`);
  }
  const others = store.list(store.userPath("")).length === 0 ? listOtherUsers(store.scope) : [];
  if (others.length > 0 && !isChosen)
    report.warning(
      `No user is chosen, and ${store.scope.user} has nothing here, unlike ${others.join(", ")}.`,
      `ams user use ${quoteForShell(others[0] ?? "")}`,
    );
  const proposals = new Proposals(store);
  const waiting = proposals.listPending().length;
  for (const { path, reason } of proposals.problems)
    report.warning(`${path} cannot be read: ${reason}`, editCommand(join(repository.root, store.userPath(path))));
  return waiting;
}

export function checkGit(
  { root }: MemoryStore,
  report: FindingReporter,
): { version: string | null; initialized: boolean } {
  const version = gitVersion() ?? null;
  const [major = 0, minor = 0] = (version ?? "").split(".").map(Number);
  if (major * 100 + minor < 228) {
    const install =
      process.platform === "darwin"
        ? "brew install git"
        : process.platform === "win32"
          ? "winget install Git.Git"
          : "sudo apt install git";
    report.error(
      `Sync and history need git 2.28 or later, and ${version ? `this is ${version}` : "none is installed"}.`,
      install,
    );
  }
  const initialized = new Git(root).exists;
  const lock = initialized && join(resolveGitDir(root), "index.lock");
  // A younger one is likely some running git's.
  if (lock && Date.now() - (statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > 5000)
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

/** Contacts no model. The memory works without one, so all that it finds is a warning. Returns the models' names. */
export function checkReflection(store: MemoryStore, { config }: Settings, report: FindingReporter): string[] {
  const problems = new Map<string, string>();
  const names = llmActions.flatMap((action) => {
    try {
      const model = chooseLanguageModel(config.llm, { action }, process.env);
      if (model) requireApiKey(process.env, model);
      return model?.name ?? [];
    } catch (error) {
      const { message, fix } = toAmsError(error);
      problems.set(message, fix);
      return [];
    }
  });
  const last = config.reflection && lastScheduledRun(store);
  if (last?.problem) problems.set(`The scheduled run of ${last.at} failed: ${last.problem.message}`, last.problem.fix);
  for (const [message, fix] of problems) report.warning(message, fix);
  return uniq(names);
}
