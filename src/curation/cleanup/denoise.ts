import { posix } from "node:path";
import { isAcknowledgement, stripInjectedText } from "../../agents/transcripts/cleaning.ts";
import { type ItemLocation, locationOf } from "../../knowledge/active-items.ts";
import { isParentOfItems, readItemBody } from "../../knowledge/item-text.ts";
import { whyNotRemovable } from "../../notes/items.ts";
import { bookkeepingKeys, type RawItem, RawItemReader } from "../../notes/raw-items.ts";
import type { Context } from "../../operations/operation.ts";
import { type Database, selectColumn } from "../../platform/sqlite/connection.ts";
import { buildFilters } from "../../search/filters.ts";
import { findItemRecords, type ItemRecord } from "../../search/reader/items.ts";
import type { ItemEdit } from "../../store/notes/item-edits.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import { mayHoldCuratedBlock } from "../../text/markdown/curated-block.ts";
import { toLinkName } from "../../text/markdown/links.ts";
import { isWholeFile } from "../../text/notes/item-address.ts";
import type { UndoableWrite } from "../../undo/undoable-write.ts";
import { type NoiseKind, noiseKinds } from "../schemas.ts";
import {
  type CleanupPlan,
  type CleanupRequest,
  type CleanupSelection,
  findSelectedRows,
  runCleanup,
  type SkippedItem,
} from "./cleanup.ts";

interface NoisyItem extends ItemLocation {
  readonly noise: NoiseKind;
  readonly text: string;
}

const shortItems = {
  sql: `(tier = 'knowledge' OR (tier = 'record' AND type = 'session'))
    AND (SELECT sum(length(text)) FROM chunks WHERE item = items.id) <= 4000`,
  parameters: [],
};

/** Removes the items that say nothing. An item is noise only if every line is, including its title. */
export function removeNoise(context: Context, request: CleanupRequest) {
  return runCleanup(context, request, { action: "denoise", noun: "noisy item", plan: planDenoise });
}

function planDenoise(writeContext: UndoableWrite, selection: CleanupSelection): CleanupPlan<{ removed: NoisyItem[] }> {
  const { db, scope } = writeContext.readContext;
  const selectedRows = findSelectedRows(writeContext.readContext, selection);
  const rawItems = new RawItemReader(writeContext.store);
  const removed: NoisyItem[] = [];
  const left: SkippedItem[] = [];
  const edits: ItemEdit[] = [];
  let citedNames: Set<string> | undefined;

  for (const item of findItemRecords(db, [shortItems, ...(selectedRows ? [] : buildFilters(selection, scope))])) {
    if (selectedRows?.has(item.row) === false || (isWholeFile(item) && mayHoldCuratedBlock(item.file))) continue;
    const body = readItemBody(db, item);
    if (body === "" && isParentOfItems(db, item)) continue;
    // The indexed text is checked first, so that most files are never opened.
    if (!classifyText(body)) continue;
    const rawItem = rawItems.read(item);
    if (typeof rawItem === "string") continue;
    const noise = classifyItem(item, rawItem);
    if (!noise) continue;

    citedNames ??= namesCitedAsSources(db);
    const reason = whyStillNeeded(db, item, rawItem, citedNames) ?? whyNotRemovable(writeContext, item.file);
    if (reason) {
      left.push({ ...locationOf(item), reason });
      continue;
    }
    const text = makeSnippet(body.replace(/^> /gm, "") || rawItem.body, new Map(), 80);
    removed.push({ ...locationOf(item), noise, text });
    edits.push({ id: item.id, file: item.file, change: "remove" });
  }
  return { report: { removed, left }, edits };
}

function whyStillNeeded(
  db: Database,
  item: ItemRecord,
  { fields }: RawItem,
  citedNames: ReadonlySet<string>,
): string | undefined {
  if (item.pinned) return "it is pinned";
  const linksToItem =
    "SELECT 1 FROM names JOIN links USING (name) WHERE names.item = ? AND links.item != names.item LIMIT 1";
  if (selectColumn(db, linksToItem, item.row).length > 0) return "another item links to it";
  const names = selectColumn<string>(db, "SELECT name FROM names WHERE item = ?", item.row);
  names.push(toLinkName(fields.get("session_id")?.[0] ?? ""));
  return names.some((name) => citedNames.has(name)) ? "another item has it as a source" : undefined;
}

function namesCitedAsSources(db: Database): Set<string> {
  const selectField = (key: string) =>
    `SELECT value FROM items, json_each(details, '$.${key}') WHERE details IS NOT NULL`;
  return new Set(
    selectColumn<string>(db, `${selectField("sources")} UNION ${selectField("evidence")}`).map(toLinkName),
  );
}

function classifyItem(item: ItemRecord, { fields, body }: RawItem): NoiseKind | undefined {
  if ([...fields.keys()].some((key) => !bookkeepingKeys.has(key) && key !== "title")) return undefined;
  const text = [...(fields.get("title") ?? []), body].join("\n");
  if (item.tier === "record") return classifyText(text.replace(/^## Completed$/m, ""));
  if (!isWholeFile(item)) return classifyText(text);
  // A file name can be the whole message, as in `never-deploy-on-friday.md`. `# Facts` in facts.md says nothing.
  const { name } = posix.parse(item.file);
  const words =
    name.replace(/empty|blank|untitled|notes?|未命名|笔记/gi, "").match(/[a-z]{2,}|[\u4e00-\u9fff]{2}/gi) ?? [];
  // With an empty body, or a bare yes or no, two words of name are enough, as in `use-pnpm.md`.
  const isBareAnswer = /^(yes|no|是的?|否)?[.。]?$/i.test(text.trim());
  if (words.length >= (isBareAnswer ? 2 : 3)) return undefined;
  const isOnlyItsName = /^[a-z]+$/i.test(name) && toLinkName(text.replace(/^\s*#+/, "")) === toLinkName(name);
  return isOnlyItsName ? "empty" : classifyText(text);
}

const wholeLine = (...patterns: string[]) => new RegExp(`^(?:${patterns.join("|")})$`, "iu");

const placeholder = wholeLine(
  "untitled(?: \\d+)?|new note|notes?|todo|tbd|n/a|placeholder|未命名|无标题|待补充|待定|笔记",
);
const pleasantry = wholeLine(
  "hi|hello|hey|noted|understood|will do|sounds good|looks good(?: to me)?|no problem|you['’]re welcome|all right|alright",
  "(?:thanks|thank you) (?:a lot|so much|very much)|(?:how can|what can) I help(?: you)?(?: with)?(?: today)?",
  "I(?:['’]ll| will) (?:do|remember) (?:that|it)|let me know if you need anything else",
  "[你您]好|在吗|明白了?|知道了|了解|没问题|不客气|辛苦了|好嘞|已记住|记住了|有什么(?:我)?可以帮(?:助)?[你您]的吗?",
);
/** What an agent's interface prints by itself. */
const interfaceEcho = wholeLine(
  "request interrupted by user(?: for tool use)?|interrupted by user|no response requested|no content|no output",
  "tool ran without output(?: or errors)?|(?:press )?(?:esc|ctrl\\+\\w) to (?:interrupt|cancel|expand|exit)",
  "press (?:enter|any key) to continue",
  "/(?:clear|compact|exit|quit|help|model|resume|status|cost|login|logout|init)|image #\\d+|pasted text #\\d+(?: \\+\\d+ lines)?",
  "copy code|copied(?: to clipboard)?|show more|regenerate response|continue from where you left off",
  "正在(?:思考|加载|生成|处理)中?|(?:思考|加载|生成|处理)中|请稍[候等]|已?复制(?:代码|到剪贴板)|已复制|重新生成|用户已?中断了?(?:请求)?|按任意键继续",
);
const progressMessage = /^(?:thinking|loading|working|generating|compacting conversation)(?:…|\.{3})$/i;
const markup = /^[\s#>*_+⎿●✻([（【-]+|[\s*_)\]）】.!。！…~～]+$/gu;

/** Returns the kind of noise that a text consists of, or undefined if any line has content. */
function classifyText(text: string): NoiseKind | undefined {
  const ownText = stripInjectedText(text);
  const kinds = ownText.split("\n").map(classifyLine);
  if (kinds.includes(undefined)) return undefined;
  return ownText !== text ? "echo" : noiseKinds.findLast((kind) => kinds.includes(kind));
}

function classifyLine(line: string): NoiseKind | undefined {
  if (line.length > 200) return undefined;
  const words = line.replace(markup, "");
  if (/^[\s=`]*$/.test(words) || placeholder.test(words)) return "empty";
  if (interfaceEcho.test(words) || progressMessage.test(line.replace(/^\W+/, "").trim())) return "echo";
  const phrases = words.split(/[,.!?，。！？、]\s*/).filter(Boolean);
  const isPolite = (phrase: string) =>
    pleasantry.test(phrase) || isAcknowledgement(phrase) || /^[👍👌🙏]+$/u.test(phrase);
  return phrases.length > 0 && phrases.every(isPolite) ? "acknowledgement" : undefined;
}
