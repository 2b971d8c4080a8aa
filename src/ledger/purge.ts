import { groupBy, sum } from "../platform/collections.ts";
import { idOfFile } from "../text/item-address.ts";
import { appendItems, joinPieces, piecesOf, withoutItems } from "../text/sections.ts";
import { fileOfHandoff, readHandoffs } from "./handoffs.ts";
import type { Ledger } from "./ledger.ts";
import { editNote } from "./notes.ts";
import { Proposals } from "./proposals.ts";
import { parseEvent } from "./usage.ts";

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
export function planPurge(ledger: Ledger, items: readonly Item[], keys: readonly string[]): Purge {
  const isOfProject = (record?: { project?: string }) => keys.includes(record?.project ?? "");
  const proposals = new Proposals(ledger);
  const candidates = proposals.ids().filter((id) => isOfProject(proposals.candidate(id)));
  const usage = ledger
    .list(ledger.own("usage"))
    .flatMap((month) => ledger.list(ledger.own(`usage/${month}`)).map((name) => ledger.own(`usage/${month}/${name}`)))
    .map((file) => {
      const lines = ledger.read(file)?.toString().match(/.+\n?/g) ?? [];
      const kept = lines.filter((line) => !isOfProject(parseEvent(line)));
      return { file, kept, dropped: lines.length - kept.length };
    })
    .filter(({ dropped }) => dropped > 0);

  async function apply(): Promise<void> {
    for (const [file, inFile] of groupBy(items, (item) => item.file)) {
      if (inFile[0]?.tier === "knowledge")
        await editNote(ledger, file, (text) => without(text, file, new Set(inFile.map(({ id }) => id))));
      else ledger.remove(file);
    }
    for (const file of candidates.flatMap((id) => [proposals.fileOf(id), ...proposals.decisionFilesOf(id)]))
      ledger.remove(file);
    for (const handoff of readHandoffs(ledger, keys)) ledger.remove(fileOfHandoff(ledger, handoff));
    for (const { file, kept } of usage) await ledger.write(file, kept.join(""));
  }
  return { candidates, usageEvents: sum(usage.map(({ dropped }) => dropped)), apply };
}

/** Other projects' items in the same file stay. */
function without(text: string, file: string, ids: ReadonlySet<string>): string {
  const pieces = withoutItems(piecesOf(text, file), (id) => ids.has(id));
  return ids.has(idOfFile(file))
    ? appendItems(
        "",
        pieces.flatMap(({ id, text }) => (id ? text : [])),
      )
    : joinPieces(pieces);
}
