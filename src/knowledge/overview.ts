import { posix } from "node:path";
import { listProjects } from "../config/projects/projects.ts";
import { refreshFiles } from "../indexing/refresh.ts";
import { compareText, groupBy } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { type Database, selectColumn } from "../platform/sqlite/connection.ts";
import type { ItemRecord } from "../search/reader/items.ts";
import { splitAttached, userMemoryFolder } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNote, openNote } from "../store/notes/edit.ts";
import { makeSnippet } from "../text/analysis/snippet.ts";
import {
  blockMarkers,
  curatedNote,
  findCuratedBlock,
  mayHoldCuratedBlock,
  readCuratedBlock,
  setCuratedBlock,
} from "../text/markdown/curated-block.ts";
import { readLines } from "../text/markdown/edit.ts";
import { isWholeFile } from "../text/notes/item-address.ts";
import { kinds } from "../text/notes/kinds.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { listActiveItems } from "./active-items.ts";
import { readItemChunks } from "./item-text.ts";

// The overview is the linked list of Knowledge that `ams curate` generates inside MEMORY.md.

interface OverviewStatus {
  readonly path: string;
  readonly listed: number;
  readonly left_out: number;
  /** Whether the file was out of date before the call. */
  readonly isStale: boolean;
}

/** Brings the overview up to date. With `check`, it only reports whether the overview is stale. */
export async function updateOverview(
  { store, readContext }: WriteContext,
  { check = false } = {},
): Promise<OverviewStatus> {
  const file = overviewPath(store);
  const { text } = openNote(store, file);
  if (findCuratedBlock(readLines(text).lines) === "unpaired") {
    const fix = `Put the generated list between ${blockMarkers.start} and ${blockMarkers.end}, or delete it with its markers.`;
    throw new AmsError(
      "INVALID_INPUT",
      `${curatedNote} has lost a marker, so your own text cannot be told apart.`,
      fix,
    );
  }
  const { block, ...counts } = renderOverview(readContext);
  const isStale = readCuratedBlock(text) !== block;
  if (isStale && !check) await editNote(store, file, () => setCuratedBlock(text, block));
  return { path: posix.basename(file), ...counts, isStale };
}

/**
 * Keeps an existing overview current after an action has changed Knowledge, so that both go in one commit. A MEMORY.md
 * that has no overview, or whose text git does not have, is left alone.
 */
export async function refreshOverview(
  writeContext: WriteContext & { whyUncommitted(file: string): string | undefined },
): Promise<void> {
  const { store, readContext } = writeContext;
  if (!readOverviewBlock(store) || writeContext.whyUncommitted(overviewPath(store))) return;
  await refreshFiles(readContext.db, readContext.scope, store.changed);
  // The action must not fail because the file's encoding cannot hold a new title. Lint reports the stale file.
  await updateOverview(writeContext).catch((error) => {
    if (!(error instanceof AmsError)) throw error;
  });
}

export function isOverviewStale(store: MemoryStore, readContext: ReadContext): boolean {
  const block = readOverviewBlock(store);
  return block !== undefined && block !== renderOverview(readContext).block;
}

/** Reuses an existing `memory.md`, because most file systems ignore case and would take the two for one file. */
function overviewPath(store: MemoryStore): string {
  const names = store.list(store.userPath("")).filter((name) => name.toLowerCase() === curatedNote.toLowerCase());
  return store.userPath(names.sort()[0] ?? curatedNote);
}

function readOverviewBlock(store: MemoryStore): string | undefined {
  try {
    return readCuratedBlock(openNote(store, overviewPath(store)).text);
  } catch (error) {
    if (error instanceof AmsError) return undefined;
    throw error;
  }
}

const maxEntries = 100;
const maxLabelChars = 100;
const pinnedGroup = "pinned";
const groupOrder: readonly string[] = [pinnedGroup, ...kinds];

/** The overview depends only on the files, so it is the same from any folder and on any machine. */
function renderOverview(readContext: ReadContext): { block: string; listed: number; left_out: number } {
  const { db, scope } = readContext;
  const items = listActiveItems({ ...readContext, scope: { ...scope, project: undefined } }, {}).filter(
    (item) => !splitAttached(item.file).attached && !(isWholeFile(item) && mayHoldCuratedBlock(item.file)),
  );
  const listed = chooseEntries(db, items);
  const names = new Map(listProjects(scope.repository.root).map(({ id, name }) => [id, name]));
  const nameOf = ({ project }: ItemRecord) => (project === undefined ? "" : (names.get(project) ?? project));
  const rankOf = (item: ItemRecord) => groupOrder.indexOf(groupOf(item)) + 1 || groupOrder.length + 1;
  listed.sort(
    (a, b) => compareText(nameOf(a), nameOf(b)) || rankOf(a) - rankOf(b) || compareText(groupOf(a), groupOf(b)),
  );

  const sections = [...groupBy(listed, ({ project }) => project).values()].flatMap((ofProject) => [
    `## ${escapeLabel(nameOf(ofProject[0] as ItemRecord)) || "Every project"}`,
    ...Array.from(groupBy(ofProject, groupOf), ([group, entries]) => {
      const lines = entries.map((item) => renderEntry(db, item, userMemoryFolder(scope.user)));
      const heading = group.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
      return `### ${escapeLabel(heading)}\n\n${lines.join("\n")}`;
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

const groupOf = (item: ItemRecord) => (item.pinned ? pinnedGroup : item.type);

/**
 * Takes the pinned items, and then the newest of each project and kind in rounds, so that a large group cannot crowd
 * out a small one.
 */
function chooseEntries(db: Database, items: readonly ItemRecord[]): ItemRecord[] {
  const undated = new Set(selectColumn<number>(db, "SELECT id FROM items WHERE NOT dated"));
  const dateOf = ({ row, date }: ItemRecord) => (undated.has(row) ? "" : date);
  const newestFirst = items.toSorted((a, b) => compareText(dateOf(b), dateOf(a)));
  return [...groupBy(newestFirst, (item) => `${item.project}\n${groupOf(item)}`).values()]
    .flatMap((group) => group.map((item, round) => ({ item, round })))
    .sort((a, b) => Number(b.item.pinned) - Number(a.item.pinned) || a.round - b.round)
    .slice(0, maxEntries)
    .map(({ item }) => item);
}

function renderEntry(db: Database, item: ItemRecord, folder: string): string {
  const target = posix
    .relative(folder, item.file)
    .replace(/[\s"#%&()<>?[\\\]:]/g, (character) =>
      /[()]/.test(character) ? `%${character.charCodeAt(0).toString(16)}` : encodeURIComponent(character),
    );
  const id = isWholeFile(item) || !/^[\w.-]{1,40}$/.test(item.id) ? "" : ` \`${item.id}\``;
  return `- [${escapeLabel(labelOf(db, item))}](${target})${id}`;
}

/** Returns the item's own title, or else its opening words. A procedure's steps are shown only on request. */
function labelOf(db: Database, item: ItemRecord): string {
  const [first] = readItemChunks(db, item);
  if (!first?.text || item.type === "procedure") return item.title;
  const hasTitle = isWholeFile(item)
    ? item.title !== posix.parse(item.file).name.normalize("NFC")
    : first.headingPath === "" && first.lastLine - first.firstLine >= first.text.split("\n").length;
  const opening = first.text.replace(/^\s*(?:[-*+>]|\d+\.) +/gm, "").replace(/!?\[([^[\]]*)\]\([^()]*\)/g, "$1");
  return hasTitle ? item.title : opening.trim() || item.title;
}

/** Shortens text to one line, and escapes whatever could open a link, a tag or a marker. */
function escapeLabel(text: string): string {
  const label = makeSnippet(text.slice(0, 1000).replace(/`|\*\*/g, ""), new Map(), maxLabelChars);
  return label.replace(/[\\[\]<>*]/g, "\\$&");
}
