import { uniq } from "es-toolkit";
import type { Scope } from "../config/scope.ts";
import { type IndexFile, readMeta } from "../indexing/db/index-file.ts";
import { withIndex } from "../indexing/open-indexes.ts";
import { refreshFiles, refreshIndex } from "../indexing/refresh.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { tryToCommit } from "../store/git/commit.ts";
import { appendToJournal } from "../store/git/journal.ts";
import { backUpUncommitted } from "../store/git/worktree.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { registerNamedProject, registerProject } from "../store/projects.ts";
import type { Actor } from "../store/proposals/candidate.ts";
import { registerUserIfManaged, requireRepository } from "../store/repository.ts";
import { screen } from "../text/secrets/screen.ts";
import { type ProjectContext, projectContextOf } from "./project-context.ts";
import type { ReadContext } from "./read-context.ts";

/** What a write works with: the files, their index, and who is acting. */
export interface WriteContext {
  readonly store: MemoryStore;
  readonly readContext: ReadContext;
  readonly actor: Actor;
}

/** Opens the scope's repository. The default repository is created on first use. */
export async function openStore({ settings, monitor }: Context, scope: Scope): Promise<MemoryStore> {
  const store = new MemoryStore(scope, settings.home);
  await requireRepository(store, monitor);
  return store;
}

/** Works out whether a person is acting, or a program that says it speaks for one. */
export function actorOf({ caller }: Context, { user }: Pick<Scope, "user">, agent = caller.agent): Actor {
  if (caller.accepted) return { by: user, through: "mcp", relayed: false, ...(agent && { agent: screen(agent).text }) };
  // An agent's shell may have a terminal too, so a terminal alone does not prove a person.
  if (caller.person && agent === undefined) return { by: user, through: "terminal", relayed: false };
  if (caller.isPage && agent === undefined) return { by: user, through: "page", relayed: false };
  return { by: user, through: caller.channel, relayed: true, ...(agent && { agent: screen(agent).text }) };
}

export interface WriteOptions {
  /** The caller's store, if it has opened one already. */
  readonly store?: MemoryStore;
  readonly agent?: string;
  /** The work is about the caller's project, which is registered if it is new. */
  readonly inProject?: boolean;
  /** The work looks items up by name, so the index must have the latest hand edits. That costs a walk. */
  readonly needsFreshIndex?: boolean;
  /** Files whose text the work may replace. Their present versions are committed or backed up first. */
  readonly replaces?: readonly string[];
  /** Files that the caller has written and indexed already, for the same commit. */
  readonly written?: ReadonlySet<string>;
}

/**
 * Runs `work` under the repository's `files` lock, queues a commit with the message that it returns, and indexes
 * the changed files.
 */
export async function withWriteContext<T>(
  context: Context,
  options: WriteOptions,
  work: (writeContext: WriteContext) => Promise<{ result: T; message: string }>,
): Promise<T> {
  const { agent, inProject, needsFreshIndex, replaces = [], written = new Set() } = options;
  const { settings, monitor } = context;
  const store = options.store ?? (await openStore(context, context.scope));
  store.requireWritable();
  if (replaces.some((file) => store.has(file))) await tryToCommit(store);

  async function writeUnderLock({ db }: IndexFile): Promise<T> {
    await backUpUncommitted(store, replaces);
    const scope = inProject ? await registerCallerProject(store, context) : context.scope;
    const readContext = { db, scope, settings, notices: [] };
    const { result, message } = await work({ store, readContext, actor: actorOf(context, scope, agent) });
    if (store.changed.size + written.size > 0) await registerUserIfManaged(store);
    queueCommit(context, store, message, written);
    return result;
  }

  return withIndex(context, async (index) => {
    const result = await index.withRecovery(async () => {
      if (needsFreshIndex) await refreshIndex(index, context, monitor);
      // A new index needs Knowledge to compare with. A write waits neither for History nor for another rebuild.
      else if (!readMeta(index.db, "complete"))
        await refreshIndex(index, context, {}, { tiers: ["knowledge"], timeoutMs: 0 });
      return store.withLock("files", () => writeUnderLock(index), { signal: monitor.signal });
    });
    await indexChangedFiles(context, index, store);
    return result;
  });
}

/** A failure here does not fail the write: the files are the truth, and the next read catches up with them. */
export async function indexChangedFiles(
  { scope, monitor }: Context,
  { db }: IndexFile,
  store: MemoryStore,
): Promise<void> {
  await refreshFiles(db, scope, store.changed).catch((error) =>
    monitor.say?.(`Saved, but not yet indexed: ${messageOf(error)}`),
  );
}

/** Registers the caller's project in the repository, and returns a scope that has the project's id. */
export function ensureProject(context: Context, options: Pick<WriteOptions, "needsFreshIndex"> = {}): Promise<Scope> {
  return withWriteContext(context, { ...options, inProject: true }, async ({ readContext: { scope } }) => ({
    result: scope,
    message: `Add the project ${scope.project?.name}`,
  }));
}

/**
 * Journals what the store has changed, and adds it to the `CommitQueue`, which commits it after the answer is sent.
 */
export function queueCommit(
  { commits }: Context,
  store: MemoryStore,
  message: string,
  otherPaths: Iterable<string> = [],
): void {
  const paths = new Set([...store.changed, ...otherPaths]);
  if (paths.size === 0) return;
  appendToJournal(store, { message, paths });
  commits?.add(store, { message, paths });
}

async function registerCallerProject(store: MemoryStore, { scope, settings }: Context): Promise<Scope> {
  const { checkout, namedProject } = settings;
  if (!scope.project) return scope;
  const project = checkout
    ? await registerProject(store, checkout)
    : namedProject && (await registerNamedProject(store, namedProject));
  if (!project) return scope;
  return { ...scope, project: { ...project, keys: uniq([...project.keys, ...scope.project.keys]) } };
}

/** Opens the caller's checkout, and registers its project if that is new. */
export async function openProjectContext(context: Context): Promise<ProjectContext> {
  const { settings } = context;
  const scope = context.scope.project && !context.scope.project.id ? await ensureProject(context) : context.scope;
  const projectContext = projectContextOf(scope, settings, await openStore(context, scope));
  if (projectContext) return projectContext;
  throw new AmsError("UNKNOWN_PROJECT", "This is not in a project.", "Run it in the project's folder.");
}
