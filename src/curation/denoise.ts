import { posix } from "node:path";
import { type Database, selectColumn } from "../platform/sqlite.ts";
import { conditionsOf } from "../search/filters.ts";
import { type ItemRecord, recordsWhere } from "../search/item-record.ts";
import { mayHoldBlock } from "../text/curated-block.ts";
import { isWholeFile } from "../text/item-address.ts";
import { toName } from "../text/links.ts";
import { snippetOf } from "../text/snippet.ts";
import type { UndoableWrite } from "../transactions/undoable-write.ts";
import { reasonToKeep } from "./action-desk.ts";
import { bodyOf, headsOthers } from "./item-text.ts";
import { type Noise, noiseIn } from "./noise.ts";
import { type ItemPlace, placeOfItem } from "./standing-items.ts";
import { chosenRows, type Left, type Selection, type Tidying } from "./tidying.ts";
import { bookkeepingKeys, type WrittenItem, WrittenItems } from "./written-items.ts";

export interface Noisy extends ItemPlace {
  readonly noise: Noise;
  readonly text: string;
}

const briefItems = {
  sql: `(tier = 'knowledge' OR (tier = 'record' AND type = 'session'))
    AND (SELECT sum(length(text)) FROM chunks WHERE item = items.id) <= 4000`,
  parameters: [],
};

/** An item is noise only if every line of it is, its title included. */
export function planDenoise(writeContext: UndoableWrite, selection: Selection): Tidying<{ removed: Noisy[] }> {
  const { db, scope } = writeContext.readContext;
  const chosen = chosenRows(writeContext.readContext, selection);
  const written = new WrittenItems(writeContext.store);
  const [removed, left, gone]: [Noisy[], Left[], ItemRecord[]] = [[], [], []];
  let sources: Set<string> | undefined;

  for (const item of recordsWhere(db, [briefItems, ...(chosen ? [] : conditionsOf(selection, scope))])) {
    if (chosen?.has(item.row) === false || (isWholeFile(item) && mayHoldBlock(item.file))) continue;
    const body = bodyOf(db, item);
    if (body === "" && headsOthers(db, item)) continue;
    const source = noiseIn(body) && written.read(item);
    const noise = typeof source === "object" ? noiseOf(item, source) : undefined;
    if (!noise || typeof source !== "object") continue;
    sources ??= namesOfSources(db);
    const names = [
      ...selectColumn<string>(db, namesOfItem, item.row),
      toName(source.fields.get("session_id")?.[0] ?? ""),
    ];
    const reason =
      (item.pinned && "it is pinned") ||
      (selectColumn(db, linksToItem, item.row).length > 0 && "another item links to it") ||
      (names.some((name) => sources?.has(name)) && "another item has it as a source") ||
      reasonToKeep(writeContext, item.file);
    if (reason) left.push({ ...placeOfItem(item), reason });
    else {
      removed.push({
        ...placeOfItem(item),
        noise,
        text: snippetOf(body.replace(/^> /gm, "") || source.body, new Map(), 80),
      });
      gone.push(item);
    }
  }
  return { report: { removed, left }, edits: gone.map(({ id, file }) => ({ id, file, change: "remove" })) };
}

const namesOfItem = "SELECT name FROM names WHERE item = ?";
const linksToItem =
  "SELECT 1 FROM names JOIN links USING (name) WHERE names.item = ? AND links.item != names.item LIMIT 1";

function namesOfSources(db: Database): Set<string> {
  const of = (key: string) => `SELECT value FROM items, json_each(details, '$.${key}') WHERE details IS NOT NULL`;
  return new Set(selectColumn<string>(db, `${of("sources")} UNION ${of("evidence")}`).map(toName));
}

function noiseOf(item: ItemRecord, { fields, body }: WrittenItem): Noise | undefined {
  if ([...fields.keys()].some((key) => !bookkeepingKeys.has(key) && key !== "title")) return undefined;
  const text = [...(fields.get("title") ?? []), body].join("\n");
  if (item.tier === "record") return noiseIn(text.replace(/^## Completed$/m, ""));
  if (!isWholeFile(item)) return noiseIn(text);
  // `never-deploy-on-friday.md` has said it all, where `# Facts` in facts.md has said nothing.
  const { name } = posix.parse(item.file);
  const words =
    name.replace(/empty|blank|untitled|notes?|未命名|笔记/gi, "").match(/[a-z]{2,}|[\u4e00-\u9fff]{2}/gi) ?? [];
  // Under `use-pnpm.md` or `tls-enabled.md`, silence or a yes may be all that there is to say.
  if (words.length >= (/^(yes|no|是的?|否)?[.。]?$/i.test(text.trim()) ? 2 : 3)) return undefined;
  const isOnlyItsName = /^[a-z]+$/i.test(name) && toName(text.replace(/^\s*#+/, "")) === toName(name);
  return isOnlyItsName ? "empty" : noiseIn(text);
}
