import { posix } from "node:path";
import { isAcknowledgement, stripInjectedText } from "../../agents/transcripts/cleaning.ts";
import { type ItemLocation, locationOf } from "../../knowledge/active-items.ts";
import { isParentOfItems, readItemBody } from "../../knowledge/item-text.ts";
import { whyNotRemovable } from "../../notes/items.ts";
import { bookkeepingKeys, type RawItem, RawItemReader } from "../../notes/raw-items.ts";
import { type Database, selectColumn } from "../../platform/sqlite/connection.ts";
import { buildFilters } from "../../search/filters.ts";
import { findItemRecords, type ItemRecord } from "../../search/reader/items.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import { mayHoldCuratedBlock } from "../../text/markdown/curated-block.ts";
import { toLinkName } from "../../text/markdown/links.ts";
import { isWholeFile } from "../../text/notes/item-address.ts";
import type { UndoableWrite } from "../../undo/undoable-write.ts";
import { type CleanupPlan, type CleanupSelection, findSelectedRows, type SkippedItem } from "./cleanup.ts";

export interface NoisyItem extends ItemLocation {
  readonly noise: NoiseKind;
  readonly text: string;
}

const shortItems = {
  sql: `(tier = 'knowledge' OR (tier = 'record' AND type = 'session'))
    AND (SELECT sum(length(text)) FROM chunks WHERE item = items.id) <= 4000`,
  parameters: [],
};

/** An item is noise only if every line of it is, its title included. */
export function planDenoise(
  writeContext: UndoableWrite,
  selection: CleanupSelection,
): CleanupPlan<{ removed: NoisyItem[] }> {
  const { db, scope } = writeContext.readContext;
  const selectedRows = findSelectedRows(writeContext.readContext, selection);
  const rawItems = new RawItemReader(writeContext.store);
  const [removed, left, gone]: [NoisyItem[], SkippedItem[], ItemRecord[]] = [[], [], []];
  let sources: Set<string> | undefined;

  for (const item of findItemRecords(db, [shortItems, ...(selectedRows ? [] : buildFilters(selection, scope))])) {
    if (selectedRows?.has(item.row) === false || (isWholeFile(item) && mayHoldCuratedBlock(item.file))) continue;
    const body = readItemBody(db, item);
    if (body === "" && isParentOfItems(db, item)) continue;
    const source = classifyText(body) && rawItems.read(item);
    const noise = typeof source === "object" ? classifyItem(item, source) : undefined;
    if (!noise || typeof source !== "object") continue;
    sources ??= namesCitedAsSources(db);
    const names = [
      ...selectColumn<string>(db, namesOfItem, item.row),
      toLinkName(source.fields.get("session_id")?.[0] ?? ""),
    ];
    const reason =
      (item.pinned && "it is pinned") ||
      (selectColumn(db, linksToItem, item.row).length > 0 && "another item links to it") ||
      (names.some((name) => sources?.has(name)) && "another item has it as a source") ||
      whyNotRemovable(writeContext, item.file);
    if (reason) left.push({ ...locationOf(item), reason });
    else {
      removed.push({
        ...locationOf(item),
        noise,
        text: makeSnippet(body.replace(/^> /gm, "") || source.body, new Map(), 80),
      });
      gone.push(item);
    }
  }
  return { report: { removed, left }, edits: gone.map(({ id, file }) => ({ id, file, change: "remove" })) };
}

const namesOfItem = "SELECT name FROM names WHERE item = ?";
const linksToItem =
  "SELECT 1 FROM names JOIN links USING (name) WHERE names.item = ? AND links.item != names.item LIMIT 1";

function namesCitedAsSources(db: Database): Set<string> {
  const of = (key: string) => `SELECT value FROM items, json_each(details, '$.${key}') WHERE details IS NOT NULL`;
  return new Set(selectColumn<string>(db, `${of("sources")} UNION ${of("evidence")}`).map(toLinkName));
}

function classifyItem(item: ItemRecord, { fields, body }: RawItem): NoiseKind | undefined {
  if ([...fields.keys()].some((key) => !bookkeepingKeys.has(key) && key !== "title")) return undefined;
  const text = [...(fields.get("title") ?? []), body].join("\n");
  if (item.tier === "record") return classifyText(text.replace(/^## Completed$/m, ""));
  if (!isWholeFile(item)) return classifyText(text);
  // `never-deploy-on-friday.md` has said it all, where `# Facts` in facts.md has said nothing.
  const { name } = posix.parse(item.file);
  const words =
    name.replace(/empty|blank|untitled|notes?|未命名|笔记/gi, "").match(/[a-z]{2,}|[\u4e00-\u9fff]{2}/gi) ?? [];
  // Under `use-pnpm.md` or `tls-enabled.md`, silence or a yes may be all that there is to say.
  if (words.length >= (/^(yes|no|是的?|否)?[.。]?$/i.test(text.trim()) ? 2 : 3)) return undefined;
  const isOnlyItsName = /^[a-z]+$/i.test(name) && toLinkName(text.replace(/^\s*#+/, "")) === toLinkName(name);
  return isOnlyItsName ? "empty" : classifyText(text);
}

const noiseKinds = ["empty", "acknowledgement", "echo"] as const;
export type NoiseKind = (typeof noiseKinds)[number];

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

/** The kind of noise that a text is, if there is nothing else in it. */
export function classifyText(text: string): NoiseKind | undefined {
  const spoken = stripInjectedText(text);
  const kinds = spoken.split("\n").map(classifyLine);
  if (kinds.includes(undefined)) return undefined;
  return spoken !== text ? "echo" : noiseKinds.findLast((kind) => kinds.includes(kind));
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
