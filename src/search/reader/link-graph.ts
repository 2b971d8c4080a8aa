// The index stores a link as a name. This file resolves the name when the link is followed, because the item that it
// means depends on the reader's project.

import { uniq, uniqBy } from "es-toolkit";
import { listProjects } from "../../config/projects/projects.ts";
import type { Scope } from "../../config/scope.ts";
import { compareText } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { type Database, statement } from "../../platform/sqlite/connection.ts";
import { fileLinkNames, type LinkKind, resolveDestination, resolveReference } from "../../text/markdown/links.ts";
import { allOf, inProject } from "../filters.ts";
import type { OutdatedStatus } from "../schemas.ts";
import type { Snapshot } from "./snapshot.ts";

export interface LinkEdge {
  readonly from: number;
  readonly to: number;
  readonly kind: Exclude<LinkKind, "superseded_by">;
}

interface LinkRow {
  readonly item: number;
  readonly kind: LinkKind;
  readonly name: string;
}

/** An index, and the scope of whoever reads it. */
interface LinkContext {
  readonly db: Database;
  readonly scope?: Scope;
}

/** An item at one end of a link. */
interface LinkNode {
  readonly id: number;
  readonly key: string;
  readonly file: string;
  readonly scope: string;
  readonly tier: string;
  readonly project: string | null;
  /** 1 if the reader's project can see the item, and otherwise 0. */
  readonly visible: number;
}

/** Returns the unbroken links from and to an item, in a fixed order. They may lead into other projects. */
export function findEdges(snapshot: Snapshot, item: number): LinkEdge[] {
  const sql = `
    SELECT item, kind, name FROM links WHERE item = :item
    UNION SELECT links.item, kind, name FROM names JOIN links USING (name) WHERE names.item = :item`;
  const edges = statement<LinkRow>(snapshot.db, sql)
    .all({ item })
    .flatMap((link) => toEdge(snapshot, link) ?? [])
    .filter(({ from, to }) => from === item || to === item);
  const orderOf = (end: number) => snapshot.orderOfItem[end] ?? 0;
  return uniqueEdges(edges).sort(
    (a, b) => orderOf(a.from) - orderOf(b.from) || orderOf(a.to) - orderOf(b.to) || compareText(a.kind, b.kind),
  );
}

export function uniqueEdges(edges: readonly LinkEdge[]): LinkEdge[] {
  return uniqBy(edges, ({ from, to, kind }) => `${from} ${to} ${kind}`);
}

export function findLinkedItems(snapshot: Snapshot, item: number): number[] {
  return uniq(findEdges(snapshot, item).map(({ from, to }) => (from === item ? to : from)));
}

/** Returns the items that link to any of one file's `items`, each with the kind of its link. */
export function findBacklinks(snapshot: Snapshot, items: readonly number[]): Map<number, LinkEdge["kind"]> {
  const inFile = new Set(items);
  // A person who has opened another project's note is shown all of its backlinks.
  const keepsToProject = items.some((item) => isVisible(snapshot, item));
  const incoming = items
    .flatMap((item) => findEdges(snapshot, item))
    .filter(({ from }) => !inFile.has(from) && (!keepsToProject || isVisible(snapshot, from)));
  return new Map(incoming.map(({ from, kind }) => [from, kind]));
}

/**
 * Returns the item that a link in the item `from` leads to. `link` is a destination, or a wiki-link with its brackets.
 */
export function followLink(context: LinkContext, link: string, from: number): number {
  const source = readNode(context, from);
  const name = link.startsWith("[[") ? resolveReference(link, source.file) : resolveDestination(link, source.file);
  const target = name === undefined ? undefined : findTarget(context, name, source);
  const quoted = JSON.stringify(link);
  if (!target) throw new AmsError("NOT_FOUND", `The link ${quoted} leads to no note.`, "`ams lint` lists such links.");

  // A full path or an id can mean only one item, whichever project that item is in.
  const isUnambiguous = name?.startsWith("/") || name === target.key.toLowerCase();
  if (target.visible || !source.visible || isUnambiguous) return target.id;

  // The name of a file of marked items belongs to its first item, which may be another project's.
  const [sibling] = selectNodes(context, "FROM items WHERE file = ? ORDER BY visible DESC, line LIMIT 1", target.file);
  if (sibling?.visible && fileLinkNames(target.file).includes(name ?? "")) return sibling.id;
  const fix = "Look in all projects, or write that note in this one.";
  throw new AmsError("NOT_FOUND", `The link ${quoted} leads to no note of this project.`, fix);
}

/** Returns the item that `name` means in a link from the item `from`. */
export function resolveLinkName(context: LinkContext, name: string, from: number): number | undefined {
  return findTarget(context, name, readNode(context, from))?.id;
}

/** Whether the reader's project can see the item. Outside any project, every item is visible. */
export function isVisible(context: LinkContext, item: number): boolean {
  return readNode(context, item).visible === 1;
}

/** Maps each superseded item to its replacement in the reader's project. Of several, the last by path and line wins. */
export function successorsOf(snapshot: Snapshot): Map<number, number> {
  const { db, orderOfItem } = snapshot;
  const sql = "SELECT item, kind, name FROM links WHERE kind IN ('supersedes', 'superseded_by')";
  const edges = statement<LinkRow>(db, sql)
    .all()
    .flatMap((link) => toEdge(snapshot, link) ?? [])
    .sort((a, b) => (orderOfItem[a.from] ?? 0) - (orderOfItem[b.from] ?? 0));
  return new Map(edges.map(({ from, to }) => [to, from]));
}

/** Maps each deprecated, superseded or retired item to its status, whether the item declares that or a link does. */
export function outdatedItems(snapshot: Snapshot): Map<number, OutdatedStatus> {
  const sql = "SELECT id, status FROM items WHERE status IS NOT NULL";
  const statuses = new Map(statement<[number, OutdatedStatus]>(snapshot.db, sql).raw().all());
  for (const item of snapshot.cachedPerProject(successorsOf).keys())
    if (statuses.get(item) !== "retired") statuses.set(item, "superseded");
  return statuses;
}

function toEdge(context: LinkContext, { item, kind, name }: LinkRow): LinkEdge | undefined {
  const source = readNode(context, item);
  const target = findTarget(context, name, source);
  if (!target || (kind === "supersedes" && !maySupersede(context, source, target, name))) return undefined;
  if (kind === "superseded_by") return { from: target.id, to: item, kind: "supersedes" };
  return { from: item, to: target.id, kind };
}

/** An item is superseded only for readers who can see its replacement. */
function maySupersede({ scope }: LinkContext, newer: LinkNode, older: LinkNode, name: string): boolean {
  // A teammate's `supersedes: todo.md` means the teammate's own todo.md, which this user cannot see.
  if (newer.file.startsWith("shared/memory/") && older.scope === "user" && older.key.toLowerCase() !== name)
    return false;
  if (!scope || newer.project === null || newer.project === older.project) return true;
  if (scope.project && older.visible) return newer.visible === 1;
  const isKnownProject = listProjectKeys(scope).some((keys) => keys.includes(newer.project ?? ""));
  return !isKnownProject || isSameProject(scope, newer, older);
}

/** Chooses among the other items that have this name. */
function findTarget(context: LinkContext, name: string, source: LinkNode): LinkNode | undefined {
  const withName = `
    FROM names JOIN items ON id = item WHERE name = ? AND id != ?
    ORDER BY NOT (project IS NULL OR project IS ?), visible DESC, length(file), file, line LIMIT 50`;
  const targets = selectNodes(context, withName, name, source.id, source.project);
  if (targets.length < 2) return targets[0];
  const scored = targets.map((target) => ({ target, preferences: preferencesFor(context, source, target) }));
  scored.sort((a, b) => compareInOrder(b.preferences, a.preferences));
  return scored[0]?.target;
}

/** Lists the reasons to prefer a target, with the strongest first. A higher number is better. */
function preferencesFor({ scope }: LinkContext, source: LinkNode, target: LinkNode): number[] {
  // The reader's project decides if it can see the linking item. Otherwise the linking item's own project decides.
  const isInProject = () =>
    scope?.project && source.visible ? target.visible === 1 : isSameProject(scope, source, target);
  // As in note-taking apps, the nearest item in the folder tree is preferred.
  const sourceFolders = source.file.split("/").slice(0, -1);
  const sharedFolders = target.file.split("/").findIndex((folder, depth) => folder !== sourceFolders[depth]);
  return [
    Number(target.project === null || isInProject()),
    sharedFolders,
    Number(target.tier === "knowledge"),
    Number(source.project !== null && target.project !== null),
  ];
}

function compareInOrder(a: readonly number[], b: readonly number[]): number {
  return a.map((value, index) => value - (b[index] ?? 0)).find(Boolean) ?? 0;
}

/** An item may refer to its project by any of the project's names and ids. */
function isSameProject(scope: Scope | undefined, { project: a }: LinkNode, { project: b }: LinkNode): boolean {
  if (a === null || b === null) return false;
  if (a === b) return true;
  return scope !== undefined && listProjectKeys(scope).some((keys) => keys.includes(a) && keys.includes(b));
}

const projectKeysCache = new WeakMap<Scope, (readonly string[])[]>();

/** Lists each project's keys. They come from files, so they are read only when two projects must be compared. */
function listProjectKeys(scope: Scope): (readonly string[])[] {
  const projectKeys =
    projectKeysCache.get(scope) ??
    [scope.repository, ...scope.attached].flatMap(({ root }) => listProjects(root).map(({ keys }) => keys));
  projectKeysCache.set(scope, projectKeys);
  return projectKeys;
}

function readNode(context: LinkContext, item: number): LinkNode {
  return selectNodes(context, "FROM items WHERE id = ?", item)[0] as LinkNode;
}

function selectNodes({ db, scope }: LinkContext, fromClause: string, ...parameters: unknown[]): LinkNode[] {
  const visible = allOf(scope?.project ? [inProject(scope.project)] : []);
  const sql = `SELECT id, key, file, scope, tier, project, ${visible.sql} AS visible ${fromClause}`;
  return statement<LinkNode>(db, sql).all(...visible.parameters, ...parameters);
}
