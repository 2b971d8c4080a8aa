import { parse as parseData, TomlError } from "smol-toml";
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { isRecord } from "../../platform/collections.ts";
import {
  appendParagraph,
  type ConfigData,
  type ConfigFormat,
  checkRemovals,
  cutParagraph,
  type KeyPath,
  keyOf,
  lineEndOf,
  maxNesting,
  membersOf,
  nestedTooDeeply,
  splice,
} from "./format.ts";

type Table = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;
interface Placed<Node> {
  readonly path: KeyPath;
  readonly node: Node;
}

/** A server gets a header, `[mcp_servers.ams]`, and what is inside it gets dotted keys. */
const headerDepth = 2;

const isUnder = (path: KeyPath, prefix: KeyPath) => prefix.every((key, index) => path[index] === key);
const spellKey = (path: KeyPath) =>
  path.map((key) => (/^[\w-]+$/.test(`${key}`) ? key : JSON.stringify(key))).join(".");
const pairsIn = (table: Table) => table.body.filter((node) => node.type === "TOMLKeyValue");
const lineStart = (text: string, offset: number) => text.slice(0, offset).lastIndexOf("\n") + 1;
const lineEnd = (text: string, offset: number) => offset + text.slice(offset).search(/\r?\n|$/);

/** Not from the parser that gives positions, which lets some redefined tables pass, and follows a key named `__proto__`. */
function parse(text: string): ConfigData {
  try {
    return plain(parseData(text, { integersAsBigInt: true }), 1) as ConfigData;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    if (error.message.includes("excessively nested")) throw nestedTooDeeply();
    throw new SyntaxError(`not valid TOML (line ${error.line})`);
  }
}

/** As data that equals a copy of itself, and has a form in JSON. */
function plain(value: unknown, depth: number): unknown {
  if (value instanceof Date) return new Date(value.getTime());
  if (typeof value !== "object") return typeof value === "bigint" ? Number(value) : value;
  if (depth > maxNesting) throw nestedTooDeeply();
  const members = membersOf(value).map(([key, inner]) => [key, plain(inner, depth + 1)]);
  return Array.isArray(value) ? members.map(([, inner]) => inner) : Object.fromEntries(members);
}

function treeOf(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: "1.1" });
  } catch (error) {
    throw error instanceof ParseError ? new SyntaxError(`not valid TOML (line ${error.lineNumber})`) : error;
  }
}

/** Every table and every `key = value`, with its whole path, however the file spells that. */
function outlineOf(text: string) {
  const tables: Placed<Table>[] = [];
  const pairs: Placed<AST.TOMLKeyValue>[] = [];
  const visit = (table: Table, path: KeyPath) => {
    tables.push({ path, node: table });
    for (const node of table.body) {
      if (node.type === "TOMLTable") visit(node, node.resolvedKey);
      else {
        const whole = [...path, ...getStaticTOMLValue(node.key)];
        pairs.push({ path: whole, node });
        if (node.value.type === "TOMLInlineTable") visit(node.value, whole);
      }
    }
  };
  visit(treeOf(text).body[0], []);
  return { tables, pairs };
}

function set(text: string, path: KeyPath, value: unknown): string {
  const { tables, pairs } = outlineOf(text);
  const old = pairs.find((pair) => keyOf(pair.path) === keyOf(path))?.node.value;
  if (isRecord(value))
    return Object.entries(value).reduce(
      (edited, [key, inner]) => set(edited, [...path, key], inner),
      old ? remove(text, path) : text,
    );
  const spelled = JSON.stringify(value);
  if (old) return splice(text, ...old.range, spelled);

  const { node: table, path: tablePath } = tables.reduce((deepest, one) =>
    isUnder(path, one.path) && one.path.length > deepest.path.length ? one : deepest,
  );
  const pair = `${spellKey(path.slice(tablePath.length))} = ${spelled}`;
  const last = pairsIn(table).at(-1);
  if (table.type === "TOMLInlineTable") {
    const end = last?.range[1] ?? table.range[0] + 1;
    return splice(text, end, end, last ? `, ${pair}` : pair);
  }
  // TOML lets no table be made both by a header and by dotted keys.
  const next = path.slice(0, Math.max(headerDepth, tablePath.length + 1));
  const isDotted = pairs.some((one) => one.node.parent === table && isUnder(one.path, next));
  const isHeaded = tables.some((one) => one.node.type === "TOMLTable" && isUnder(one.path, next));
  const isOpen = isDotted || (tablePath.length >= headerDepth && !isHeaded);
  const header = path.slice(0, tablePath.length < headerDepth ? headerDepth : -1);
  if (!isOpen) return set(appendParagraph(text, `[${spellKey(header)}]`), path, value);
  const end = lineEnd(text, (last ?? table).range[1]);
  return splice(text, end, end, lineEndOf(text) + pair);
}

function remove(text: string, path: KeyPath): string {
  const { tables, pairs } = outlineOf(text);
  const headed = tables.filter(({ node }) => node.type === "TOMLTable");
  const doomed = [...headed, ...pairs].filter((one) => isUnder(one.path, path));
  checkRemovals(doomed.length);
  const node = doomed[0]?.node;
  if (!node) return text;
  const [start, end] = [lineStart(text, node.range[0]), lineEnd(text, node.range[1])];
  if (node.type !== "TOMLKeyValue") return remove(cutParagraph(text, start, end), path);
  if (node.parent.type !== "TOMLInlineTable")
    return remove(text.slice(0, start) + text.slice(end).replace(/^\r?\n/, ""), path);
  const siblings = node.parent.body;
  const [previous, next] = [siblings[siblings.indexOf(node) - 1], siblings[siblings.indexOf(node) + 1]];
  const [from, to] = previous ? [previous.range[1], node.range[1]] : [node.range[0], next?.range[0] ?? node.range[1]];
  return remove(splice(text, from, to), path);
}

/** Tables, and plain values inside them. It leaves lists as they are: no client's TOML needs one changed. */
export const toml: ConfigFormat = {
  parse,
  set,
  remove,
  emptiesIn(text) {
    const empty = outlineOf(text).tables.filter(({ node }) => node.body.length === 0);
    return Object.fromEntries(empty.map(({ path }) => [keyOf(path), ""]));
  },
};
