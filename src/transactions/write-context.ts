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

export async function openStore({ settings, monitor }: Context, scope: Scope): Promise<MemoryStore> {
  const store = new MemoryStore(scope, settings.home);
  await requireRepository(store, monitor);
  return store;
}

export function actorOf({ caller }: Context, { user }: Pick<Scope, "user">, agent = caller.agent): Actor {
  if (caller.accepted) return { by: user, through: "mcp", relayed: false, ...(agent && { agent: screen(agent).text }) };
  // An agent's shell may well have a terminal.
  if (caller.person && agent === undefined) return { by: user, through: "terminal", relayed: false };
  if (caller.isPage && agent === undefined) return { by: user, through: "page", relayed: false };
  return { by: user, through: caller.channel, relayed: true, ...(agent && { agent: screen(agent).text }) };
}

export interface WriteOptions {
  readonly agent?: string;
  /** The work is about the caller's project, which is minted if it is new. */
  readonly inProject?: boolean;
  /** The work looks items up by name, so the index must have the latest hand edits. That costs a walk. */
  readonly needsFreshIndex?: boolean;
  /** Files whose text the work may replace. Their present versions are kept first. */
  readonly replaces?: readonly string[];
  /** Files that the caller has written and indexed already, for the same commit. */
  readonly written?: ReadonlySet<string>;
}

/** Runs a write under the repository's lock, makes its files searchable, and reports them for a commit. */
export async function withWriteContext<T>(
  context: Context,
  { agent, inProject, needsFreshIndex, replaces = [], written = new Set() }: WriteOptions,
  work: (writeContext: WriteContext) => Promise<{ result: T; message: string }>,
): Promise<T> {
  const { settings, monitor } = context;
  const store = await openStore(context, context.scope);
  store.requireWritable();
  if (replaces.some((file) => store.has(file))) await tryToCommit(store);
  return withIndex(context, async (index) => {
    const result = await index.withRecovery(async () => {
      if (needsFreshIndex) await refreshIndex(index, context, monitor);
      // A new index gets the Knowledge to compare with. A write waits for neither History nor another's rebuild.
      else if (!readMeta(index.db, "complete"))
        await refreshIndex(index, context, {}, { tiers: ["knowledge"], timeoutMs: 0 });
      return store.withLock(
        "files",
        async () => {
          await backUpUncommitted(store, replaces);
          const scope = inProject ? await registerCallerProject(store, context) : context.scope;
          const done = await work({
            store,
            readContext: { db: index.db, scope, settings, notices: [] },
            actor: actorOf(context, scope, agent),
          });
          if (store.changed.size + written.size > 0) await registerUserIfManaged(store);
          queueCommit(context, store, done.message, written);
          return done.result;
        },
        { signal: monitor.signal },
      );
    });
    await indexChangedFiles(context, index, store);
    return result;
  });
}

/** A failure is no failure of the write: the files are the truth, and the next read catches up with them. */
export async function indexChangedFiles(
  { scope, monitor }: Context,
  { db }: IndexFile,
  store: MemoryStore,
): Promise<void> {
  await refreshFiles(db, scope, store.changed).catch((error) =>
    monitor.say?.(`Saved, but not yet indexed: ${messageOf(error)}`),
  );
}

/** Enters the caller's project in the repository, and returns the scope that has its id. */
export function ensureProject(context: Context, options: Pick<WriteOptions, "needsFreshIndex"> = {}): Promise<Scope> {
  return withWriteContext(context, { ...options, inProject: true }, async ({ readContext: { scope } }) => ({
    result: scope,
    message: `Add the project ${scope.project?.name}`,
  }));
}

export function queueCommit(
  { commits }: Context,
  store: MemoryStore,
  message: string,
  others: Iterable<string> = [],
): void {
  const paths = new Set([...store.changed, ...others]);
  if (paths.size === 0) return;
  appendToJournal(store, { message, paths });
  commits?.add(store, { message, paths });
}

async function registerCallerProject(store: MemoryStore, { scope, settings }: Context): Promise<Scope> {
  const { checkout, namedProject } = settings;
  const project =
    scope.project &&
    (await (checkout ? registerProject(store, checkout) : namedProject && registerNamedProject(store, namedProject)));
  if (!project || !scope.project) return scope;
  return { ...scope, project: { ...project, keys: uniq([...project.keys, ...scope.project.keys]) } };
}

/** What a review works with: the files, their index, and who is there. */
export interface WriteContext {
  readonly store: MemoryStore;
  readonly readContext: ReadContext;
  readonly actor: Actor;
}

/** The caller's checkout. Its project is minted if it is new. */
export async function openProjectContext(context: Context): Promise<ProjectContext> {
  const { settings } = context;
  const scope = context.scope.project && !context.scope.project.id ? await ensureProject(context) : context.scope;
  const projectContext = projectContextOf(scope, settings, await openStore(context, scope));
  if (projectContext) return projectContext;
  throw new AmsError("UNKNOWN_PROJECT", "This is not in a project.", "Run it in the project's folder.");
}
