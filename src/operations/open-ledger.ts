import type { Scope } from "../config/scope.ts";
import { type IndexFile, readMeta } from "../indexing/index-file.ts";
import { refreshFiles, refreshIndex } from "../indexing/refresh.ts";
import type { Witness } from "../ledger/candidate.ts";
import { noteForCommit } from "../ledger/git/changes.ts";
import { tryToCommit } from "../ledger/git/commit.ts";
import { copyUncommitted } from "../ledger/git/versions.ts";
import { Ledger } from "../ledger/ledger.ts";
import { registerNamedProject, registerProject } from "../ledger/projects.ts";
import { enrol, requireRepository } from "../ledger/repository.ts";
import { unique } from "../platform/collections.ts";
import { messageOf } from "../platform/errors.ts";
import type { Desk } from "../review/desk.ts";
import { screen } from "../text/screen.ts";
import { withIndex } from "./open-memory.ts";
import type { Context } from "./operation.ts";

export async function openLedger({ settings, monitor }: Context, scope: Scope): Promise<Ledger> {
  const ledger = new Ledger(scope, settings.home);
  await requireRepository(ledger, monitor);
  return ledger;
}

export function witnessOf({ caller }: Context, { user }: Pick<Scope, "user">, agent = caller.agent): Witness {
  if (caller.accepted) return { by: user, through: "mcp", relayed: false, ...(agent && { agent: screen(agent).text }) };
  // An agent's shell may well have a terminal.
  if (caller.person && agent === undefined) return { by: user, through: "terminal", relayed: false };
  if (caller.isPage && agent === undefined) return { by: user, through: "page", relayed: false };
  return { by: user, through: caller.channel, relayed: true, ...(agent && { agent: screen(agent).text }) };
}

export interface Writing {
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
export async function withDesk<T>(
  context: Context,
  { agent, inProject, needsFreshIndex, replaces = [], written = new Set() }: Writing,
  work: (desk: Desk) => Promise<{ result: T; message: string }>,
): Promise<T> {
  const { settings, monitor } = context;
  const ledger = await openLedger(context, context.scope);
  ledger.requireWritable();
  if (replaces.some((file) => ledger.has(file))) await tryToCommit(ledger);
  return withIndex(context, async (index) => {
    const result = await index.recovering(async () => {
      if (needsFreshIndex) await refreshIndex(index, context, monitor);
      // A new index gets the Knowledge to compare with. A write waits for neither History nor another's rebuild.
      else if (!readMeta(index.db, "complete"))
        await refreshIndex(index, context, {}, { tiers: ["knowledge"], patienceMs: 0 });
      return ledger.holding(
        "files",
        async () => {
          await copyUncommitted(ledger, replaces);
          const scope = inProject ? await withProject(ledger, context) : context.scope;
          const done = await work({
            ledger,
            memory: { db: index.db, scope, settings, notices: [] },
            witness: witnessOf(context, scope, agent),
          });
          if (ledger.changed.size + written.size > 0) await enrol(ledger);
          reportWrite(context, ledger, done.message, written);
          return done.result;
        },
        { signal: monitor.signal },
      );
    });
    await catchUpWithWrites(context, index, ledger);
    return result;
  });
}

/** A failure is no failure of the write: the files are the truth, and the next read catches up with them. */
export async function catchUpWithWrites({ scope, monitor }: Context, { db }: IndexFile, ledger: Ledger): Promise<void> {
  await refreshFiles(db, scope, ledger.changed).catch((error) =>
    monitor.say?.(`Saved, but not yet indexed: ${messageOf(error)}`),
  );
}

/** Enters the caller's project in the repository, and returns the scope that has its id. */
export function mintProject(context: Context, writing: Pick<Writing, "needsFreshIndex"> = {}): Promise<Scope> {
  return withDesk(context, { ...writing, inProject: true }, async ({ memory: { scope } }) => ({
    result: scope,
    message: `Add the project ${scope.project?.name}`,
  }));
}

export function reportWrite(
  { onWrite }: Context,
  ledger: Ledger,
  message: string,
  others: Iterable<string> = [],
): void {
  const paths = new Set([...ledger.changed, ...others]);
  if (paths.size === 0) return;
  noteForCommit(ledger, { message, paths });
  onWrite?.(ledger, { message, paths });
}

async function withProject(ledger: Ledger, { scope, settings }: Context): Promise<Scope> {
  const { checkout, namedProject } = settings;
  const project =
    scope.project &&
    (await (checkout ? registerProject(ledger, checkout) : namedProject && registerNamedProject(ledger, namedProject)));
  if (!project || !scope.project) return scope;
  return { ...scope, project: { ...project, keys: unique([...project.keys, ...scope.project.keys]) } };
}
