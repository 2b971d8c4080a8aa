import MarkdownIt from "markdown-it";
import type Token from "markdown-it/lib/token.mjs";
import { toOneLine } from "../../text/analysis/snippet.ts";

/** A paragraph, an entry of a list, a table's row or a block of code. */
export interface Passage {
  readonly kind: "paragraph" | "bullet" | "step" | "quotation" | "pointer" | "row" | "code";
  /** Those above it, the outermost first, less the document's title. */
  readonly headings: readonly string[];
  /** Without markup but for code spans. Only code keeps its line ends. */
  readonly text: string;
  readonly lines: string;
  /** How many lists it is in. */
  readonly depth: number;
}

const parser = new MarkdownIt({ html: true });
/** Parsing some markup takes time that grows faster than its length. */
const maxInlineLength = 4000;
const kinds: Record<string, Passage["kind"]> = { ul: "bullet", ol: "step", blockquote: "quotation", table: "row" };

export function passagesOf(markdown: string): { heading: string | undefined; passages: Passage[] } {
  const [tokens, env] = [[] as Token[], {}];
  parser.block.parse(markdown.replaceAll("\u00a0", " "), parser, env, tokens);
  const passages: Passage[] = [];
  const open: Passage["kind"][] = [];
  let [trail, heading] = [[] as string[], undefined as string | undefined];
  let cells: string[] = [];

  function add(kind: Passage["kind"], lines: string): void {
    const text =
      kind === "code" ? lines.trimEnd() : toOneLine(lines.replace(/(?<=[\u3000-\uffef])\n(?=[\u3000-\uffef])/g, ""));
    const depth = open.filter((one) => one === "bullet" || one === "step").length;
    if (/[\p{L}\p{N}]/u.test(text)) passages.push({ kind, headings: trail.filter(Boolean), text, lines, depth });
  }

  tokens.forEach((token, index) => {
    const [container, before] = [kinds[token.tag], tokens[index - 1]];
    if (container && token.nesting > 0) open.push(container);
    else if (container) open.pop();
    else if (token.type === "fence" || token.type === "code_block") add("code", token.content);
    else if (token.type === "tr_close") [, cells] = [add("row", cells.join(" · ")), []];
    else if (token.type === "html_block") add("paragraph", wordsOf(withoutTags(token.content), env));
    else if (token.type === "inline") {
      const words = wordsOf(token.content, env);
      const level = before?.type === "heading_open" && words.length <= 200 ? Number(before.tag[1]) : 0;
      const title = level > 0 ? toOneLine(words.replace(/\{#[^{}]*\}$/, "")) : "";
      if (level === 1 && heading === undefined && trail.length === 0 && title) heading = title;
      else if (level > 0) trail = Object.assign(trail.slice(0, level - 1), { [level - 1]: title });
      else if (open.at(-1) === "row") cells.push(words);
      // An entry that starts with a link only points at another file.
      else if (open.length > 0 && /^\[[^\]]+\]\(/.test(token.content)) add("pointer", words);
      else add(open.includes("quotation") ? "quotation" : (open.at(-1) ?? "paragraph"), words);
    }
  });
  return { heading, passages };
}

function withoutTags(html: string): string {
  if (/^\s*<(?:script|style)/i.test(html)) return "";
  return html.replace(/<!--.*?(?:-->|$)/gs, "").replace(/<[^<>]*>/g, " ");
}

function wordsOf(source: string, env: object): string {
  const tokens: Token[] = [];
  parser.inline.parse(source.slice(0, maxInlineLength), parser, env, tokens);
  const words = tokens.map(({ type, content }) => {
    if (type === "code_inline") return `\`${content}\``;
    if (type.endsWith("break")) return "\n";
    // In a programmer's prose, `Result<T>` and `<name>` are likelier than HTML.
    if (type === "html_inline")
      return /^<(?!(?:a|b|i|p|br|em|img|sub|sup|kbd|div|span|code|strong)>)[\w-]+>$/.test(content) ? content : "";
    return type === "image" ? "" : content;
  });
  return words
    .join("")
    .replace(/^:::.*$|^\[![A-Z]+\]/gm, "")
    .trim();
}
