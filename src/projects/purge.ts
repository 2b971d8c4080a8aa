import { sum } from "es-toolkit";
import { groupBy } from "../platform/collections.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNote } from "../store/notes/edit.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { fileOfHandoff, readHandoffs } from "../store/records/handoffs.ts";
import { appendItems, joinPieces, removeItemPieces, splitIntoPieces } from "../text/markdown/edit.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import { parseUsageEvent } from "../usage/events.ts";

interface PurgedItem {
  readonly id: string;
  readonly file: string;
  readonly tier: string;
}

export interface PurgePlan {
  readonly candidates: readonly string[];
  readonly usageEvents: number;
  apply(): Promise<void>;
}

/** What removing a project from the user's folder would take, given its items. */
export function planPurge(store: MemoryStore, items: readonly PurgedItem[], keys: readonly string[]): PurgePlan {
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
  return ids.has(fileItemId(file))
    ? appendItems(
        "",
        pieces.flatMap(({ id, text }) => (id ? text : [])),
      )
    : joinPieces(pieces);
}
