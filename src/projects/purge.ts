import { sum, uniq } from "es-toolkit";
import { listProjects } from "../config/projects/projects.ts";
import { resolveScope } from "../config/scope.ts";
import { eraseCopies } from "../forget/erasure.ts";
import { dropFacts } from "../importing/backlog/backlog.ts";
import { withScope } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { groupBy } from "../platform/collections.ts";
import { statement } from "../platform/sqlite/connection.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNote } from "../store/notes/edit.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { fileOfHandoff, readHandoffs } from "../store/records/handoffs.ts";
import { appendItems, joinPieces, removeItemPieces, splitIntoPieces } from "../text/markdown/edit.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import { requirePerson } from "../transactions/actor.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { actorOf, openStore, withWriteContext } from "../transactions/write-context.ts";
import { parseUsageEvent } from "../usage/events.ts";
import { findProjectOrOwn, summarizeProject } from "./manage.ts";
import type { ProjectPurgeInput } from "./schemas.ts";

interface PurgedItem {
  readonly id: string;
  readonly file: string;
  readonly path: string;
  readonly tier: string;
}

interface PurgePlan {
  readonly candidates: readonly string[];
  readonly usageEvents: number;
  apply(): Promise<void>;
}

/** Says what removing a project from the user's folder would remove, and with `yes` removes it. */
export async function purgeProject(callerContext: Context, input: ProjectPurgeInput) {
  // A project is usually turned off before it is purged, so the scope must resolve where memory is disabled.
  const scope = resolveScope(callerContext.settings, callerContext.caller);
  const context = withScope(callerContext, scope);
  const store = await openStore(context, scope);
  const project = findProjectOrOwn(context, store.root, input.project);
  // A name that two projects share does not say which of them a note belongs to.
  const otherKeys = listProjects(store.root).flatMap(({ id, keys }) => (id === project.id ? [] : keys));
  const keys = project.keys.filter((key) => !otherKeys.includes(key));
  const sql =
    "SELECT key AS id, file, path, tier FROM items WHERE scope = 'user' AND project IN (SELECT value FROM json_each(?)) ORDER BY path";
  const items = await withReadContext(context, ({ db }) => statement<PurgedItem>(db, sql).all(JSON.stringify(keys)));
  const { candidates, usageEvents } = planPurge(store, items, keys);
  const paths = uniq(items.map(({ path }) => path));
  const result = {
    ...summarizeProject(project),
    applied: input.yes === true,
    items: items.length,
    paths,
    candidates: candidates.length,
    usage_events: usageEvents,
  };
  if (!input.yes) return result;

  requirePerson({ store, actor: actorOf(context, scope) }, "ams project purge");
  const replaces = uniq(items.flatMap(({ file, tier }) => (tier === "history" ? [] : file)));
  return withWriteContext(context, { replaces }, async (writeContext) => {
    dropFacts(writeContext.store, ({ project = "" }) => keys.includes(project));
    // The plan is made again under the lock.
    await planPurge(writeContext.store, items, keys).apply();
    eraseCopies(writeContext.store);
    return { result, message: `Purge the project ${project.name} (${describeActor(writeContext.actor)})` };
  });
}

function planPurge(store: MemoryStore, items: readonly PurgedItem[], keys: readonly string[]): PurgePlan {
  const isOfProject = (record?: { project?: string }) => keys.includes(record?.project ?? "");
  const proposals = new Proposals(store);
  const candidates = proposals.candidateIds().filter((id) => isOfProject(proposals.readCandidate(id)));
  const usage = store
    .list(store.userPath("usage"))
    .flatMap((month) =>
      store.list(store.userPath(`usage/${month}`)).map((name) => store.userPath(`usage/${month}/${name}`)),
    )
    .map((file) => {
      const lines = store.read(file)?.toString().match(/.+\n?/g) ?? [];
      const kept = lines.filter((line) => !isOfProject(parseUsageEvent(line)));
      return { file, kept, dropped: lines.length - kept.length };
    })
    .filter(({ dropped }) => dropped > 0);

  async function apply(): Promise<void> {
    for (const [file, inFile] of groupBy(items, (item) => item.file)) {
      if (inFile[0]?.tier === "knowledge")
        await editNote(store, file, (text) => withoutPurgedItems(text, file, new Set(inFile.map(({ id }) => id))));
      else store.remove(file);
    }
    for (const file of candidates.flatMap((id) => [proposals.candidateFileOf(id), ...proposals.decisionFilesOf(id)]))
      store.remove(file);
    for (const handoff of readHandoffs(store, keys)) store.remove(fileOfHandoff(store, handoff));
    for (const { file, kept } of usage) await store.write(file, kept.join(""));
  }
  return { candidates, usageEvents: sum(usage.map(({ dropped }) => dropped)), apply };
}

/** Other projects' items in the same file stay. */
function withoutPurgedItems(text: string, file: string, ids: ReadonlySet<string>): string {
  const pieces = removeItemPieces(splitIntoPieces(text, file), (id) => ids.has(id));
  if (!ids.has(fileItemId(file))) return joinPieces(pieces);
  const markedItems = pieces.flatMap((piece) => (piece.id ? piece.text : []));
  return appendItems("", markedItems);
}
