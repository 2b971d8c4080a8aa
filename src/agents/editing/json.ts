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
  checkRemovals,
  type Empties,
  type KeyPath,
  keyOf,
  lineEndOf,
  maxNesting,
  nestedTooDeeply,
  splice,
} from "./format.ts";

const endOf = (node: Node) => node.offset + node.length;
const insideOf = (text: string, node: Node) => text.slice(node.offset + 1, endOf(node) - 1);
const nameOf = (member: Node, index: number): string | number =>
  member.type === "property" ? member.children?.[0]?.value : index;
const contentOf = (member: Node) => (member.type === "property" ? (member.children?.[1] ?? member) : member);

function checkNesting(text: string): void {
  let depth = 0;
  const enter = () => {
    if (++depth > maxNesting) throw nestedTooDeeply();
  };
  const leave = () => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const line = text.slice(0, first.offset).split("\n").length;
    throw new SyntaxError(`not valid JSON (${printParseErrorCode(first.error)} on line ${line})`);
  }
  if (root && root.type !== "object") throw new SyntaxError("not a JSON object");
  return root;
}

export function isValidUnder(options: ParseOptions, text: string): boolean {
  const errors: ParseError[] = [];
  parseTree(text, errors, options);
  return errors.length === 0;
}

function dataOf(node: Node): unknown {
  const members = (node.children ?? []).map((member, index) => [nameOf(member, index), dataOf(contentOf(member))]);
  if (node.type === "object") return Object.fromEntries(members);
  return node.type === "array" ? members.map(([, value]) => value) : node.value;
}

/** Of a key that is given twice, the last counts, as it does for the clients. */
function memberAt(text: string, path: KeyPath): { parent?: Node; member?: Node } {
  let [parent, member]: (Node | undefined)[] = [undefined, treeOf(text)];
  for (const key of path) {
    parent = member && contentOf(member);
    member = parent?.children?.findLast((child, index) => nameOf(child, index) === key);
  }
  return { parent, member };
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
const indentStepOf = (text: string) => /^([ \t]+)"/m.exec(text)?.[1] ?? "  ";

function spell(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentStepOf(text)).replaceAll("\n", lineEndOf(text) + indent);
}

function append(text: string, parent: Node, key: KeyPath[number], value: unknown): string {
  const inside = insideOf(text, parent);
  const last = parent.children?.at(-1);
  const isBlank = inside.trim() === "";
  const outer = indentAt(text, parent.offset);
  const isOnOwnLine = last && /[\r\n]/.test(text.slice(parent.offset, last.offset));
  const indent = isOnOwnLine ? indentAt(text, last.offset) : outer + indentStepOf(text);
  const label = parent.type === "object" ? `${JSON.stringify(key)}: ` : "";
  const member =
    isBlank || /[\r\n]/.test(inside)
      ? `${lineEndOf(text)}${indent}${label}${spell(text, value, indent)}`
      : ` ${label}${JSON.stringify(value)}`;
  if (isBlank) return splice(text, parent.offset + 1, endOf(parent) - 1, member + lineEndOf(text) + outer);

  // Behind any comment, which is about what stands before it. Spaces that end a line belong to that line.
  const written = inside.trimEnd().length;
  const end = parent.offset + 1 + written + Math.max(0, inside.slice(written).search(/[\r\n]/));
  if (!last) return splice(text, end, end, member);
  if (commaAfter(text, last) !== undefined) return splice(text, end, end, `${member},`);
  return splice(splice(text, end, end, member), endOf(last), endOf(last), ",");
}

function set(text: string, path: KeyPath, value: unknown): string {
  const { parent, member } = memberAt(text, path);
  if (!member) {
    if (parent) return append(text, parent, path.at(-1) ?? "", value);
    return set(`${text}${/[^\r\n]$/.test(text) ? lineEndOf(text) : ""}{}${lineEndOf(text)}`, path, value);
  }
  const old = contentOf(member);
  return splice(text, old.offset, endOf(old), spell(text, value, indentAt(text, member.offset)));
}

function remove(text: string, path: KeyPath, empties: Empties): string {
  const { parent, member } = memberAt(text, path);
  if (!parent?.children || !member) return text;
  checkRemovals(parent.children.filter((child, index) => nameOf(child, index) === path.at(-1)).length);
  const previous = parent.children[parent.children.indexOf(member) - 1];
  const ownComma = commaAfter(text, member);
  const previousComma = ownComma === undefined && previous ? commaAfter(text, previous) : undefined;
  // The line end before it stays if the line goes on, or if a comment would then swallow what follows.
  const [before, after] = [text.slice(0, member.offset), text.slice(endOf(member))];
  const followsComment = /$(?<=\/\/.*\r?\n[ \t]*)/.test(before.slice(previous ? endOf(previous) : parent.offset));
  const takesLine = (followsComment ? /^[ \t]*,?[ \t]*[\r\n]/ : /^[ \t]*,?[ \t]*[\r\n}\]]/).test(after);
  const start = before.search(takesLine ? /(\r\n|\n|\r)[ \t]*$| ?$/ : / ?$/);

  let rest = ownComma === undefined ? text : splice(text, ownComma, ownComma + 1);
  rest = splice(rest, start, endOf(member));
  if (previousComma !== undefined) rest = splice(rest, previousComma, previousComma + 1);
  const close = endOf(parent) - 1 - (text.length - rest.length);
  if (rest.slice(parent.offset + 1, close).trim() === "")
    return splice(rest, parent.offset + 1, close, empties[keyOf(path.slice(0, -1))]);
  return parent.type === "object" ? remove(rest, path, empties) : rest;
}

function emptiesUnder(text: string, node: Node | undefined, path: KeyPath): [string, string][] {
  if (!node?.children) return [];
  if (node.children.length === 0) return [[keyOf(path), /^\s*$/.exec(insideOf(text, node))?.[0] ?? ""]];
  return node.children.flatMap((child, index) => emptiesUnder(text, contentOf(child), [...path, nameOf(child, index)]));
}

/** JSON with comments and trailing commas. jsonc-parser's own `modify` re-indents the lines around an edit. */
export const json: ConfigFormat = {
  parse(text) {
    checkNesting(text);
    const root = treeOf(text);
    return root ? (dataOf(root) as ConfigData) : {};
  },
  set,
  remove,
  emptiesIn: (text) => Object.fromEntries(emptiesUnder(text, treeOf(text), [])),
};
