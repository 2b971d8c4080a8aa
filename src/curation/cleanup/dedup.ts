import { uniq } from "es-toolkit";
import { type ItemLocation, listActiveItems, locationOf } from "../../knowledge/active-items.ts";
import { isParentOfItems, readItemBody } from "../../knowledge/item-text.ts";
import { whyNotRemovable } from "../../notes/items.ts";
import { RawItemReader } from "../../notes/raw-items.ts";
import type { Context } from "../../operations/operation.ts";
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
import {
  type CleanupPlan,
  type CleanupRequest,
  type CleanupSelection,
  findSelectedRows,
  runCleanup,
  type SkippedItem,
} from "./cleanup.ts";
import { type ItemCopy, toItemCopy, whyNotRedundant } from "./redundancy.ts";

interface DuplicateGroup {
  readonly kept: ItemLocation;
  readonly removed: ItemLocation[];
  readonly text: string;
}

interface Merge {
  readonly kept: ItemCopy;
  readonly copies: ItemCopy[];
}

/** In a large group, an item is compared with only this many of the best kept items, and as many of the latest. */
const maxMergesTried = 10;

/** Removes each item that adds nothing to a near-duplicate. The kept item inherits the removed one's names. */
export function removeDuplicates(context: Context, request: CleanupRequest) {
  return runCleanup(context, request, { action: "dedup", noun: "duplicate", plan: planDedup });
}

function planDedup(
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
    const isSelected = ({ row }: ItemRecord) => selectedRows?.has(row) ?? true;
    if (!group.some(isSelected)) return [];
    const plan = planMerges(writeContext, rawItems, group, isSelected);
    for (const [item, reason] of plan.reasons) if (isSelected(item)) left.push({ ...locationOf(item), reason });
    return plan.merges;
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

/** Similarity is not transitive, so each copy is checked against the very item that would replace it. */
function planMerges(
  writeContext: UndoableWrite,
  rawItems: RawItemReader,
  group: readonly ItemRecord[],
  isSelected: (item: ItemRecord) => boolean,
): { merges: Merge[]; reasons: Map<ItemRecord, string> } {
  const reasons = new Map<ItemRecord, string>();
  const whyNotMergeable = (copy: ItemCopy, kept: ItemCopy) => {
    if (!isSelected(copy.item)) return "it was not named";
    if (isWholeFile(copy.item) && mayHoldCuratedBlock(copy.item.file)) return "it is your own text in MEMORY.md";
    return copy.title && isParentOfItems(writeContext.readContext.db, copy.item)
      ? "it heads other items"
      : whyNotRedundant(copy, kept);
  };
  let merges: Merge[] = [];
  for (const item of group) {
    const rawItem = whyNotRemovable(writeContext, item.file) ?? rawItems.read(item);
    if (typeof rawItem === "string") {
      reasons.set(item, rawItem);
      continue;
    }
    const copy = toItemCopy(item, rawItem);
    const tried =
      merges.length > 2 * maxMergesTried
        ? [...merges.slice(0, maxMergesTried), ...merges.slice(-maxMergesTried)]
        : merges;
    const absorber = tried.find(({ kept }) => !whyNotMergeable(copy, kept));
    if (absorber) {
      absorber.copies.push(copy);
      continue;
    }
    // A lower-ranked item may still contain all of an earlier one, for example if it has a fuller title.
    const covered = tried.filter(({ kept }) => !whyNotMergeable(kept, copy));
    const closest = tried.find((merge) => !covered.includes(merge));
    if (closest) reasons.set(item, whyNotMergeable(copy, closest.kept) ?? "");
    for (const { kept } of covered) reasons.delete(kept.item);
    if (covered.length > 0) merges = merges.filter((merge) => !covered.includes(merge));
    merges.push({ kept: copy, copies: covered.flatMap(({ kept, copies }) => [kept, ...copies]) });
  }
  return { merges: merges.filter(({ copies }) => copies.length > 0), reasons };
}

/** Copies beyond this number pass on only the names that links use. */
const maxCopiesWithAliases = 100;
/** These stay under what AMS reads of an item's fields: 2,000 values, or 64 KB of front matter. */
const maxInherited = { values: 1500, characters: 48_000 };

/** Returns the fields that `kept` needs to replace its copies: their names, links, tags and evidence. */
function inheritFields(
  db: Database,
  kept: ItemCopy,
  copies: readonly ItemCopy[],
  losesFile: (file: string) => boolean,
): FieldEdits {
  const edits: Record<string, readonly string[]> = {};
  const add = (key: string, valuesOf: (copy: ItemCopy) => readonly string[]) => {
    const own = new Set(valuesOf(kept));
    const added = uniq(copies.flatMap(valuesOf)).filter((value) => !own.has(value));
    if (added.length > 0) edits[key] = uniq([...(kept.fields.get(key) ?? []), ...added]);
  };
  const group = new Set([kept, ...copies].map(({ item }) => item.row));
  const ownNames = selectColumn<string>(db, "SELECT name FROM names WHERE item = ?", kept.item.row);

  const aliased = new Set(copies.slice(0, maxCopiesWithAliases));
  add("aliases", (copy) => {
    if (copy === kept) return [];
    const names = [...(aliased.has(copy) ? declaredNames(copy) : []), ...linkedNames(db, copy.item, losesFile)];
    // Inheriting a name that another item supersedes would make the kept item outdated.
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
  // While the file has other items, a link to the file still resolves.
  const fileNames = isWholeFile(item) || losesFile(item.file) ? [] : fileLinkNames(item.file);
  return statement<{ name: string; source: number }>(db, sql)
    .all(item.row)
    .flatMap(({ name, source }) =>
      !fileNames.includes(name) && resolveLinkName({ db }, name, source) === item.row ? name : [],
    );
}

function isSuperseded(db: Database, name: string): boolean {
  return selectColumn(db, "SELECT 1 FROM links WHERE kind = 'supersedes' AND name = ?", toLinkName(name)).length > 0;
}

/** Returns link targets as ids, which unlike relative paths mean the same from any folder. */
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
