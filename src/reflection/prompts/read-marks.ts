import type { LlmAction } from "../../config/files/llm-config.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import { withState } from "../../platform/sqlite/state.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";

// Records what a model has read on this machine, so that no text is paid for twice. A changed item is unread again.

type MarkKind = LlmAction | ReturnType<typeof refusalMark>;

/** An item that one model refused is not sent to that model again, but is still unread for any other. */
export const refusalMark = (action: LlmAction, model: string) => `${action} refused by ${model}` as const;

/** Returns a test of whether an item has this mark at its present version. */
export function loadReadMarks(store: MemoryStore, kind: MarkKind): (item: ItemRecord) => boolean {
  const sql = "SELECT item, version FROM read_by_model WHERE memory = ? AND action = ?";
  const versions = new Map(
    withState(store.home, (db) => statement<[string, string]>(db, sql).raw().all(memoryKeyOf(store), kind)),
  );
  return ({ id, version }) => versions.get(id) === version;
}

export function markRead(store: MemoryStore, kind: MarkKind, items: readonly ItemRecord[]): void {
  const memory = memoryKeyOf(store);
  withState(store.home, (db) => {
    const insert = statement(db, "INSERT OR REPLACE INTO read_by_model VALUES (?, ?, ?, ?)");
    for (const { id, version } of items) insert.run(memory, kind, id, version);
  });
}
