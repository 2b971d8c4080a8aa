import { existsSync } from "node:fs";
import { groupBy } from "../platform/collections.ts";
import { selectColumn, statement } from "../platform/sqlite/connection.ts";
import { allOf, type SqlCondition } from "../search/filters.ts";
import type { RetiredStatus } from "../search/ranking/boosts.ts";
import { type ItemSummary, readItemSummary } from "../search/reader/items.ts";
import { retiredItems } from "../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../search/reader/snapshot.ts";
import { diskPathOf, type Tier } from "../store/layout.ts";
import { localDay } from "../text/dates/calendar.ts";
import { joinPieces, readLines, splitIntoPieces, splitKeepingLineEnds } from "../text/markdown/edit.ts";
import { isMarker } from "../text/markdown/markers.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { textOfFile } from "./file-text.ts";

export interface ExportedItem extends ItemSummary {
  project?: string;
  status?: RetiredStatus;
  tags: string[];
  /** Whole, as its file has it. */
  text: string;
}

/** The index says which items there are; their text comes from the files. */
export function exportItems({ db, scope }: ReadContext, conditions: readonly SqlCondition[]): ExportedItem[] {
  const { sql, parameters } = allOf(conditions);
  const select = `SELECT id AS row, file, coalesce(project, project_name) AS project FROM items WHERE ${sql} ORDER BY path, file, line`;
  return withScopedSnapshot({ db, scope }, (snapshot) => {
    const rows = statement<{ row: number; file: string; project: string | null }>(db, select).all(...parameters);
    return [...groupBy(rows, ({ file }) => file)].flatMap(([file, inFile]) => {
      // History is not watched, so its file may have been deleted since it was indexed.
      if (!existsSync(diskPathOf(scope, file))) return [];
      const text = textOfFile(scope, file);
      let texts: Map<string | undefined, string> | undefined;
      return inFile.map(({ row, project }) => {
        const item = readItemSummary(snapshot, row);
        const status = snapshot.cachedPerProject(retiredItems).get(row);
        texts ??= textsOf(text, file, item.tier);
        return {
          ...item,
          ...(project && { project }),
          ...(status && { status }),
          tags: selectColumn<string>(db, "SELECT tag FROM tags WHERE item = ?", row),
          text: (texts.get(item.id) ?? texts.get(undefined) ?? "").trim(),
        };
      });
    });
  });
}

/** By id; the file's own text has none. */
function textsOf(text: string, file: string, tier: Tier): Map<string | undefined, string> {
  const pieces = tier === "knowledge" ? splitIntoPieces(text, file) : [{ text }];
  const own = splitKeepingLineEnds(joinPieces(pieces.filter(({ id }) => !id))).slice(
    readLines(text).frontMatter.lineCount,
  );
  const marked = pieces.map(
    ({ id, text }) =>
      [
        id,
        splitKeepingLineEnds(text)
          .filter((line) => !isMarker(line))
          .join(""),
      ] as const,
  );
  return new Map([...marked, [undefined, own.join("")]]);
}

/** One document to read, by type. */
export function toMarkdown(heading: string, items: readonly ExportedItem[]): string {
  const groups = [...groupBy(items, ({ type }) => type)].sort(
    ([a], [b]) => Number(a === "session") - Number(b === "session") || a.localeCompare(b),
  );
  const blocks = groups.flatMap(([type, group]) => [
    `## ${type} (${group.length})`,
    ...group.flatMap(({ title, path, date, project, status, text }) => [
      `### ${title}`,
      [`\`${path}\``, localDay(date), project, status].filter(Boolean).join(" · "),
      // Quoted, so that a note's own headings and open fences end with it.
      text
        .replace(/^#+ (.*)\n/, (heading, words) => (words === title ? "" : heading))
        .trim()
        .replace(/^/gm, "> ")
        .replace(/ +$/gm, ""),
    ]),
  ]);
  return `${[`# ${heading}`, ...blocks].join("\n\n")}\n`;
}
