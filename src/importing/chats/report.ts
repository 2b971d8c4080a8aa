import { sum } from "es-toolkit";
import { compareText } from "../../platform/collections.ts";
import { chatTombstone } from "../../store/records/tombstones.ts";
import type { FileProblem } from "../../store/walk.ts";
import type { ChatLocation, ImportCursor } from "./cursors.ts";
import type { SourceResult } from "./source-importer.ts";

type InScope = (agent: string, chat: ChatLocation) => boolean;

/** What a memory holds, as far as this machine's cursors know. */
export interface Holdings {
  conversations: number;
  turns: number;
  unknown_records: Record<string, number>;
}

export interface ImportReport extends Holdings {
  imported: number;
  updated: number;
  unchanged: number;
  new_turns: number;
  redactions: number;
  /** Sources with chats of projects that were not asked for. */
  other_sources: number;
  skipped: FileProblem[];
}

export function holdingsOf(
  cursors: Iterable<ImportCursor>,
  isInScope: InScope,
  forgotten: readonly string[],
): Holdings {
  const gone = new Set(forgotten);
  const [turnsByChat, unknown] = [new Map<string, number>(), new Map<string, number>()];
  // One chat may be in several sources. The one that changed last knows best, unless it is still to be read again.
  const inOrder = [...cursors].sort(
    (a, b) => Number(a.stamp !== "") - Number(b.stamp !== "") || a.modifiedMs - b.modifiedMs,
  );
  for (const { agent, chats, unknown: types } of inOrder) {
    const known = Object.entries(chats).filter(
      ([session_id, chat]) => isInScope(agent, chat) && !gone.has(chatTombstone({ agent, session_id })),
    );
    for (const [id, { turns }] of known) turnsByChat.set(`${agent} ${id}`, turns);
    const held = known.filter(([, { turns }]) => turns > 0);
    for (const [type, count] of held.length > 0 ? Object.entries(types) : [])
      unknown.set(`${agent}: ${type}`, count + (unknown.get(`${agent}: ${type}`) ?? 0));
  }
  return {
    conversations: [...turnsByChat.values()].filter((turns) => turns > 0).length,
    turns: sum([...turnsByChat.values()]),
    unknown_records: Object.fromEntries(unknown),
  };
}

export function reportOn(run: {
  results: readonly SourceResult[];
  cursors: ReadonlyMap<string, ImportCursor>;
  skipped: readonly FileProblem[];
  isInScope: InScope;
  forgotten: readonly string[];
}): ImportReport {
  const { results, isInScope } = run;
  const cursors = [
    ...new Map([...run.cursors, ...results.map(({ cursor }) => [cursor.path, cursor] as const)]).values(),
  ];
  const holdings = holdingsOf(cursors, isInScope, run.forgotten);
  const chats = results.flatMap(({ cursor, chats }) =>
    chats.map((chat) => ({ ...chat, key: `${cursor.agent} ${chat.id}` })),
  );
  const keysOf = (outcome: string) => new Set(chats.flatMap((chat) => (chat.outcome === outcome ? chat.key : [])));
  const imported = keysOf("imported");
  const updated = [...keysOf("updated")].filter((key) => !imported.has(key)).length;
  const lost = results.flatMap(({ cursor: { path }, skipped }) => skipped.map((reason) => ({ path, reason })));
  return {
    ...holdings,
    imported: imported.size,
    updated,
    unchanged: Math.max(0, holdings.conversations - imported.size - updated),
    new_turns: sum(chats.map(({ newTurns }) => newTurns)),
    redactions: sum(chats.map(({ redactions }) => redactions)),
    other_sources: cursors.filter(({ agent, passedOver }) => passedOver.some((chat) => !isInScope(agent, chat))).length,
    skipped: [...run.skipped, ...lost].sort((a, b) => compareText(a.path, b.path)),
  };
}
