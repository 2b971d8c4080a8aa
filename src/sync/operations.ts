import * as z from "zod";
import { updateGlobalConfig } from "../config/files/global-config.ts";
import { checkMemoryRemote, ensureRegistration } from "../config/repositories.ts";
import { resolveScope } from "../config/scope.ts";
import { refreshAllTiers } from "../indexing/refresh.ts";
import { storeOf } from "../operations/context.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { dry_run, FileProblems, flag, text } from "../operations/schemas.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import { Git } from "../platform/git.ts";
import type { MemoryStore } from "../store/memory-store.ts";

export const SyncStatus = z.object({
  state: z.enum(["synced", "held", "ahead", "behind", "diverged", "conflict", "failed", "no_remote", "not_tracked"]),
  remote: z.string().nullable(),
  branch: z.string().nullable(),
  ahead: z.int(),
  behind: z.int(),
  uncommitted: z.int(),
  held: FileProblems,
  last: z
    .object({
      at: z.string(),
      succeeded_at: z.string().optional(),
      failures: z.int(),
      error: z
        .object({ code: z.string(), message: z.string(), fix: z.string(), conflicts: z.array(z.string()).optional() })
        .optional(),
    })
    .nullable(),
  records: z.enum(["synced", "private"]).optional(),
});

const load = async () => ({
  ...(await import("../transactions/write-context.ts")),
  ...(await import("../store/projects.ts")),
  ...(await import("./sync.ts")),
  ...(await import("./status.ts")),
  ...(await import("./remote.ts")),
  ...(await import("./audience.ts")),
});

export const sync = defineOperation({
  name: "sync",
  summary: "Commit the memory, and exchange changes with its remote",
  command: "sync",
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  adminFields: ["keep", "rewritten"],
  waitsForRemote: true,
  spansUsers: true,
  input: z.strictObject({
    status: flag("only say how things stand, without the network"),
    pull: flag("take in the remote's changes; with neither this nor --push, both are done"),
    push: flag("send this machine's changes"),
    dry_run,
    auto: flag("for a timer: do nothing unless a sync is due"),
    force: flag("sync even if it is not due; it never forces a push"),
    keep: z.enum(["mine", "theirs", "both"]).optional().describe("after a conflict: whose lines stand"),
    rewritten: z
      .enum(["follow", "restore"])
      .optional()
      .describe("after a forced push to the remote: drop its lost commits here too, or push them back"),
    records: z
      .enum(["auto", "share", "private"])
      .optional()
      .describe(
        "send your summaries, candidates, hand-offs and usage: if no one else uses the remote, always or never",
      ),
    remote: text(2000).optional().describe("set the remote: https, ssh or a local path"),
    github: flag("make a private remote with the GitHub CLI"),
    adopt: flag("let AMS commit in a git repository that it did not make"),
  }),
  output: SyncStatus.extend({
    repository: z.string(),
    /** For a dry run. */
    plan: z.array(z.enum(["create_remote", "set_remote", "commit", "pull", "push"])).optional(),
    throttled: z.literal(true).optional(),
    committed: z.int().optional(),
    pulled: z.int().optional(),
    merged: z.boolean().optional(),
    pushed: z.boolean().optional(),
    overruled: z
      .array(z.object({ id: z.string(), stands: z.string(), overruled: z.string(), content: z.string().optional() }))
      .optional(),
    notices: z.array(z.string()).optional(),
    /** When a remote is named: what a push will send to it. */
    sends: z.array(z.string()).optional(),
    attached: z.array(z.object({ repository: z.string(), pulled: z.int(), error: z.string().optional() })).optional(),
  }),
  async run(input, context) {
    const { openStore, refreshProjectRecord, actorOf, prepareForSync, syncRepository, readSyncStatus, isSyncDue } =
      await load();
    const { saveRecordsSetting, forgetAudience, describeWhatIsSent, readSyncNotices, clearSyncNotices } = await load();
    const { settings, scope, caller, monitor } = context;
    const setsRemote = input.remote !== undefined || input.github === true;
    if ((setsRemote || input.adopt) && caller.channel !== "cli")
      throw new AmsError(
        "INVALID_INPUT",
        "remote, github and adopt are for the command line alone.",
        "Ask the user to run `ams sync --remote URL`.",
      );
    if (input.records && caller.channel !== "cli")
      throw new AmsError(
        "INVALID_INPUT",
        "records is for the command line alone.",
        "Ask the user to run `ams sync --records`.",
      );
    const url = input.remote === undefined ? undefined : checkMemoryRemote(input.remote, settings.checkout);
    const isPassive = input.status || input.dry_run;
    const store = isPassive ? storeOf(context) : await openStore(context, scope);
    async function standing() {
      const { overruled, notices } = readSyncNotices(store);
      return {
        repository: scope.repository.name,
        ...(await readSyncStatus(store)),
        overruled: [...overruled],
        ...(notices.length > 0 && { notices: [...notices] }),
        ...(setsRemote && { sends: describeWhatIsSent(store, settings.config.history?.sync === true, input.records) }),
      };
    }
    // Naming a remote sends nothing to it.
    const both = !input.pull && !input.push && !setsRemote;
    const { keep, rewritten } = input;
    const request = { pull: input.pull || both || rewritten !== undefined, push: input.push || both, keep, rewritten };

    if (input.status) return standing();
    if (input.dry_run) {
      const status = await standing();
      const hasRemote = setsRemote || status.remote !== null;
      const hasChanges = status.uncommitted > 0 || status.state === "not_tracked";
      const steps = {
        create_remote: input.github,
        set_remote: setsRemote,
        commit: hasChanges,
        pull: hasRemote && request.pull,
        push: hasRemote && request.push && (hasChanges || status.ahead > 0 || setsRemote),
      };
      return { ...status, plan: (Object.keys(steps) as (keyof typeof steps)[]).filter((step) => steps[step]) };
    }
    if (input.auto && !input.force && !isSyncDue(store, settings.config.sync?.intervalSeconds ?? 300))
      return { ...(await standing()), throttled: true as const };
    if (input.keep)
      (await import("../transactions/actor.ts")).requirePerson(
        { store, actor: actorOf(context, scope) },
        "ams sync --keep",
      );

    await prepareForSync(store, input);
    // Before the remote is set, which the daemon may push to at once.
    const { records } = input;
    if (records) await store.withLock("files", () => saveRecordsSetting(store, records));
    // The person asks for the remote to be judged by who is in it now.
    if (records === "auto") forgetAudience(new Git(store.root));
    const former = setsRemote ? (await readSyncStatus(store)).remote : null;
    if (setsRemote) await setRemote(store, url ?? (await gitHubRemote(store)));
    await refreshProjectRecord(store, settings.checkout);
    const synced = await syncRepository(store, request, monitor);
    const attached = request.pull ? await pullAttached(context) : [];
    if ([synced, ...attached].some(({ pulled }) => pulled > 0)) await refreshAllTiers(context);
    const status = await standing();
    if (former && former !== status.remote)
      status.sends?.unshift(`This replaces the remote ${former}, which your other machines still use.`);
    if (!input.auto && caller.agent === undefined && caller.channel !== "mcp") clearSyncNotices(store);
    return { ...status, ...synced, ...(attached.length > 0 && { attached }) };
  },
});

export async function setRemote(store: MemoryStore, url: string): Promise<void> {
  const { Remote, forgetAttempt } = await load();
  await store.withLock("git", () => Remote.set(new Git(store.root), url));
  forgetAttempt(store);
  await updateGlobalConfig(store.home, (config) => {
    ensureRegistration(config, store.scope.repository).githubUrl = url;
  });
}

async function gitHubRemote({ scope }: MemoryStore): Promise<string> {
  const { createOnGitHub, gitHubNameOf } = await import("./github.ts");
  const made = await createOnGitHub(gitHubNameOf(scope.user, scope.repository.name));
  if ("url" in made) return made.url;
  throw new AmsError(
    "SYNC_FAILED",
    `No GitHub remote was made: ${made.reason}.`,
    "Install gh and run `gh auth login`, or use `ams sync --remote URL`.",
  );
}

/** A team's notes are of little use stale. One that fails does not fail the sync of the user's own. */
async function pullAttached(context: Context) {
  const { openStore, syncRepository, readSyncStatus } = await load();
  const outcomes = [];
  for (const { name } of context.scope.attached) {
    try {
      const store = await openStore(context, resolveScope(context.settings, { ...context.caller, repository: name }));
      store.requireWritable();
      if ((await readSyncStatus(store)).remote === null) continue;
      outcomes.push({
        repository: name,
        pulled: (await syncRepository(store, { pull: true, push: false }, context.monitor)).pulled,
      });
    } catch (error) {
      context.monitor.signal?.throwIfAborted();
      outcomes.push({ repository: name, pulled: 0, error: toAmsError(error).message });
    }
  }
  return outcomes;
}
