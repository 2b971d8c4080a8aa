import { unique } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { type Database, selectColumn, statement } from "../../platform/sqlite.ts";
import { type ItemRecord, recordOf } from "../../search/item-record.ts";
import { resolveName } from "../../search/link-graph.ts";
import { isWholeFile } from "../../text/item-address.ts";
import type { FieldEdits } from "../../text/item-fields.ts";
import { exactName, type Link, namesOfFile, toName } from "../../text/links.ts";
import type { Copy } from "./redundancy.ts";

/** Fields that pass to the kept item, and so are no reason to keep another. */
export const inheritedKeys: ReadonlySet<string> = new Set(
  "aliases alias tags tag supersedes replaces related see_also evidence entities files".split(" "),
);

/** Of more copies than this, only the names that links use are kept. */
const maxRemembered = 100;
/** Fields are read only up to 2,000 values, or 64 KB of front matter. */
const maxInherited = { values: 1500, characters: 48_000 };

/** The fields with which `kept` takes the place of its copies: their names, links, tags and evidence. */
export function inheritanceOf(
  db: Database,
  kept: Copy,
  copies: readonly Copy[],
  losesFile: (file: string) => boolean,
): FieldEdits {
  const edits: Record<string, readonly string[]> = {};
  const add = (key: string, of: (copy: Copy) => readonly string[]) => {
    const own = new Set(of(kept));
    const added = unique(copies.flatMap(of)).filter((value) => !own.has(value));
    if (added.length > 0) edits[key] = unique([...(kept.fields.get(key) ?? []), ...added]);
  };
  const group = new Set([kept, ...copies].map(({ item }) => item.row));
  const ownNames = selectColumn<string>(db, "SELECT name FROM names WHERE item = ?", kept.item.row);

  const remembered = new Set(copies.slice(0, maxRemembered));
  add("aliases", (copy) => {
    if (copy === kept) return [];
    const names = [...(remembered.has(copy) ? declaredNames(copy) : []), ...linkedNames(db, copy.item, losesFile)];
    // A name that something supersedes would retire the item that took it.
    return names.filter((name) => !ownNames.includes(toName(name)) && !isSuperseded(db, name));
  });
  add("tags", ({ item }) => selectColumn(db, "SELECT tag FROM tags WHERE item = ?", item.row));
  for (const kind of ["supersedes", "related"] as const) add(kind, ({ item }) => targetsOf(db, item, kind, group));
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

function declaredNames({ item, fields }: Copy): string[] {
  const path = isWholeFile(item) ? [exactName(item.file)] : [];
  return [item.id, ...["id", "aliases", "alias"].flatMap((key) => fields.get(key) ?? []), ...path];
}

function linkedNames(db: Database, item: ItemRecord, losesFile: (file: string) => boolean): string[] {
  const sql = "SELECT DISTINCT name, links.item AS source FROM names JOIN links USING (name) WHERE names.item = ?";
  // While a list has other items, a link to its file goes on leading there.
  const staying = isWholeFile(item) || losesFile(item.file) ? [] : namesOfFile(item.file);
  return statement<{ name: string; source: number }>(db, sql)
    .all(item.row)
    .flatMap(({ name, source }) =>
      !staying.includes(name) && resolveName({ db }, name, source) === item.row ? name : [],
    );
}

function isSuperseded(db: Database, name: string): boolean {
  return selectColumn(db, "SELECT 1 FROM links WHERE kind = 'supersedes' AND name = ?", toName(name)).length > 0;
}

/** By id, which means the same from any folder. */
function targetsOf(db: Database, { row }: ItemRecord, kind: Link["kind"], group: ReadonlySet<number>): string[] {
  return selectColumn<string>(db, "SELECT name FROM links WHERE item = ? AND kind = ?", row, kind).flatMap((name) => {
    const target = resolveName({ db }, name, row);
    if (target === undefined) return kind === "related" ? name : [];
    return group.has(target) ? [] : recordOf(db, target).id;
  });
}
