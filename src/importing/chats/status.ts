// `ams history status` and `ams history reset`. Neither opens a source.

import { uniqBy } from "es-toolkit";
import { readGlobalConfig } from "../../config/files/global-config.ts";
import type { Settings } from "../../config/settings.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { readTombstones } from "../../store/records/tombstones.ts";
import type { FileProblem } from "../../store/walk.ts";
import { type ImportCursor, readCursors, readHookedTranscripts, removeCursors } from "./cursors.ts";
import { DestinationResolver } from "./destinations.ts";
import type { ImportRequest } from "./import.ts";
import { listChatSources, planChatImport, selectReaders } from "./plan.ts";
import { countImportedChats, createScopeFilter } from "./report.ts";
import { collectKnownFolders } from "./skip-lists.ts";

type ChatFilter = Pick<ImportRequest, "agents" | "projects">;

export function readImportStatus(store: MemoryStore, settings: Settings, { agents, projects }: ChatFilter) {
  const env = settings.agentVariables;
  const config = readGlobalConfig(store.home);
  const destinations = new DestinationResolver(store, config, projects);
  const isInScope = createScopeFilter(destinations, agents);
  const cursors = readCursors(store);
  const cursorsInScope = selectCursors(cursors, destinations, agents);
  const tombstones = readTombstones(store);
  const knownFolders = collectKnownFolders(store, config, settings, projects, cursors);
  const hooked = readHookedTranscripts(store);

  const problems: FileProblem[] = [];
  const rows = selectReaders(agents).map(({ agent, watchFolders }) => {
    const listing = listChatSources({ agents: [agent], env, hooked });
    const plan = planChatImport(listing, { cursors, destinations, knownFolders });
    problems.push(...plan.skipped);
    const agentCursors = cursorsInScope.filter((cursor) => cursor.agent === agent);
    const { conversations, turns } = countImportedChats(agentCursors, isInScope, tombstones);
    const waiting = plan.parallel.length + plan.sequential.length;
    return { agent, sources: listing.sources.length, waiting, conversations, turns, folders: watchFolders(env) };
  });
  return {
    ...countImportedChats(cursorsInScope, isInScope, tombstones),
    agents: rows,
    forgotten: tombstones.filter((tombstone) => tombstone.startsWith("chat ")).length,
    skipped: uniqBy([...problems, ...cursorsInScope.flatMap(listCursorProblems)], (problem) => JSON.stringify(problem)),
  };
}

/** Removes cursors, so that the next import reads their sources again. Returns how many it removed. */
export function resetCursors(store: MemoryStore, { agents, projects }: ChatFilter, before: string | undefined): number {
  const destinations = new DestinationResolver(store, readGlobalConfig(store.home), projects);
  const cursorsInScope = selectCursors(readCursors(store), destinations, agents);
  const cursors = cursorsInScope.filter(({ modifiedMs }) => !before || modifiedMs < Date.parse(before));
  removeCursors(store, cursors);
  return cursors.length;
}

function selectCursors(
  cursors: ReadonlyMap<string, ImportCursor>,
  destinations: DestinationResolver,
  agents: ChatFilter["agents"],
): ImportCursor[] {
  return [...cursors.values()].filter(({ agent, chats, passedOver }) => {
    if (agents && !agents.includes(agent)) return false;
    const locations = [...Object.values(chats), ...passedOver];
    // A source that could not be read may belong to any project.
    return locations.length === 0 || locations.some(({ folder, origin }) => destinations.resolve(folder, origin));
  });
}

function listCursorProblems({ path, skipped, failure }: ImportCursor): FileProblem[] {
  const reasons = failure ? [...skipped, failure.reason] : skipped;
  return reasons.map((reason) => ({ path, reason }));
}
