import { sum } from "es-toolkit";
import { groupBy } from "../platform/collections.ts";
import { fileOfHandoff, readHandoffs } from "../store/handoffs.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNote } from "../store/notes.ts";
import { Proposals } from "../store/proposals.ts";
import { appendItems, joinPieces, removeItemPieces, splitIntoPieces } from "../text/markdown/edit.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import { parseEvent } from "../usage/usage.ts";

interface Item {
  readonly id: string;
  readonly file: string;
  readonly tier: string;
}

export interface Purge {
  readonly candidates: readonly string[];
  readonly usageEvents: number;
  apply(): Promise<void>;
}

/** What removing a project from the user's folder would take, given its items. */
export function planPurge(store: MemoryStore, items: readonly Item[], keys: readonly string[]): Purge {
  const isOfProject = (record?: { project?: string }) => keys.includes(record?.project ?? "");
  const proposals = new Proposals(store);
  const candidates = proposals.ids().filter((id) => isOfProject(proposals.candidate(id)));
  const usage = store
    .list(store.userPath("usage"))
    .flatMap((month) =>
      store.list(store.userPath(`usage/${month}`)).map((name) => store.userPath(`usage/${month}/${name}`)),
    )
    .map((file) => {
      const lines = store.read(file)?.toString().match(/.+\n?/g) ?? [];
      const kept = lines.filter((line) => !isOfProject(parseEvent(line)));
      return { file, kept, dropped: lines.length - kept.length };
    })
    .filter(({ dropped }) => dropped > 0);

  async function apply(): Promise<void> {
    for (const [file, inFile] of groupBy(items, (item) => item.file)) {
      if (inFile[0]?.tier === "knowledge")
        await editNote(store, file, (text) => without(text, file, new Set(inFile.map(({ id }) => id))));
      else store.remove(file);
    }
    for (const file of candidates.flatMap((id) => [proposals.fileOf(id), ...proposals.decisionFilesOf(id)]))
      store.remove(file);
    for (const handoff of readHandoffs(store, keys)) store.remove(fileOfHandoff(store, handoff));
    for (const { file, kept } of usage) await store.write(file, kept.join(""));
  }
  return { candidates, usageEvents: sum(usage.map(({ dropped }) => dropped)), apply };
}

/** Other projects' items in the same file stay. */
function without(text: string, file: string, ids: ReadonlySet<string>): string {
  const pieces = removeItemPieces(splitIntoPieces(text, file), (id) => ids.has(id));
  return ids.has(fileItemId(file))
    ? appendItems(
        "",
        pieces.flatMap(({ id, text }) => (id ? text : [])),
      )
    : joinPieces(pieces);
}
