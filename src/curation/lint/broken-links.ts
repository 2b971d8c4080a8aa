import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { locationOf } from "../../knowledge/active-items.ts";
import { lineAt, readItemChunks } from "../../knowledge/item-text.ts";
import { RawItemReader } from "../../notes/raw-items.ts";
import { groupBy } from "../../platform/collections.ts";
import { type Database, selectColumn, statement } from "../../platform/sqlite/connection.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { splitAttached } from "../../store/layout.ts";
import { MemoryStore } from "../../store/memory-store.ts";
import {
  fileLinkNames,
  type ItemLink,
  markdownExtension,
  resolveDestination,
  resolveReference,
} from "../../text/markdown/links.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { LintCheck } from "./issue.ts";

/** What is superseded may well have been removed since, so `supersedes` is not followed. */
const unresolvedLinks = `
  SELECT item, kind, name FROM links
  WHERE kind != 'supersedes' AND NOT EXISTS (SELECT 1 FROM names WHERE names.name = links.name) ORDER BY item, name`;
/** A URL, a template's placeholder, a table of contents, or an array that was written in prose. */
const notANoteName = /^[a-z][a-z\d+.-]*:\S|^www\.|^\S+@\S+\.\w+$|[{}<>$"]|^_?toc_?$|^[\d\s.-]*,[\d\s,.-]*$|^$/;
const writtenLink = /\[\[([^[\]\n]+)\]\]|\](?:\(\s*|: +)(?:<([^<>\n]+)>|((?:[^\s()]|\([^\s()]*\))+))/g;

/** An attached repository's links are for its own lint, which knows its other files. */
export const checkLinks: LintCheck = (items, readContext) => {
  const { db, scope, settings } = readContext;
  const suspects = groupBy(statement<ItemLink & { item: number }>(db, unresolvedLinks).all(), ({ item }) => item);
  const rawItems = new RawItemReader(new MemoryStore(scope, settings.home));
  let files: Set<string> | undefined;

  return items.flatMap((item) => {
    const links = splitAttached(item.file).attached ? undefined : suspects.get(item.row);
    if (!links) return [];
    const inText = linksInText(db, item);
    const reported = new Set<string>();
    return links.flatMap(({ kind, name }) => {
      if (notANoteName.test(name) || reported.has(name)) return [];
      files ??= namesOfEveryFile(scope.repository.root);
      const found = inText.get(name);
      if (files.has(name) || (found && isOutsideMemory(readContext, item, found.target))) return [];
      if (kind === "related" && !found && isPackage(rawItems, item, name)) return [];
      reported.add(name);
      const target = found?.target ?? name;
      return {
        ...locationOf(item),
        line: found?.line ?? item.line,
        message: `The link to ${JSON.stringify(target)}${found ? "" : " in its fields"} leads nowhere.`,
        fix: suggestTarget(db, item, name) ?? "Correct the link, or write the note that it names.",
      };
    });
  });
};

/** The index keeps only a link's name. This is how and where each was first written. */
function linksInText(db: Database, item: ItemRecord): Map<string | undefined, { target: string; line: number }> {
  const links = readItemChunks(db, item).flatMap((passage) =>
    Array.from(passage.text.matchAll(writtenLink), ({ 1: wiki, 2: bracketed, 3: bare = "", index }) => {
      const target = wiki ?? bracketed ?? bare;
      const name = wiki ? resolveReference(wiki, item.file) : resolveDestination(target, item.file);
      return [name, { target, line: lineAt(passage, index) }] as const;
    }),
  );
  return new Map(links.reverse());
}

/** Pictures, folders and notes that are not indexed are all there to be linked to. */
function namesOfEveryFile(root: string): Set<string> {
  const names = new Set<string>();
  const folders = [""];
  for (const folder of folders) {
    for (const entry of entriesIn(join(root, folder)).filter(({ name }) => name !== ".git")) {
      const path = folder + entry.name;
      for (const name of fileLinkNames(path.replace(/\.html$/, ""))) names.add(name);
      if (path.endsWith(".html")) for (const name of fileLinkNames(path)) names.add(name);
      if (entry.isDirectory()) folders.push(`${path}/`);
    }
  }
  return names;
}

/** Indexing reports a folder that cannot be read. */
function entriesIn(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A site's page, a file beside the repository, or one of the project's. Only its own checkout can say that a project lacks one. */
function isOutsideMemory({ scope, settings: { checkout } }: ReadContext, item: ItemRecord, target: string): boolean {
  const path = target.replace(/[#?].*|:\d+$/s, "").replaceAll("%20", " ");
  // `/guide/` is a page of some site.
  if (path.startsWith("/") && /(?:\/[^./]*|\.html)$/.test(path)) return true;
  const isOfAnotherProject = item.project !== undefined && !scope.project?.keys.includes(item.project);
  if (isOfAnotherProject && /\.\w+$/.test(path) && !markdownExtension.test(path)) return true;
  const folders = [join(scope.repository.root, posix.dirname(item.file)), checkout?.folder, path[0] === "/" && "/"];
  return folders.some((folder) => folder && existsSync(join(folder, path)));
}

/** `dependencies` may list other notes, but more often libraries. */
function isPackage(rawItems: RawItemReader, item: ItemRecord, name: string): boolean {
  const source = rawItems.read(item);
  const entries = typeof source === "string" ? [] : (source.fields.get("dependencies") ?? []);
  return entries
    .flatMap((entry) => entry.split(/,\s*/))
    .some((entry) => resolveReference(entry, item.file) === name && !/^\[\[|\.md$/i.test(entry));
}

/** A note that was moved keeps its file name. */
function suggestTarget(db: Database, from: ItemRecord, name: string): string | undefined {
  const sql = "SELECT DISTINCT file FROM names JOIN items ON id = item WHERE name = ? AND id != ? LIMIT 2";
  const [file, another] = selectColumn<string>(db, sql, posix.basename(name), from.row);
  if (!file || another || splitAttached(file).attached) return undefined;
  return `Did you mean ${posix.relative(posix.dirname(from.file), file)}?`;
}
