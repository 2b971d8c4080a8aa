import { sum } from "es-toolkit";
import { compareText } from "../../platform/collections.ts";
import { chatTombstone } from "../../store/records/tombstones.ts";
import type { FileProblem } from "../../store/walk.ts";
import type { ChatLocation, ImportCursor } from "./cursors.ts";
import type { DestinationResolver } from "./destinations.ts";
import type { SourceResult } from "./source-importer.ts";

type ScopeFilter = (agent: string, chat: ChatLocation) => boolean;

/** Returns a test for whether a chat is of the chosen agents and projects. */
export function createScopeFilter(
  destinations: DestinationResolver,
  agents: readonly string[] | undefined,
): ScopeFilter {
  return (agent, { folder, origin }) =>
    (agents?.includes(agent) ?? true) && destinations.resolve(folder, origin) !== undefined;
}

/** Totals the imported chats in scope, as far as this machine's cursors know them. */
export function countImportedChats(
  cursors: Iterable<ImportCursor>,
  isInScope: ScopeFilter,
  tombstones: readonly string[],
) {
  const forgotten = new Set(tombstones);
  const turnsByChat = new Map<string, number>();
  const unknownRecords = new Map<string, number>();
  // One chat may be in several sources. The source that changed last wins, unless it is still to be read again.
  const leastReliableFirst = [...cursors].sort(
    (a, b) => Number(a.stamp !== "") - Number(b.stamp !== "") || a.modifiedMs - b.modifiedMs,
  );
  for (const { agent, chats, unknown } of leastReliableFirst) {
    const chatsInScope = Object.entries(chats).filter(
      ([session_id, chat]) => isInScope(agent, chat) && !forgotten.has(chatTombstone({ agent, session_id })),
    );
    for (const [id, { turns }] of chatsInScope) turnsByChat.set(`${agent} ${id}`, turns);
    if (!chatsInScope.some(([, { turns }]) => turns > 0)) continue;
    for (const [type, count] of Object.entries(unknown)) {
      const key = `${agent}: ${type}`;
      unknownRecords.set(key, count + (unknownRecords.get(key) ?? 0));
    }
  }
  const turnCounts = [...turnsByChat.values()];
  return {
    conversations: turnCounts.filter((turns) => turns > 0).length,
    turns: sum(turnCounts),
    unknown_records: Object.fromEntries(unknownRecords),
  };
}

interface FinishedImport {
  readonly results: readonly SourceResult[];
  /** The cursors from before the import. */
  readonly cursors: ReadonlyMap<string, ImportCursor>;
  /** The sources that the plan left out. */
  readonly skipped: readonly FileProblem[];
  readonly isInScope: ScopeFilter;
  readonly tombstones: readonly string[];
}

export function buildImportReport({ results, cursors, skipped, isInScope, tombstones }: FinishedImport) {
  const newCursors = new Map(cursors);
  for (const { cursor } of results) newCursors.set(cursor.path, cursor);
  const totals = countImportedChats(newCursors.values(), isInScope, tombstones);

  const chats = results.flatMap((result) =>
    result.chats.map((chat) => ({ ...chat, key: `${result.cursor.agent} ${chat.id}` })),
  );
  const keysWith = (outcome: string) => new Set(chats.flatMap((chat) => (chat.outcome === outcome ? chat.key : [])));
  const importedKeys = keysWith("imported");
  const updatedCount = [...keysWith("updated")].filter((key) => !importedKeys.has(key)).length;
  const readProblems = results.flatMap((result) =>
    result.skipped.map((reason) => ({ path: result.cursor.path, reason })),
  );
  const hasChatsOutOfScope = ({ agent, passedOver }: ImportCursor) =>
    passedOver.some((chat) => !isInScope(agent, chat));
  return {
    ...totals,
    imported: importedKeys.size,
    updated: updatedCount,
    unchanged: Math.max(0, totals.conversations - importedKeys.size - updatedCount),
    new_turns: sum(chats.map(({ newTurns }) => newTurns)),
    redactions: sum(chats.map(({ redactions }) => redactions)),
    other_sources: [...newCursors.values()].filter(hasChatsOutOfScope).length,
    skipped: [...skipped, ...readProblems].sort((a, b) => compareText(a.path, b.path)),
  };
}
