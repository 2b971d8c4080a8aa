import { groupBy } from "../../platform/collections.ts";
import { selectValue } from "../../platform/sqlite.ts";
import type { ItemRecord } from "../../search/item-record.ts";
import type { ItemEdit } from "../../store/item-edits.ts";
import { mayHoldBlock } from "../../text/curated-block.ts";
import { isWholeFile } from "../../text/item-address.ts";
import { snippetOf } from "../../text/snippet.ts";
import type { UndoableWrite } from "../../transactions/undoable-write.ts";
import { reasonToKeep } from "../action-desk.ts";
import { findDuplicates } from "../comparing/duplicates.ts";
import { bodyOf, headsOthers } from "../item-text.ts";
import { type ItemPlace, placeOfItem, standingItems } from "../standing-items.ts";
import { chosenRows, type Left, type Selection, type Tidying } from "../tidying.ts";
import { WrittenItems } from "../written-items.ts";
import { inheritanceOf } from "./inheritance.ts";
import { type Copy, lossOf, toCopy } from "./redundancy.ts";

export interface Merged {
  readonly kept: ItemPlace;
  readonly removed: ItemPlace[];
  readonly text: string;
}

interface Merge {
  readonly kept: Copy;
  readonly copies: Copy[];
}

/** In a large group, an item is tried against this many of the best that stay, and as many of the latest. */
const maxTried = 10;

export function planDedup(writeContext: UndoableWrite, selection: Selection): Tidying<{ groups: Merged[] }> {
  const { readContext } = writeContext;
  const { db } = readContext;
  const chosen = chosenRows(readContext, selection);
  const items = standingItems(readContext, chosen ? { all_projects: true } : selection);
  const written = new WrittenItems(writeContext.store);
  const left: Left[] = [];
  const merges = findDuplicates(readContext, items).flatMap((group) => {
    const mayGo = ({ row }: ItemRecord) => chosen?.has(row) ?? true;
    if (!group.some(mayGo)) return [];
    const settled = settle(writeContext, written, group, mayGo);
    for (const [item, reason] of settled.reasons) if (mayGo(item)) left.push({ ...placeOfItem(item), reason });
    return settled.merges;
  });

  const removed = merges.flatMap(({ copies }) => copies.map(({ item }) => item));
  const removedByFile = groupBy(removed, ({ file }) => file);
  const losesFile = (file: string) =>
    removedByFile.get(file)?.length === selectValue(db, "SELECT count(*) FROM items WHERE file = ?", file);
  const edits = [
    ...merges.map(({ kept, copies }) => editOf(kept.item, inheritanceOf(db, kept, copies, losesFile))),
    ...removed.map((item) => editOf(item, "remove")),
  ];
  const groups = merges.map(({ kept, copies }) => ({
    kept: placeOfItem(kept.item),
    removed: copies.map(({ item }) => placeOfItem(item)),
    text: snippetOf(bodyOf(db, kept.item).slice(0, 1000), new Map(), 120),
  }));
  return { report: { groups, left }, edits };
}

const editOf = ({ id, file }: ItemRecord, change: ItemEdit["change"]): ItemEdit => ({ id, file, change });

/** Likeness is not transitive, so each copy is held against the very item that takes its place. */
function settle(
  writeContext: UndoableWrite,
  written: WrittenItems,
  group: readonly ItemRecord[],
  mayGo: (item: ItemRecord) => boolean,
): { merges: Merge[]; reasons: Map<ItemRecord, string> } {
  const reasons = new Map<ItemRecord, string>();
  const lossTo = (one: Copy, kept: Copy) => {
    if (!mayGo(one.item)) return "it was not named";
    if (isWholeFile(one.item) && mayHoldBlock(one.item.file)) return "it is your own text in MEMORY.md";
    return one.title && headsOthers(writeContext.readContext.db, one.item) ? "it heads other items" : lossOf(one, kept);
  };
  let merges: Merge[] = [];
  for (const item of group) {
    const source = reasonToKeep(writeContext, item.file) ?? written.read(item);
    if (typeof source === "string") {
      reasons.set(item, source);
      continue;
    }
    const copy = toCopy(item, source);
    const tried = merges.length > 2 * maxTried ? [...merges.slice(0, maxTried), ...merges.slice(-maxTried)] : merges;
    const heir = tried.find(({ kept }) => !lossTo(copy, kept));
    if (heir) {
      heir.copies.push(copy);
      continue;
    }
    // One that ranks lower may yet have all that an earlier one has, such as a fuller title.
    const covered = tried.filter(({ kept }) => !lossTo(kept, copy));
    const rival = tried.find((merge) => !covered.includes(merge));
    if (rival) reasons.set(item, lossTo(copy, rival.kept) ?? "");
    for (const { kept } of covered) reasons.delete(kept.item);
    if (covered.length > 0) merges = merges.filter((merge) => !covered.includes(merge));
    merges.push({ kept: copy, copies: covered.flatMap(({ kept, copies }) => [kept, ...copies]) });
  }
  return { merges: merges.filter(({ copies }) => copies.length > 0), reasons };
}
