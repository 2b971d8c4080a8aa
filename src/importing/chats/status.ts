import { transcriptReaders } from "../../agents/clients/transcript-readers.ts";
import { readGlobalConfig } from "../../config/files/global-config.ts";
import type { Settings } from "../../config/settings.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { readTombstones } from "../../store/records/tombstones.ts";
import { type ChatLocation, type ImportCursor, readCursors, readHookedTranscripts, removeCursors } from "./cursors.ts";
import { DestinationResolver } from "./destinations.ts";
import { planChatImport } from "./plan.ts";
import { holdingsOf } from "./report.ts";
import type { ImportRequest } from "./run.ts";
import { knownFoldersOf } from "./skip-lists.ts";

type Choice = Pick<ImportRequest, "agents" | "projects">;

function survey(store: MemoryStore, { agents, projects }: Choice) {
  const config = readGlobalConfig(store.home);
  const destinations = new DestinationResolver(store, config, projects);
  const all = readCursors(store);
  // A source that could not be read may be anyone's.
  function isChosen({ agent, chats, passedOver }: ImportCursor): boolean {
    const all = [...Object.values(chats), ...passedOver];
    return (
      (agents?.includes(agent) ?? true) &&
      (all.length === 0 || all.some(({ folder, origin }) => destinations.resolve(folder, origin)))
    );
  }
  return { config, destinations, all, chosen: [...all.values()].filter(isChosen) };
}

/** It opens no source. */
export function importStatus(store: MemoryStore, settings: Settings, choice: Choice) {
  const { config, destinations, all, chosen } = survey(store, choice);
  const isInScope = (_agent: string, { folder, origin }: ChatLocation) =>
    destinations.resolve(folder, origin) !== undefined;
  const forgotten = readTombstones(store);
  const knownFolders = knownFoldersOf(store, config, settings, choice.projects, all);
  const hooked = readHookedTranscripts(store);
  const rows = transcriptReaders
    .filter(({ agent }) => choice.agents?.includes(agent) ?? true)
    .map(({ agent, watchFolders }) => {
      const { parallel, sequential, sources, skipped } = planChatImport(
        { agents: [agent], env: settings.agentVariables, since: undefined, knownFolders, hooked },
        all,
        destinations,
      );
      const { conversations, turns } = holdingsOf(
        chosen.filter((cursor) => cursor.agent === agent),
        isInScope,
        forgotten,
      );
      return {
        skipped,
        row: {
          agent,
          sources,
          waiting: parallel.length + sequential.length,
          conversations,
          turns,
          folders: watchFolders(settings.agentVariables),
        },
      };
    });
  const noted = chosen.flatMap(({ path, skipped, failure }) =>
    [...skipped, ...(failure ? [failure.reason] : [])].map((reason) => ({ path, reason })),
  );
  const problems = new Map(
    [...rows.flatMap(({ skipped }) => skipped), ...noted].map((problem) => [JSON.stringify(problem), problem]),
  );
  return {
    ...holdingsOf(chosen, isInScope, forgotten),
    agents: rows.map(({ row }) => row),
    forgotten: forgotten.filter((mark) => mark.startsWith("chat ")).length,
    skipped: [...problems.values()],
  };
}

/** Returns how many there were. */
export function resetCursors(store: MemoryStore, choice: Choice, before: string | undefined): number {
  const cursors = survey(store, choice).chosen.filter(({ modifiedMs }) => !before || modifiedMs < Date.parse(before));
  removeCursors(store, cursors);
  return cursors.length;
}
