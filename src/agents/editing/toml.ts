import { parse as parseData, TomlError } from "smol-toml";
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { isRecord } from "../../platform/collections.ts";
import {
  appendParagraph,
  type ConfigData,
  type ConfigFormat,
  checkRemovalCount,
  cutLines,
  cutParagraph,
  detectLineEnd,
  encodePath,
  type KeyPath,
  listMembers,
  maxNesting,
  nestingError,
  spliceText,
} from "./format.ts";

/** Edits tables, and the plain values inside them. It cannot edit inside a list, which no client's TOML needs. */
export const tomlFormat: ConfigFormat = {
  parse,
  set,
  remove,
  findEmptyContainers(text) {
    const emptyTables = buildOutline(text).tables.filter(({ node }) => node.body.length === 0);
    return Object.fromEntries(emptyTables.map(({ path }) => [encodePath(path), ""]));
  },
};

type Table = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;

interface NodeAtPath<Node> {
  readonly path: KeyPath;
  readonly node: Node;
}

/** Every table and every `key = value` pair of a file, each with its full path, however the file writes that path. */
interface Outline {
  readonly tables: NodeAtPath<Table>[];
  readonly pairs: NodeAtPath<AST.TOMLKeyValue>[];
}

/** A server gets a header, `[mcp_servers.ams]`, and what is inside the server gets dotted keys. */
const headerDepth = 2;

const isUnder = (path: KeyPath, prefix: KeyPath) => prefix.every((key, index) => path[index] === key);
const formatKey = (path: KeyPath) =>
  path.map((key) => (/^[\w-]+$/.test(`${key}`) ? key : JSON.stringify(key))).join(".");
const findLineStart = (text: string, offset: number) => text.slice(0, offset).lastIndexOf("\n") + 1;
const findLineEnd = (text: string, offset: number) => offset + text.slice(offset).search(/\r?\n|$/);

/** Uses smol-toml, since the parser that gives positions accepts some redefined tables and follows `__proto__` keys. */
function parse(text: string): ConfigData {
  try {
    return toPlainData(parseData(text, { integersAsBigInt: true }), 1) as ConfigData;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    if (error.message.includes("excessively nested")) throw nestingError();
    throw new SyntaxError(`not valid TOML (line ${error.line})`);
  }
}

/** Returns data that equals a structured clone of itself, and that `JSON.stringify` accepts. */
function toPlainData(value: unknown, depth: number): unknown {
  if (value instanceof Date) return new Date(value.getTime());
  if (typeof value !== "object") return typeof value === "bigint" ? Number(value) : value;
  if (depth > maxNesting) throw nestingError();
  const entries = listMembers(value).map(([key, inner]) => [key, toPlainData(inner, depth + 1)]);
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
}

function parseSyntaxTree(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: "1.1" });
  } catch (error) {
    throw error instanceof ParseError ? new SyntaxError(`not valid TOML (line ${error.lineNumber})`) : error;
  }
}

function buildOutline(text: string): Outline {
  const outline: Outline = { tables: [], pairs: [] };
  const visit = (table: Table, tablePath: KeyPath) => {
    outline.tables.push({ path: tablePath, node: table });
    for (const node of table.body) {
      if (node.type === "TOMLTable") visit(node, node.resolvedKey);
      else {
        const path = [...tablePath, ...getStaticTOMLValue(node.key)];
        outline.pairs.push({ path, node });
        if (node.value.type === "TOMLInlineTable") visit(node.value, path);
      }
    }
  };
  visit(parseSyntaxTree(text).body[0], []);
  return outline;
}

function set(text: string, path: KeyPath, value: unknown): string {
  const outline = buildOutline(text);
  const old = outline.pairs.find((pair) => encodePath(pair.path) === encodePath(path))?.node.value;
  if (!isRecord(value))
    return old ? spliceText(text, ...old.range, JSON.stringify(value)) : addPair(text, outline, path, value);
  let edited = old ? remove(text, path) : text;
  for (const [key, inner] of Object.entries(value)) edited = set(edited, [...path, key], inner);
  return edited;
}

/** Adds `key = value` to the deepest table on the path, or under a new header. */
function addPair(text: string, { tables, pairs }: Outline, path: KeyPath, value: unknown): string {
  const { node: table, path: tablePath } = tables.reduce((deepest, candidate) =>
    isUnder(path, candidate.path) && candidate.path.length > deepest.path.length ? candidate : deepest,
  );
  const newPair = `${formatKey(path.slice(tablePath.length))} = ${JSON.stringify(value)}`;
  const lastPair = table.body.filter((node) => node.type === "TOMLKeyValue").at(-1);
  if (table.type === "TOMLInlineTable") {
    const end = lastPair?.range[1] ?? table.range[0] + 1;
    return spliceText(text, end, end, lastPair ? `, ${newPair}` : newPair);
  }
  // TOML forbids defining one table both by a header and by dotted keys.
  const childPath = path.slice(0, Math.max(headerDepth, tablePath.length + 1));
  const hasDottedKeys = pairs.some((pair) => pair.node.parent === table && isUnder(pair.path, childPath));
  const hasHeader = tables.some((other) => other.node.type === "TOMLTable" && isUnder(other.path, childPath));
  if (hasDottedKeys || (tablePath.length >= headerDepth && !hasHeader)) {
    const end = findLineEnd(text, (lastPair ?? table).range[1]);
    return spliceText(text, end, end, detectLineEnd(text) + newPair);
  }
  const header = path.slice(0, tablePath.length < headerDepth ? headerDepth : -1);
  return set(appendParagraph(text, `[${formatKey(header)}]`), path, value);
}

/** Cuts one table or pair at a time, since each cut moves the others. */
function remove(text: string, path: KeyPath): string {
  const { tables, pairs } = buildOutline(text);
  const tablesWithHeader = tables.filter(({ node }) => node.type === "TOMLTable");
  const matches = [...tablesWithHeader, ...pairs].filter((candidate) => isUnder(candidate.path, path));
  checkRemovalCount(matches.length);
  return matches[0] ? remove(cutNode(text, matches[0].node), path) : text;
}

function cutNode(text: string, node: Table | AST.TOMLKeyValue): string {
  const start = findLineStart(text, node.range[0]);
  const end = findLineEnd(text, node.range[1]);
  if (node.type !== "TOMLKeyValue") return cutParagraph(text, start, end);
  if (node.parent.type !== "TOMLInlineTable") return cutLines(text, start, end);
  const siblings = node.parent.body;
  const previous = siblings[siblings.indexOf(node) - 1];
  if (previous) return spliceText(text, previous.range[1], node.range[1]);
  const next = siblings[siblings.indexOf(node) + 1];
  return spliceText(text, node.range[0], next?.range[0] ?? node.range[1]);
}
