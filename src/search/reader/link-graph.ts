import { listProjects } from "../../config/projects/projects.ts";
import type { Scope } from "../../config/scope.ts";
import { compareText } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { type Database, statement } from "../../platform/sqlite/connection.ts";
import { fileLinkNames, type LinkKind, resolveDestination, resolveReference } from "../../text/markdown/links.ts";
import { allOf, inProject } from "../filters.ts";
import type { RetiredStatus } from "../ranking/boosts.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Edge {
  readonly from: number;
  readonly to: number;
  readonly kind: Exclude<LinkKind, "superseded_by">;
}

interface StoredLink {
  readonly item: number;
  readonly kind: LinkKind;
  readonly name: string;
}

/** An index, and who is reading it. */
interface Reader {
  readonly db: Database;
  readonly scope?: Scope;
}

/** An item at one end of a link. */
interface End {
  readonly id: number;
  readonly key: string;
  readonly file: string;
  readonly scope: string;
  readonly tier: string;
  readonly project: string | null;
  /** 1 if the reader's project sees it. */
  readonly seen: number;
}

/** The links from and to an item that lead somewhere, in a fixed order. They may lead into other projects. */
export function edgesOf(snapshot: Snapshot, item: number): Edge[] {
  const sql = `
    SELECT item, kind, name FROM links WHERE item = :item
    UNION SELECT links.item, kind, name FROM names JOIN links USING (name) WHERE names.item = :item`;
  const edges = statement<StoredLink>(snapshot.db, sql)
    .all({ item })
    .flatMap((link) => follow(snapshot, link) ?? [])
    .filter(({ from, to }) => from === item || to === item);
  const order = (end: number) => snapshot.orderOfItem[end] ?? 0;
  return uniqueEdges(edges).sort(
    (a, b) => order(a.from) - order(b.from) || order(a.to) - order(b.to) || compareText(a.kind, b.kind),
  );
}

export function uniqueEdges(edges: readonly Edge[]): Edge[] {
  return [...new Map(edges.map((edge) => [`${edge.from} ${edge.to} ${edge.kind}`, edge])).values()];
}

export function neighboursOf(snapshot: Snapshot, item: number): number[] {
  return [...new Set(edgesOf(snapshot, item).map(({ from, to }) => (from === item ? to : from)))];
}

/** The items that link to any of a file's `items`, each with its kind of link. */
export function backlinksTo(snapshot: Snapshot, items: readonly number[]): Map<number, Edge["kind"]> {
  const own = new Set(items);
  // Someone who has opened another project's note is shown that note's own surroundings.
  const isAtHome = items.some((item) => isSeen(snapshot, item));
  const inward = items
    .flatMap((item) => edgesOf(snapshot, item))
    .filter(({ from }) => !own.has(from) && (!isAtHome || isSeen(snapshot, from)));
  return new Map(inward.map(({ from, kind }) => [from, kind]));
}

/** Where a link in the item `from` leads. `link` is a destination, or a wiki-link in its brackets. */
export function followLink(reader: Reader, link: string, from: number): number {
  const source = endOf(reader, from);
  const name = link.startsWith("[[") ? resolveReference(link, source.file) : resolveDestination(link, source.file);
  const target = name === undefined ? undefined : targetOf(reader, name, source);
  const quoted = JSON.stringify(link);
  if (!target) throw new AmsError("NOT_FOUND", `The link ${quoted} leads to no note.`, "`ams lint` lists such links.");
  // A whole path or an id can mean only one item, whoever's it is.
  if (target.seen || !source.seen || name?.startsWith("/") || name === target.key.toLowerCase()) return target.id;
  // A file of marked items answers to its name through the first, which may be another project's.
  const beside = selectEnds(reader, "FROM items WHERE file = ? ORDER BY seen DESC, line LIMIT 1", target.file)[0];
  if (beside?.seen && fileLinkNames(target.file).includes(name ?? "")) return beside.id;
  const fix = "Look in all projects, or write that note in this one.";
  throw new AmsError("NOT_FOUND", `The link ${quoted} leads to no note of this project.`, fix);
}

/** Whether the reader's project sees the item. Outside any project, every item is seen. */
export const isSeen = (reader: Reader, item: number) => endOf(reader, item).seen === 1;

/** For each item that another replaces in the reader's project, that other; of several, the last by path and line. */
export function successorsOf(snapshot: Snapshot): Map<number, number> {
  const { db, orderOfItem } = snapshot;
  const links = statement<StoredLink>(
    db,
    "SELECT item, kind, name FROM links WHERE kind IN ('supersedes', 'superseded_by')",
  ).all();
  const edges = links.flatMap((link) => follow(snapshot, link) ?? []);
  edges.sort((a, b) => (orderOfItem[a.from] ?? 0) - (orderOfItem[b.from] ?? 0));
  return new Map(edges.map(({ from, to }) => [to, from]));
}

/** The item that `name` stands for in a link of the item `from`. */
export function resolveLinkName(reader: Reader, name: string, from: number): number | undefined {
  return targetOf(reader, name, endOf(reader, from))?.id;
}

function follow(reader: Reader, { item, kind, name }: StoredLink): Edge | undefined {
  const source = endOf(reader, item);
  const target = targetOf(reader, name, source);
  if (!target || (kind === "supersedes" && !maySupersede(reader, source, target, name))) return undefined;
  const to = target.id;
  return kind === "superseded_by" ? { from: to, to: item, kind: "supersedes" } : { from: item, to, kind };
}

/** An item is replaced only for those who are given its replacement. */
function maySupersede(reader: Reader, newer: End, older: End, name: string): boolean {
  // A team mate's `supersedes: todo.md` means their own todo.md, which this user does not see.
  if (newer.file.startsWith("shared/memory/") && older.scope === "user" && older.key.toLowerCase() !== name)
    return false;
  if (!reader.scope || newer.project === null || newer.project === older.project) return true;
  if (reader.scope.project && older.seen) return newer.seen === 1;
  const known = projectsOf(reader.scope);
  return !known.some((keys) => keys.includes(newer.project ?? "")) || isSameProject(reader, newer, older);
}

/**
 * Of the other items with this name, one that the linking item's project sees, or if that item has no project, the
 * reader's. Of several, the nearest in the folder tree, as note apps have it.
 */
function targetOf(reader: Reader, name: string, source: End): End | undefined {
  const named = `
    FROM names JOIN items ON id = item WHERE name = ? AND id != ?
    ORDER BY NOT (project IS NULL OR project IS ?), seen DESC, length(file), file, line LIMIT 50`;
  const candidates = selectEnds(reader, named, name, source.id, source.project);
  if (candidates.length < 2) return candidates[0];
  const folders = source.file.split("/").slice(0, -1);
  const isInSight = (end: End) =>
    end.project === null ||
    (reader.scope?.project && source.seen ? end.seen === 1 : isSameProject(reader, source, end));
  const meritsOf = (end: End) => [
    Number(isInSight(end)),
    end.file.split("/").findIndex((folder, depth) => folder !== folders[depth]),
    Number(end.tier === "knowledge"),
    Number(source.project !== null && end.project !== null),
  ];
  const judged = candidates.map((end) => ({ end, merits: meritsOf(end) }));
  judged.sort((a, b) => b.merits.map((merit, place) => merit - (a.merits[place] ?? 0)).find(Boolean) ?? 0);
  return judged[0]?.end;
}

/** An item may call its project by any of its names and ids. */
function isSameProject({ scope }: Reader, { project: one }: End, { project: other }: End): boolean {
  if (one === null || other === null) return false;
  return one === other || (!!scope && projectsOf(scope).some((keys) => keys.includes(one) && keys.includes(other)));
}

const projectKeys = new WeakMap<Scope, (readonly string[])[]>();

/** The keys of each project. They are read from files, so only when two items' projects must be compared. */
function projectsOf(scope: Scope): (readonly string[])[] {
  const projects =
    projectKeys.get(scope) ??
    [scope.repository, ...scope.attached].flatMap(({ root }) => listProjects(root).map(({ keys }) => keys));
  projectKeys.set(scope, projects);
  return projects;
}

const endOf = (reader: Reader, item: number) => selectEnds(reader, "FROM items WHERE id = ?", item)[0] as End;

function selectEnds({ db, scope }: Reader, source: string, ...parameters: unknown[]): End[] {
  const seen = allOf(scope?.project ? [inProject(scope.project)] : []);
  const sql = `SELECT id, key, file, scope, tier, project, ${seen.sql} AS seen ${source}`;
  return statement<End>(db, sql).all(...seen.parameters, ...parameters);
}

/** The status of each item that no longer holds. */
export function retiredItems(snapshot: Snapshot): Map<number, RetiredStatus> {
  const declared = statement<[number, RetiredStatus]>(
    snapshot.db,
    "SELECT id, status FROM items WHERE status IS NOT NULL",
  )
    .raw()
    .all();
  return new Map([
    ...declared,
    ...Array.from(snapshot.cachedPerProject(successorsOf).keys(), (item): [number, RetiredStatus] => [
      item,
      "superseded",
    ]),
  ]);
}
