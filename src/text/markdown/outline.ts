import MarkdownIt from "markdown-it";
import type Token from "markdown-it/lib/token.mjs";
import { toNfc } from "../plain-text.ts";

// Parses Markdown just far enough to find its blocks, headings, links and hashtags.

/** Where the parser keeps the link definitions of one document. */
type Env = object;

/** A top-level block. Chunking treats it as running to the start of the next block, so no text falls between two. */
export interface Block {
  /** The block's first line in the parsed text, counted from 0. */
  readonly line: number;
  readonly endLine: number;
  readonly kind: "heading" | "code" | "other";
  /** A heading's level (1 to 6) and its text without markup. Other blocks have 0 and "". */
  readonly level: number;
  readonly title: string;
}

export interface Outline {
  readonly blocks: Block[];
  /** Link destinations, as written. */
  readonly links: string[];
  readonly wikiLinks: string[];
  readonly hashtags: string[];
}

// Inline parsing is the slow part, so it runs only on the few blocks that can hold a link or a tag.
const parser = new MarkdownIt({ html: true });
const mayHoldReference = (text: string) => text.includes("[") || (text.includes("#") && /(?:^|\s)#\p{L}/u.test(text));
const wikiLink = /\[\[([^[\]|#\n][^[\]\n]{0,600})\]\]/g;
const hashtag = /(?<=^|\s)#(\p{L}[\p{L}\p{N}_/-]{0,63})/gu;
const hexColour = /^([\da-f]{3}){1,2}$/i;
const maxHeadingLength = 300;

export function parseOutline(text: string): Outline {
  const tokens: Token[] = [];
  const env: Env = {};
  parser.block.parse(text, parser, env, tokens);
  const outline: Outline = { blocks: [], links: [], wikiLinks: [], hashtags: [] };
  tokens.forEach((token, index) => {
    if (token.type === "inline" && mayHoldReference(token.content)) collectReferences(token.content, env, outline);
    if (token.level > 0 || !token.map) return;
    const [line, endLine] = token.map;
    const source = token.type === "heading_open" ? tokens[index + 1]?.content : undefined;
    // A long paragraph above `---` is a heading to CommonMark, but was not meant as one.
    const isHeading = source !== undefined && source.length <= maxHeadingLength;
    if (isHeading) {
      const title = stripMarkup(source.replace(/\{#[^{}]*\}$/, ""), env);
      outline.blocks.push({ line, endLine, kind: "heading", level: Number(token.tag[1]), title });
    } else {
      outline.blocks.push({ line, endLine, kind: token.type === "fence" ? "code" : "other", level: 0, title: "" });
    }
  });
  return outline;
}

function parseInline(source: string, env: Env): Token[] {
  const tokens: Token[] = [];
  parser.inline.parse(source, parser, env, tokens);
  return tokens;
}

function collectReferences(source: string, env: Env, outline: Outline): void {
  let prose = "";
  for (const token of parseInline(source, env)) {
    if (token.type === "link_open") outline.links.push(token.attrGet("href") ?? "");
    else if (token.type === "text" || token.type === "text_special") prose += token.content;
    else if (token.type.endsWith("break")) prose += "\n";
    // A zero-width space stands for markup, which is neither text nor white space.
    else prose += "\u200b";
  }
  for (const [, target = ""] of prose.matchAll(wikiLink)) outline.wikiLinks.push(target);
  for (const [, tag = ""] of toNfc(prose).matchAll(hashtag)) if (!hexColour.test(tag)) outline.hashtags.push(tag);
}

function stripMarkup(source: string, env: Env): string {
  if (!/[*_`[<&\\~\n]/.test(source)) return source.trim();
  // HTML tags are kept, because in a programmer's heading `Result<T>` is more likely than real HTML.
  const words = parseInline(source, env).map((token) => (token.type.endsWith("break") ? " " : token.content));
  return words.join("").trim();
}
