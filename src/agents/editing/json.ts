import {
  createScanner,
  type Node,
  type ParseError,
  type ParseOptions,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import {
  type ConfigData,
  type ConfigFormat,
  checkRemovalCount,
  detectLineEnd,
  type EmptyContainers,
  encodePath,
  type KeyPath,
  maxNesting,
  nestingError,
  spliceText,
} from "./format.ts";

/** JSON with comments and trailing commas. jsonc-parser's own `modify` would re-indent the lines around an edit. */
export const jsonFormat: ConfigFormat = {
  parse(text) {
    checkNesting(text);
    const root = parseRoot(text);
    return root ? (toValue(root) as ConfigData) : {};
  },
  set,
  remove,
  findEmptyContainers: (text) => Object.fromEntries(findEmptyUnder(text, parseRoot(text), [])),
};

export function isValidJson(text: string, options: ParseOptions): boolean {
  const errors: ParseError[] = [];
  parseTree(text, errors, options);
  return errors.length === 0;
}

// A member is a child of a container: a property of an object, or an element of a list.
const memberKey = (member: Node, index: number): string | number =>
  member.type === "property" ? member.children?.[0]?.value : index;
const memberValue = (member: Node) => (member.type === "property" ? (member.children?.[1] ?? member) : member);
const endOffset = (node: Node) => node.offset + node.length;
const textInside = (text: string, container: Node) => text.slice(container.offset + 1, endOffset(container) - 1);

function checkNesting(text: string): void {
  let depth = 0;
  const enter = () => {
    if (++depth > maxNesting) throw nestingError();
  };
  const leave = () => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

/** Returns undefined for a text that has only white space and comments. */
function parseRoot(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [firstError] = errors;
  if (firstError) {
    const line = text.slice(0, firstError.offset).split("\n").length;
    throw new SyntaxError(`not valid JSON (${printParseErrorCode(firstError.error)} on line ${line})`);
  }
  if (root && root.type !== "object") throw new SyntaxError("not a JSON object");
  return root;
}

function toValue(node: Node): unknown {
  const entries = (node.children ?? []).map((member, index) => [
    memberKey(member, index),
    toValue(memberValue(member)),
  ]);
  if (node.type === "object") return Object.fromEntries(entries);
  return node.type === "array" ? entries.map(([, value]) => value) : node.value;
}

/** If a key occurs twice, the last counts, as it does for the clients. */
function findMember(text: string, path: KeyPath): { parent?: Node; member?: Node } {
  let parent: Node | undefined;
  let member = parseRoot(text);
  for (const key of path) {
    parent = member && memberValue(member);
    member = parent?.children?.findLast((child, index) => memberKey(child, index) === key);
  }
  return { parent, member };
}

function findCommaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOffset(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
const detectIndentStep = (text: string) => /^([ \t]+)"/m.exec(text)?.[1] ?? "  ";

/** Formats a value with the indentation and the line ends that `text` uses. */
function formatValue(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, detectIndentStep(text)).replaceAll("\n", detectLineEnd(text) + indent);
}

function set(text: string, path: KeyPath, value: unknown): string {
  const { parent, member } = findMember(text, path);
  if (member) {
    const old = memberValue(member);
    return spliceText(text, old.offset, endOffset(old), formatValue(text, value, indentAt(text, member.offset)));
  }
  if (parent) return appendMember(text, parent, path.at(-1) ?? "", value);
  // The file has no root object yet.
  const lineEnd = detectLineEnd(text);
  const separator = /[^\r\n]$/.test(text) ? lineEnd : "";
  return set(`${text}${separator}{}${lineEnd}`, path, value);
}

function appendMember(text: string, parent: Node, key: KeyPath[number], value: unknown): string {
  const inside = textInside(text, parent);
  const isBlank = inside.trim() === "";
  const last = parent.children?.at(-1);
  const outerIndent = indentAt(text, parent.offset);
  const isLastOnOwnLine = last && /[\r\n]/.test(text.slice(parent.offset, last.offset));
  const indent = isLastOnOwnLine ? indentAt(text, last.offset) : outerIndent + detectIndentStep(text);
  const label = parent.type === "object" ? `${JSON.stringify(key)}: ` : "";
  const member =
    isBlank || /[\r\n]/.test(inside)
      ? `${detectLineEnd(text)}${indent}${label}${formatValue(text, value, indent)}`
      : ` ${label}${JSON.stringify(value)}`;
  if (isBlank)
    return spliceText(text, parent.offset + 1, endOffset(parent) - 1, member + detectLineEnd(text) + outerIndent);

  // The member goes after any last comment, which is about what precedes it. Trailing spaces stay on their line.
  const contentLength = inside.trimEnd().length;
  const trailingSpaces = Math.max(0, inside.slice(contentLength).search(/[\r\n]/));
  const end = parent.offset + 1 + contentLength + trailingSpaces;
  if (last && findCommaAfter(text, last) !== undefined) return spliceText(text, end, end, `${member},`);
  const extended = spliceText(text, end, end, member);
  return last ? spliceText(extended, endOffset(last), endOffset(last), ",") : extended;
}

function remove(text: string, path: KeyPath, empties: EmptyContainers): string {
  const { parent, member } = findMember(text, path);
  if (!parent?.children || !member) return text;
  checkRemovalCount(parent.children.filter((child, index) => memberKey(child, index) === path.at(-1)).length);
  const previous = parent.children[parent.children.indexOf(member) - 1];
  const ownComma = findCommaAfter(text, member);
  const previousComma = ownComma === undefined && previous ? findCommaAfter(text, previous) : undefined;
  const start = findRemovalStart(text, member, previous ? endOffset(previous) : parent.offset);

  let rest = ownComma === undefined ? text : spliceText(text, ownComma, ownComma + 1);
  rest = spliceText(rest, start, endOffset(member));
  if (previousComma !== undefined) rest = spliceText(rest, previousComma, previousComma + 1);
  const closingBracket = endOffset(parent) - 1 - (text.length - rest.length);
  if (rest.slice(parent.offset + 1, closingBracket).trim() === "")
    return spliceText(rest, parent.offset + 1, closingBracket, empties[encodePath(path.slice(0, -1))]);
  // An object may have the same key again.
  return parent.type === "object" ? remove(rest, path, empties) : rest;
}

/** The line end before a member goes with it, unless its line continues or a comment would then swallow what follows. */
function findRemovalStart(text: string, member: Node, previousEnd: number): number {
  const before = text.slice(0, member.offset);
  const after = text.slice(endOffset(member));
  const followsComment = /$(?<=\/\/.*\r?\n[ \t]*)/.test(before.slice(previousEnd));
  const takesLineEnd = (followsComment ? /^[ \t]*,?[ \t]*[\r\n]/ : /^[ \t]*,?[ \t]*[\r\n}\]]/).test(after);
  return before.search(takesLineEnd ? /(\r\n|\n|\r)[ \t]*$| ?$/ : / ?$/);
}

function findEmptyUnder(text: string, node: Node | undefined, path: KeyPath): [path: string, inside: string][] {
  if (!node?.children) return [];
  if (node.children.length === 0) return [[encodePath(path), /^\s*$/.exec(textInside(text, node))?.[0] ?? ""]];
  return node.children.flatMap((child, index) =>
    findEmptyUnder(text, memberValue(child), [...path, memberKey(child, index)]),
  );
}
