import { uniq } from "es-toolkit";
import { type ItemLocation, listActiveItems, locationOf } from "../../knowledge/active-items.ts";
import { isParentOfItems, readItemBody } from "../../knowledge/item-text.ts";
import { whyNotRemovable } from "../../notes/items.ts";
import { RawItemReader } from "../../notes/raw-items.ts";
import { groupBy } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { type ItemRecord, readItemRecord } from "../../search/reader/items.ts";
import { resolveLinkName } from "../../search/reader/link-graph.ts";
import type { ItemEdit } from "../../store/notes/item-edits.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import { mayHoldCuratedBlock } from "../../text/markdown/curated-block.ts";
import type { FieldEdits } from "../../text/markdown/edit.ts";
import { exactLinkName, fileLinkNames, type ItemLink, toLinkName } from "../../text/markdown/links.ts";
import { isWholeFile } from "../../text/notes/item-address.ts";
import type { UndoableWrite } from "../../undo/undoable-write.ts";
import { findNearDuplicates } from "../similarity/near-duplicates.ts";
import { type CleanupPlan, type CleanupSelection, findSelectedRows, type SkippedItem } from "./cleanup.ts";
import { type ItemCopy, toItemCopy, whyNotRedundant } from "./redundancy.ts";

export interface DuplicateGroup {
  readonly kept: ItemLocation;
  readonly removed: ItemLocation[];
  readonly text: string;
}

interface Merge {
  readonly kept: ItemCopy;
  readonly copies: ItemCopy[];
}

/** In a large group, an item is tried against this many of the best that stay, and as many of the latest. */
const maxMergesTried = 10;

export function planDedup(
  writeContext: UndoableWrite,
  selection: CleanupSelection,
): CleanupPlan<{ groups: DuplicateGroup[] }> {
  const { readContext } = writeContext;
  const { db } = readContext;
  const selectedRows = findSelectedRows(readContext, selection);
  const items = listActiveItems(readContext, selectedRows ? { all_projects: true } : selection);
  const rawItems = new RawItemReader(writeContext.store);
  const left: SkippedItem[] = [];
  const merges = findNearDuplicates(readContext, items).flatMap((group) => {
    const mayGo = ({ row }: ItemRecord) => selectedRows?.has(row) ?? true;
    if (!group.some(mayGo)) return [];
    const settled = planMerges(writeContext, rawItems, group, mayGo);
    for (const [item, reason] of settled.reasons) if (mayGo(item)) left.push({ ...locationOf(item), reason });
    return settled.merges;
  });

  const removed = merges.flatMap(({ copies }) => copies.map(({ item }) => item));
  const removedByFile = groupBy(removed, ({ file }) => file);
  const losesFile = (file: string) =>
    removedByFile.get(file)?.length === selectValue(db, "SELECT count(*) FROM items WHERE file = ?", file);
  const edits = [
    ...merges.map(({ kept, copies }) => toEdit(kept.item, inheritFields(db, kept, copies, losesFile))),
    ...removed.map((item) => toEdit(item, "remove")),
  ];
  const groups = merges.map(({ kept, copies }) => ({
    kept: locationOf(kept.item),
    removed: copies.map(({ item }) => locationOf(item)),
    text: makeSnippet(readItemBody(db, kept.item).slice(0, 1000), new Map(), 120),
  }));
  return { report: { groups, left }, edits };
}

const toEdit = ({ id, file }: ItemRecord, change: ItemEdit["change"]): ItemEdit => ({ id, file, change });

/** Likeness is not transitive, so each copy is held against the very item that takes its place. */
function planMerges(
  writeContext: UndoableWrite,
  rawItems: RawItemReader,
  group: readonly ItemRecord[],
  mayGo: (item: ItemRecord) => boolean,
): { merges: Merge[]; reasons: Map<ItemRecord, string> } {
  const reasons = new Map<ItemRecord, string>();
  const lossTo = (one: ItemCopy, kept: ItemCopy) => {
    if (!mayGo(one.item)) return "it was not named";
    if (isWholeFile(one.item) && mayHoldCuratedBlock(one.item.file)) return "it is your own text in MEMORY.md";
    return one.title && isParentOfItems(writeContext.readContext.db, one.item)
      ? "it heads other items"
      : whyNotRedundant(one, kept);
  };
  let merges: Merge[] = [];
  for (const item of group) {
    const source = whyNotRemovable(writeContext, item.file) ?? rawItems.read(item);
    if (typeof source === "string") {
      reasons.set(item, source);
      continue;
    }
    const copy = toItemCopy(item, source);
    const tried =
      merges.length > 2 * maxMergesTried
        ? [...merges.slice(0, maxMergesTried), ...merges.slice(-maxMergesTried)]
        : merges;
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

/** Of more copies than this, only the names that links use are kept. */
const maxCopiesWithAliases = 100;
/** Fields are read only up to 2,000 values, or 64 KB of front matter. */
const maxInherited = { values: 1500, characters: 48_000 };

/** The fields with which `kept` takes the place of its copies: their names, links, tags and evidence. */
export function inheritFields(
  db: Database,
  kept: ItemCopy,
  copies: readonly ItemCopy[],
  losesFile: (file: string) => boolean,
): FieldEdits {
  const edits: Record<string, readonly string[]> = {};
  const add = (key: string, of: (copy: ItemCopy) => readonly string[]) => {
    const own = new Set(of(kept));
    const added = uniq(copies.flatMap(of)).filter((value) => !own.has(value));
    if (added.length > 0) edits[key] = uniq([...(kept.fields.get(key) ?? []), ...added]);
  };
  const group = new Set([kept, ...copies].map(({ item }) => item.row));
  const ownNames = selectColumn<string>(db, "SELECT name FROM names WHERE item = ?", kept.item.row);

  const remembered = new Set(copies.slice(0, maxCopiesWithAliases));
  add("aliases", (copy) => {
    if (copy === kept) return [];
    const names = [...(remembered.has(copy) ? declaredNames(copy) : []), ...linkedNames(db, copy.item, losesFile)];
    // A name that something supersedes would retire the item that took it.
    return names.filter((name) => !ownNames.includes(toLinkName(name)) && !isSuperseded(db, name));
  });
  add("tags", ({ item }) => selectColumn(db, "SELECT tag FROM tags WHERE item = ?", item.row));
  for (const kind of ["supersedes", "related"] as const) add(kind, ({ item }) => linkTargetIds(db, item, kind, group));
  for (const key of ["sources", "evidence", "files"] as const) add(key, ({ item }) => item.details[key] ?? []);
  add("entities", ({ fields }) => fields.get("entities") ?? []);
  const values = Object.values(edits).flat();
  if (values.length > maxInherited.values || values.join().length > maxInherited.characters) {
    const message = `${kept.item.path} cannot hold the names and links of all its ${copies.length} copies.`;
    throw new AmsError("TOO_LARGE", message, "Name the items to remove: `ams dedup ITEM…`.");
  }
  const cited = kept.item.details.cited ? undefined : copies.find(({ item }) => item.details.cited)?.item.details.cited;
  return cited ? { ...edits, cited } : edits;
}

function declaredNames({ item, fields }: ItemCopy): string[] {
  const path = isWholeFile(item) ? [exactLinkName(item.file)] : [];
  return [item.id, ...["id", "aliases", "alias"].flatMap((key) => fields.get(key) ?? []), ...path];
}

function linkedNames(db: Database, item: ItemRecord, losesFile: (file: string) => boolean): string[] {
  const sql = "SELECT DISTINCT name, links.item AS source FROM names JOIN links USING (name) WHERE names.item = ?";
  // While a list has other items, a link to its file goes on leading there.
  const staying = isWholeFile(item) || losesFile(item.file) ? [] : fileLinkNames(item.file);
  return statement<{ name: string; source: number }>(db, sql)
    .all(item.row)
    .flatMap(({ name, source }) =>
      !staying.includes(name) && resolveLinkName({ db }, name, source) === item.row ? name : [],
    );
}

function isSuperseded(db: Database, name: string): boolean {
  return selectColumn(db, "SELECT 1 FROM links WHERE kind = 'supersedes' AND name = ?", toLinkName(name)).length > 0;
}

/** By id, which means the same from any folder. */
function linkTargetIds(
  db: Database,
  { row }: ItemRecord,
  kind: ItemLink["kind"],
  group: ReadonlySet<number>,
): string[] {
  return selectColumn<string>(db, "SELECT name FROM links WHERE item = ? AND kind = ?", row, kind).flatMap((name) => {
    const target = resolveLinkName({ db }, name, row);
    if (target === undefined) return kind === "related" ? name : [];
    return group.has(target) ? [] : readItemRecord(db, target).id;
  });
}
