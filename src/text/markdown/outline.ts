import MarkdownIt from "markdown-it";
import type Token from "markdown-it/lib/token.mjs";
import { toNfc } from "../plain-text.ts";

/** Where the parser keeps the link definitions of one document. */
type Env = object;

/** A top-level block. It runs from its line to the line of the next one, so no text falls between. */
export interface Block {
  /** From 0, in the text that was parsed. */
  readonly line: number;
  readonly endLine: number;
  readonly kind: "heading" | "code" | "other";
  /** Of a heading: 1 to 6, and its words without markup. */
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

// Inline parsing is the slow half, so it runs only on the few blocks that can hold a link or a tag.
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
    outline.blocks.push({
      line,
      endLine,
      kind: isHeading ? "heading" : token.type === "fence" ? "code" : "other",
      level: isHeading ? Number(token.tag[1]) : 0,
      title: isHeading ? plainText(source.replace(/\{#[^{}]*\}$/, ""), env) : "",
    });
  });
  return outline;
}

function inlineTokens(source: string, env: Env): Token[] {
  const tokens: Token[] = [];
  parser.inline.parse(source, parser, env, tokens);
  return tokens;
}

function collectReferences(source: string, env: Env, outline: Outline): void {
  let prose = "";
  for (const token of inlineTokens(source, env)) {
    if (token.type === "link_open") outline.links.push(token.attrGet("href") ?? "");
    else if (token.type === "text" || token.type === "text_special") prose += token.content;
    else prose += token.type.endsWith("break") ? "\n" : "\u200b"; // markup: neither text nor a space
  }
  for (const [, target = ""] of prose.matchAll(wikiLink)) outline.wikiLinks.push(target);
  for (const [, tag = ""] of toNfc(prose).matchAll(hashtag)) if (!hexColour.test(tag)) outline.hashtags.push(tag);
}

function plainText(source: string, env: Env): string {
  if (!/[*_`[<&\\~\n]/.test(source)) return source.trim();
  // Tags are kept: in a programmer's heading, `Result<T>` is likelier than HTML.
  const words = inlineTokens(source, env).map((token) => (token.type.endsWith("break") ? " " : token.content));
  return words.join("").trim();
}
