import { existsSync } from "node:fs";
import { findProject, listProjects } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import type { Context } from "../operations/operation.ts";
import { groupBy } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../platform/fs/durable.ts";
import { isWithin, resolveOutputFile } from "../platform/fs/paths.ts";
import { selectColumn, statement } from "../platform/sqlite/connection.ts";
import { allOf, buildFilters, inProject, type SqlCondition } from "../search/filters.ts";
import { readItemSummary } from "../search/reader/items.ts";
import { outdatedItems } from "../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../search/reader/snapshot.ts";
import { diskPathOf, type Tier } from "../store/layout.ts";
import { localDay } from "../text/dates/calendar.ts";
import { joinPieces, readLines, splitIntoPieces, splitKeepingLineEnds } from "../text/markdown/edit.ts";
import { isMarker } from "../text/markdown/markers.ts";
import { type ReadContext, withReadContext } from "../transactions/read-context.ts";
import { readRedactedFile } from "./item-content.ts";
import type { ExportedItem, ExportInput, ExportResponse } from "./schemas.ts";

/** Exports the memory as one document, and saves it if the input names a file. */
export async function exportDocument(context: Context, input: ExportInput): Promise<ExportResponse> {
  const { repository, user } = context.scope;
  const format = chooseFormat(input);
  const path = input.file && resolveOutputFile(input.file, `${repository.name}.${format === "json" ? "json" : "md"}`);
  if (path) checkDestination(path, repository.root, input.force);

  const conditions = buildConditions(input, context.scope);
  const projectNames = new Map(
    listProjects(repository.root).flatMap(({ name, records }) => records.map(({ id }) => [id, name])),
  );
  const indexedItems = await withReadContext(context, (readContext) => exportItems(readContext, conditions));
  const items = indexedItems.map((item) =>
    item.project ? { ...item, project: projectNames.get(item.project) ?? item.project } : item,
  );

  const summary = { repository: repository.name, user, format, count: items.length };
  const markdown = format === "markdown" ? toMarkdown(`The memory of ${user} in ${repository.name}`, items) : undefined;
  if (!path) return markdown ? { ...summary, markdown } : { ...summary, items };
  await replaceFile(path, markdown ?? formatJsonFile({ ...summary, items }));
  return { ...summary, path };
}

function chooseFormat({ format, file }: ExportInput): ExportResponse["format"] {
  if (format) return format === "json" ? "json" : "markdown";
  return file === undefined || file.toLowerCase().endsWith(".json") ? "json" : "markdown";
}

function checkDestination(path: string, repositoryRoot: string, force = false): void {
  if (isWithin(repositoryRoot, path))
    throw new AmsError(
      "INVALID_INPUT",
      `${path} is inside the repository, where it would be indexed.`,
      "Save it elsewhere.",
    );
  if (existsSync(path) && !force)
    throw new AmsError("INVALID_INPUT", `${path} is already there.`, "Name a new file, or add --force.");
}

/** Unlike a search, an export includes every project, expired items and procedures by default. */
function buildConditions(input: ExportInput, scope: Scope): SqlCondition[] {
  return [
    ...buildFilters({ ...input, all_projects: true, include_expired: true, include_procedure: true }, scope),
    ...(input.project ? [inProject(findProject(scope.repository.root, input.project))] : []),
    ...(input.history ? [] : [{ sql: "tier != 'history'", parameters: [] }]),
  ];
}

interface ItemRow {
  row: number;
  file: string;
  tier: Tier;
  project: string | null;
}

/** Returns the items that meet the conditions, each with its whole text from its file. */
export function exportItems({ db, scope }: ReadContext, conditions: readonly SqlCondition[]): ExportedItem[] {
  const { sql, parameters } = allOf(conditions);
  const selectItems = `
    SELECT id AS row, file, tier, coalesce(project, project_name) AS project FROM items WHERE ${sql} ORDER BY path, file, line`;
  return withScopedSnapshot({ db, scope }, (snapshot) => {
    const rowsByFile = groupBy(statement<ItemRow>(db, selectItems).all(...parameters), ({ file }) => file);
    return [...rowsByFile].flatMap(([file, rows]) => {
      // History is not watched, so a file may have been deleted since it was indexed.
      if (!existsSync(diskPathOf(scope, file))) return [];
      const { markedTexts, ownText } = splitFileText(readRedactedFile(scope, file), file, rows[0]?.tier);
      return rows.map(({ row, project }) => {
        const item = readItemSummary(snapshot, row);
        const status = snapshot.cachedPerProject(outdatedItems).get(row);
        return {
          ...item,
          ...(project && { project }),
          ...(status && { status }),
          tags: selectColumn<string>(db, "SELECT tag FROM tags WHERE item = ?", row),
          text: (markedTexts.get(item.id) ?? ownText).trim(),
        };
      });
    });
  });
}

/** Splits a file into the text of each marked item, by id, and the rest. Markers and front matter are left out. */
function splitFileText(text: string, file: string, tier: Tier | undefined) {
  const pieces = tier === "knowledge" ? splitIntoPieces(text, file) : [{ text }];
  const markedTexts = new Map<string, string>();
  for (const piece of pieces) {
    if (!piece.id) continue;
    const lines = splitKeepingLineEnds(piece.text).filter((line) => !isMarker(line));
    markedTexts.set(piece.id, lines.join(""));
  }
  const ownLines = splitKeepingLineEnds(joinPieces(pieces.filter(({ id }) => !id)));
  return { markedTexts, ownText: ownLines.slice(readLines(text).frontMatter.lineCount).join("") };
}

/** Formats the items as one document, grouped by type, with the sessions last. */
function toMarkdown(heading: string, items: readonly ExportedItem[]): string {
  const groups = [...groupBy(items, ({ type }) => type)].sort(
    ([a], [b]) => Number(a === "session") - Number(b === "session") || a.localeCompare(b),
  );
  const blocks = groups.flatMap(([type, group]) => [`## ${type} (${group.length})`, ...group.flatMap(formatItem)]);
  return `${[`# ${heading}`, ...blocks].join("\n\n")}\n`;
}

function formatItem({ title, path, date, project, status, text }: ExportedItem): string[] {
  const details = [`\`${path}\``, localDay(date), project, status].filter(Boolean).join(" · ");
  const body = text.replace(/^#+ (.*)\n/, (firstHeading, words) => (words === title ? "" : firstHeading)).trim();
  // The text is quoted, so that a note's own headings and unclosed code fences end with the note.
  const quoted = body.replace(/^/gm, "> ").replace(/ +$/gm, "");
  return [`### ${title}`, details, quoted];
}
