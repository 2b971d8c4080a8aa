import { updateGlobalConfig } from "../config/files/global-config.ts";
import { checkMemoryRemote, ensureRegistration } from "../config/repositories.ts";
import { resolveScope } from "../config/scope.ts";
import { refreshAllTiers } from "../indexing/refresh.ts";
import { storeOf } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import { Git } from "../platform/git.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { refreshProjectRecord } from "../store/projects.ts";
import { requirePerson } from "../transactions/actor.ts";
import { actorOf, openStore } from "../transactions/write-context.ts";
import { describeWhatIsSent, forgetAudience, type RecordsSetting, saveRecordsSetting } from "./audience.ts";
import { createOnGitHub, gitHubNameOf } from "./github.ts";
import { Remote } from "./remote.ts";
import { type SyncInput, type SyncOutput, type SyncStatus, syncSteps } from "./schemas.ts";
import { clearSyncNotices, forgetAttempt, isSyncDue, readSyncNotices, readSyncStatus } from "./status.ts";
import { prepareForSync, type SyncRequest, syncRepository } from "./sync.ts";

// What `ams sync` does around the exchange in sync.ts: status, dry runs, settings and attached repositories.

const defaultIntervalSeconds = 300;

export async function runSyncCommand(context: Context, input: SyncInput): Promise<SyncOutput> {
  const { settings, scope, caller, monitor } = context;
  requireCommandLine(context, input);
  const url = input.remote === undefined ? undefined : checkMemoryRemote(input.remote, settings.checkout);
  const store = input.status || input.dry_run ? storeOf(context) : await openStore(context, scope);
  const request = toSyncRequest(input);
  const readStatus = () => readStatusWithNotices(context, store, input);

  if (input.status) return readStatus();
  if (input.dry_run) {
    const status = await readStatus();
    return { ...status, plan: planSteps(input, request, status) };
  }
  if (input.auto && !input.force && !isSyncDue(store, settings.config.sync?.intervalSeconds ?? defaultIntervalSeconds))
    return { ...(await readStatus()), throttled: true };
  if (input.keep) requirePerson({ store, actor: actorOf(context, scope) }, "ams sync --keep");

  await prepareForSync(store, input);
  // The setting is saved before the remote, which the daemon may push to at once.
  if (input.records) await changeRecordsSetting(store, input.records);
  const formerRemote = setsRemote(input) ? (await readSyncStatus(store)).remote : null;
  if (setsRemote(input)) await setRemote(store, url ?? (await createGitHubRemote(store)));
  await refreshProjectRecord(store, settings.checkout);

  const result = await syncRepository(store, request, monitor);
  const attached = request.pull ? await pullAttached(context) : [];
  if ([result, ...attached].some(({ pulled }) => pulled > 0)) await refreshAllTiers(context);

  const status = await readStatus();
  if (formerRemote && formerRemote !== status.remote)
    status.sends?.unshift(`This replaces the remote ${formerRemote}, which your other machines still use.`);
  const isSeenByPerson = !input.auto && caller.agent === undefined && caller.channel !== "mcp";
  if (isSeenByPerson) clearSyncNotices(store);
  return { ...status, ...result, ...(attached.length > 0 && { attached }) };
}

const setsRemote = (input: SyncInput) => input.remote !== undefined || input.github === true;

function requireCommandLine({ caller }: Context, input: SyncInput): void {
  if (caller.channel === "cli") return;
  if (setsRemote(input) || input.adopt)
    throw new AmsError(
      "INVALID_INPUT",
      "remote, github and adopt are for the command line alone.",
      "Ask the user to run `ams sync --remote URL`.",
    );
  if (input.records)
    throw new AmsError(
      "INVALID_INPUT",
      "records is for the command line alone.",
      "Ask the user to run `ams sync --records`.",
    );
}

function toSyncRequest(input: SyncInput): SyncRequest {
  // Setting a remote sends nothing to it.
  const both = !input.pull && !input.push && !setsRemote(input);
  const { keep, rewritten } = input;
  return { pull: input.pull || both || rewritten !== undefined, push: input.push || both, keep, rewritten };
}

async function readStatusWithNotices(
  { scope, settings }: Context,
  store: MemoryStore,
  input: SyncInput,
): Promise<SyncOutput> {
  const { overruled, notices } = readSyncNotices(store);
  return {
    repository: scope.repository.name,
    ...(await readSyncStatus(store)),
    overruled: [...overruled],
    ...(notices.length > 0 && { notices: [...notices] }),
    ...(setsRemote(input) && {
      sends: describeWhatIsSent(store, settings.config.history?.sync === true, input.records),
    }),
  };
}

function planSteps(input: SyncInput, request: SyncRequest, status: SyncStatus): SyncOutput["plan"] {
  const hasRemote = setsRemote(input) || status.remote !== null;
  const hasChanges = status.uncommitted > 0 || status.state === "not_tracked";
  const isPlanned = {
    create_remote: input.github,
    set_remote: setsRemote(input),
    commit: hasChanges,
    pull: hasRemote && request.pull,
    push: hasRemote && request.push && (hasChanges || status.ahead > 0 || setsRemote(input)),
  };
  return syncSteps.filter((step) => isPlanned[step]);
}

async function changeRecordsSetting(store: MemoryStore, setting: RecordsSetting): Promise<void> {
  await store.withLock("files", () => saveRecordsSetting(store, setting));
  // Choosing `auto` asks for the remote to be judged by who uses it now.
  if (setting === "auto") forgetAudience(new Git(store.root));
}

export async function setRemote(store: MemoryStore, url: string): Promise<void> {
  await store.withLock("git", () => Remote.set(new Git(store.root), url));
  forgetAttempt(store);
  await updateGlobalConfig(store.home, (config) => {
    ensureRegistration(config, store.scope.repository).githubUrl = url;
  });
}

async function createGitHubRemote({ scope }: MemoryStore): Promise<string> {
  const created = await createOnGitHub(gitHubNameOf(scope.user, scope.repository.name));
  if ("url" in created) return created.url;
  throw new AmsError(
    "SYNC_FAILED",
    `No GitHub remote was made: ${created.reason}.`,
    "Install gh and run `gh auth login`, or use `ams sync --remote URL`.",
  );
}

/** Keeps attached team repositories fresh. A failure in one is reported, and does not fail the user's own sync. */
async function pullAttached(context: Context) {
  const outcomes = [];
  for (const { name } of context.scope.attached) {
    try {
      const store = await openStore(context, resolveScope(context.settings, { ...context.caller, repository: name }));
      store.requireWritable();
      if ((await readSyncStatus(store)).remote === null) continue;
      const { pulled } = await syncRepository(store, { pull: true, push: false }, context.monitor);
      outcomes.push({ repository: name, pulled });
    } catch (error) {
      context.monitor.signal?.throwIfAborted();
      outcomes.push({ repository: name, pulled: 0, error: toAmsError(error).message });
    }
  }
  return outcomes;
}
