import MarkdownIt from "markdown-it";
import type Token from "markdown-it/lib/token.mjs";
import { toOneLine } from "../../text/analysis/snippet.ts";

/** A paragraph, a list entry, a table row or a code block. A `pointer` is an entry that only links to another file. */
export interface DocumentBlock {
  readonly kind: "paragraph" | "bullet" | "step" | "quotation" | "pointer" | "row" | "code";
  /** The headings above the block, outermost first, without the document's title. */
  readonly headings: readonly string[];
  /** The text without markup, except for code spans. It is on one line, unless the block is code. */
  readonly text: string;
  /** The same text with its line breaks. */
  readonly multilineText: string;
  /** How many lists the block is in. */
  readonly depth: number;
}

const parser = new MarkdownIt({ html: true });
/** Parsing some markup takes time that grows faster than its length. */
const maxInlineLength = 4000;
const maxHeadingLength = 200;
const containerKinds: Record<string, DocumentBlock["kind"]> = {
  ul: "bullet",
  ol: "step",
  blockquote: "quotation",
  table: "row",
};

/**
 * Splits Markdown into blocks of plain text. `heading` is the level-one heading that titles the document, if it has
 * one.
 */
export function parseDocumentBlocks(markdown: string): { heading: string | undefined; blocks: DocumentBlock[] } {
  const tokens: Token[] = [];
  const env = {};
  parser.block.parse(markdown.replaceAll("\u00a0", " "), parser, env, tokens);

  const blocks: DocumentBlock[] = [];
  const containers: DocumentBlock["kind"][] = [];
  const cells: string[] = [];
  let headingPath: string[] = [];
  let heading: string | undefined;

  function addBlock(kind: DocumentBlock["kind"], multilineText: string): void {
    const text = kind === "code" ? multilineText.trimEnd() : toOneLine(joinCjkLines(multilineText));
    const depth = containers.filter((container) => container === "bullet" || container === "step").length;
    if (/[\p{L}\p{N}]/u.test(text))
      blocks.push({ kind, headings: headingPath.filter(Boolean), text, multilineText, depth });
  }

  function addHeading(level: number, text: string): void {
    const title = toOneLine(text.replace(/\{#[^{}]*\}$/, ""));
    if (level === 1 && heading === undefined && headingPath.length === 0 && title) {
      heading = title;
    } else {
      headingPath = headingPath.slice(0, level - 1);
      headingPath[level - 1] = title;
    }
  }

  function addInline({ content }: Token, previous: Token | undefined): void {
    const text = toPlainText(content, env);
    if (previous?.type === "heading_open" && text.length <= maxHeadingLength) addHeading(Number(previous.tag[1]), text);
    else if (containers.at(-1) === "row") cells.push(text);
    else if (containers.length > 0 && /^\[[^\]]+\]\(/.test(content)) addBlock("pointer", text);
    else addBlock(containers.includes("quotation") ? "quotation" : (containers.at(-1) ?? "paragraph"), text);
  }

  tokens.forEach((token, index) => {
    const container = containerKinds[token.tag];
    if (container && token.nesting > 0) containers.push(container);
    else if (container) containers.pop();
    else if (token.type === "fence" || token.type === "code_block") addBlock("code", token.content);
    else if (token.type === "tr_close") addBlock("row", cells.splice(0).join(" · "));
    else if (token.type === "html_block") addBlock("paragraph", toPlainText(stripHtml(token.content), env));
    else if (token.type === "inline") addInline(token, tokens[index - 1]);
  });
  return { heading, blocks };
}

/** Chinese and Japanese have no spaces, so a line break between two of their characters must not become one. */
const joinCjkLines = (text: string) => text.replace(/(?<=[\u3000-\uffef])\n(?=[\u3000-\uffef])/g, "");

function stripHtml(html: string): string {
  if (/^\s*<(?:script|style)/i.test(html)) return "";
  return html.replace(/<!--.*?(?:-->|$)/gs, "").replace(/<[^<>]*>/g, " ");
}

function toPlainText(markdown: string, env: object): string {
  const tokens: Token[] = [];
  parser.inline.parse(markdown.slice(0, maxInlineLength), parser, env, tokens);
  const pieces = tokens.map(({ type, content }) => {
    if (type === "code_inline") return `\`${content}\``;
    if (type.endsWith("break")) return "\n";
    // In a programmer's prose, `Result<T>` and `<name>` are likelier than HTML.
    if (type === "html_inline")
      return /^<(?!(?:a|b|i|p|br|em|img|sub|sup|kbd|div|span|code|strong)>)[\w-]+>$/.test(content) ? content : "";
    return type === "image" ? "" : content;
  });
  // The markers of admonitions, such as `::: tip` and `[!NOTE]`, are not text.
  return pieces
    .join("")
    .replace(/^:::.*$|^\[![A-Z]+\]/gm, "")
    .trim();
}
