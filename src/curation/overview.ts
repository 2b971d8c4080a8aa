import { posix } from "node:path";
import { listProjects } from "../config/projects.ts";
import { compareText, groupBy } from "../platform/collections.ts";
import { type Database, selectColumn } from "../platform/sqlite.ts";
import type { ItemRecord } from "../search/item-record.ts";
import { splitAttached, userFolder } from "../store/layout.ts";
import { blockMarkers, mayHoldBlock } from "../text/curated-block.ts";
import { isWholeFile } from "../text/item-address.ts";
import { kinds } from "../text/kinds.ts";
import { snippetOf } from "../text/snippet.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { passagesOf } from "./item-text.ts";
import { standingItems } from "./standing-items.ts";

const maxEntries = 100;
const labelLength = 100;
const pinned = "pinned";
const groupOrder: readonly string[] = [pinned, ...kinds];

/** The block for MEMORY.md. It follows from the files alone, so it is the same in any folder and on any machine. */
export function overviewOf(readContext: ReadContext): { block: string; listed: number; left_out: number } {
  const { db, scope } = readContext;
  const items = standingItems({ ...readContext, scope: { ...scope, project: undefined } }, {}).filter(
    (item) => !splitAttached(item.file).attached && !(isWholeFile(item) && mayHoldBlock(item.file)),
  );
  const listed = chooseEntries(db, items);
  const names = new Map(listProjects(scope.repository.root).map(({ id, name }) => [id, name]));
  const nameOf = ({ project }: ItemRecord) => (project === undefined ? "" : (names.get(project) ?? project));
  const rankOf = (item: ItemRecord) => groupOrder.indexOf(groupOf(item)) + 1 || groupOrder.length + 1;
  listed.sort(
    (a, b) => compareText(nameOf(a), nameOf(b)) || rankOf(a) - rankOf(b) || compareText(groupOf(a), groupOf(b)),
  );

  const sections = [...groupBy(listed, ({ project }) => project).values()].flatMap((ofProject) => [
    `## ${asText(nameOf(ofProject[0] as ItemRecord)) || "Every project"}`,
    ...Array.from(groupBy(ofProject, groupOf), ([group, entries]) => {
      const lines = entries.map((item) => entryOf(db, item, userFolder(scope.user)));
      return `### ${asText(group.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase()))}\n\n${lines.join("\n")}`;
    }),
  ]);
  const left_out = items.length - listed.length;
  const paragraphs = [
    `${blockMarkers.start}\n# Memory index`,
    "`ams curate` writes this list. Your own text outside its markers stays.",
    ...sections,
    ...(left_out > 0 ? ["There is more, which `ams search` finds."] : []),
  ];
  return { block: `${paragraphs.join("\n\n")}\n${blockMarkers.end}\n`, listed: listed.length, left_out };
}

const groupOf = (item: ItemRecord) => (item.pinned ? pinned : item.type);

/** The pinned, and then the newest of each project's kinds in turn, so that no large group crowds out a small one. */
function chooseEntries(db: Database, items: readonly ItemRecord[]): ItemRecord[] {
  const undated = new Set(selectColumn<number>(db, "SELECT id FROM items WHERE NOT dated"));
  const dateOf = ({ row, date }: ItemRecord) => (undated.has(row) ? "" : date);
  const newestFirst = items.toSorted((a, b) => compareText(dateOf(b), dateOf(a)));
  return [...groupBy(newestFirst, (item) => `${item.project}\n${groupOf(item)}`).values()]
    .flatMap((group) => group.map((item, turn) => ({ item, turn })))
    .sort((a, b) => Number(b.item.pinned) - Number(a.item.pinned) || a.turn - b.turn)
    .slice(0, maxEntries)
    .map(({ item }) => item);
}

function entryOf(db: Database, item: ItemRecord, folder: string): string {
  const target = posix
    .relative(folder, item.file)
    .replace(/[\s"#%&()<>?[\\\]:]/g, (sign) =>
      /[()]/.test(sign) ? `%${sign.charCodeAt(0).toString(16)}` : encodeURIComponent(sign),
    );
  const id = isWholeFile(item) || !/^[\w.-]{1,40}$/.test(item.id) ? "" : ` \`${item.id}\``;
  return `- [${asText(labelOf(db, item))}](${target})${id}`;
}

/** Its own title, or else how it starts. A procedure's steps are given only on request. */
function labelOf(db: Database, item: ItemRecord): string {
  const [first] = passagesOf(db, item);
  if (!first?.text || item.type === "procedure") return item.title;
  const hasTitle = isWholeFile(item)
    ? item.title !== posix.parse(item.file).name.normalize("NFC")
    : first.trail === "" && first.lastLine - first.firstLine >= first.text.split("\n").length;
  const opening = first.text.replace(/^\s*(?:[-*+>]|\d+\.) +/gm, "").replace(/!?\[([^[\]]*)\]\([^()]*\)/g, "$1");
  return hasTitle ? item.title : opening.trim() || item.title;
}

/** On one line, and unable to open a link, a tag or a marker. */
function asText(text: string): string {
  return snippetOf(text.slice(0, 1000).replace(/`|\*\*/g, ""), new Map(), labelLength).replace(/[\\[\]<>*]/g, "\\$&");
}
