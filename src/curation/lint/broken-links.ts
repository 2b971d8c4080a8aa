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
import type { LintCheck } from "../schemas.ts";

/** `supersedes` links are not checked, because the superseded item may have been removed since. */
const unresolvedLinks = `
  SELECT item, kind, name FROM links
  WHERE kind != 'supersedes' AND NOT EXISTS (SELECT 1 FROM names WHERE names.name = links.name) ORDER BY item, name`;
/** Matches a URL, a template's placeholder, a table of contents, or an array that was written in prose. */
const notANoteName = /^[a-z][a-z\d+.-]*:\S|^www\.|^\S+@\S+\.\w+$|[{}<>$"]|^_?toc_?$|^[\d\s.-]*,[\d\s,.-]*$|^$/;
const writtenLink = /\[\[([^[\]\n]+)\]\]|\](?:\(\s*|: +)(?:<([^<>\n]+)>|((?:[^\s()]|\([^\s()]*\))+))/g;

/** Links in an attached repository are skipped: only its own lint knows its other files. */
export const checkLinks: LintCheck = (items, readContext) => {
  const { db, scope, settings } = readContext;
  const unresolvedByItem = groupBy(
    statement<ItemLink & { item: number }>(db, unresolvedLinks).all(),
    ({ item }) => item,
  );
  const rawItems = new RawItemReader(new MemoryStore(scope, settings.home));
  let fileNames: Set<string> | undefined;

  return items.flatMap((item) => {
    const links = splitAttached(item.file).attached ? undefined : unresolvedByItem.get(item.row);
    if (!links) return [];
    const inText = findLinksInText(db, item);
    const reported = new Set<string>();
    return links.flatMap(({ kind, name }) => {
      if (notANoteName.test(name) || reported.has(name)) return [];
      fileNames ??= listFileLinkNames(scope.repository.root);
      const link = inText.get(name);
      if (fileNames.has(name) || (link && isOutsideMemory(readContext, item, link.target))) return [];
      if (kind === "related" && !link && isPackage(rawItems, item, name)) return [];
      reported.add(name);
      const target = link?.target ?? name;
      return {
        ...locationOf(item),
        line: link?.line ?? item.line,
        message: `The link to ${JSON.stringify(target)}${link ? "" : " in its fields"} leads nowhere.`,
        fix: suggestTarget(db, item, name) ?? "Correct the link, or write the note that it names.",
      };
    });
  });
};

/** The index keeps only a link's name, so this finds how and where each link was first written. */
function findLinksInText(db: Database, item: ItemRecord): Map<string | undefined, { target: string; line: number }> {
  const links = readItemChunks(db, item).flatMap((chunk) =>
    Array.from(chunk.text.matchAll(writtenLink), ({ 1: wiki, 2: bracketed, 3: bare = "", index }) => {
      const target = wiki ?? bracketed ?? bare;
      const name = wiki ? resolveReference(wiki, item.file) : resolveDestination(target, item.file);
      return [name, { target, line: lineAt(chunk, index) }] as const;
    }),
  );
  return new Map(links.reverse());
}

/** A link may point at a picture, a folder or a note that the index does not have. */
function listFileLinkNames(root: string): Set<string> {
  const names = new Set<string>();
  const folders = [""];
  for (const folder of folders) {
    for (const entry of listEntries(join(root, folder)).filter(({ name }) => name !== ".git")) {
      const path = folder + entry.name;
      for (const name of fileLinkNames(path.replace(/\.html$/, ""))) names.add(name);
      if (path.endsWith(".html")) for (const name of fileLinkNames(path)) names.add(name);
      if (entry.isDirectory()) folders.push(`${path}/`);
    }
  }
  return names;
}

/** An unreadable folder counts as empty here, because indexing already reports it. */
function listEntries(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/**
 * Whether the target is a web site's page, a file beside the repository, or a project's file. A file of another project
 * is assumed to exist, since its checkout is not at hand.
 */
function isOutsideMemory({ scope, settings: { checkout } }: ReadContext, item: ItemRecord, target: string): boolean {
  const path = target.replace(/[#?].*|:\d+$/s, "").replaceAll("%20", " ");
  // A path like `/guide/` is a page of some web site.
  if (path.startsWith("/") && /(?:\/[^./]*|\.html)$/.test(path)) return true;
  const isOfAnotherProject = item.project !== undefined && !scope.project?.keys.includes(item.project);
  if (isOfAnotherProject && /\.\w+$/.test(path) && !markdownExtension.test(path)) return true;
  const folders = [join(scope.repository.root, posix.dirname(item.file)), checkout?.folder, path[0] === "/" && "/"];
  return folders.some((folder) => folder && existsSync(join(folder, path)));
}

/** The `dependencies` field may list other notes, but more often lists libraries. */
function isPackage(rawItems: RawItemReader, item: ItemRecord, name: string): boolean {
  const rawItem = rawItems.read(item);
  const entries = typeof rawItem === "string" ? [] : (rawItem.fields.get("dependencies") ?? []);
  return entries
    .flatMap((entry) => entry.split(/,\s*/))
    .some((entry) => resolveReference(entry, item.file) === name && !/^\[\[|\.md$/i.test(entry));
}

/** Suggests the only note with the same file name, since a moved note usually keeps its name. */
function suggestTarget(db: Database, from: ItemRecord, name: string): string | undefined {
  const sql = "SELECT DISTINCT file FROM names JOIN items ON id = item WHERE name = ? AND id != ? LIMIT 2";
  const [file, another] = selectColumn<string>(db, sql, posix.basename(name), from.row);
  if (!file || another || splitAttached(file).attached) return undefined;
  return `Did you mean ${posix.relative(posix.dirname(from.file), file)}?`;
}
