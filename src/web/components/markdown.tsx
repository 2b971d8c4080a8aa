// Renders Markdown by turning markdown-it's tokens into elements and text nodes. Stored text is never parsed as HTML.
import MarkdownIt from "markdown-it";
import type Token from "markdown-it/lib/token.mjs";
import { type ComponentChild, h } from "preact";
import { useMemo } from "preact/hooks";
import { t } from "../i18n/locale.ts";
import { viewHref } from "../router.ts";

/** With `html` off, markup in a note is ordinary text. */
const parser = new MarkdownIt({ html: false, linkify: true });
// Otherwise `setup.py` and `notes.md` would be taken for sites.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// Reference definitions are not rendered, so they could hide text that an agent reads and a reviewer does not.
parser.disable("reference");

const wikiLink = /\[\[([^[\]\n|]{1,300})(?:\|([^[\]\n]{1,300}))?\]\]/y;

parser.inline.ruler.before("link", "wiki_link", (state, silent) => {
  wikiLink.lastIndex = state.pos;
  const [whole, name = "", label = name] = wikiLink.exec(state.src) ?? [];
  if (!whole || state.pos + whole.length > state.posMax) return false;
  if (!silent) {
    state.push("link_open", "a", 1).attrSet("href", `[[${name}]]`);
    state.push("text", "", 0).content = label;
    state.push("link_close", "a", -1);
  }
  state.pos += whole.length;
  return true;
});

// Markdown drops a row's cells beyond the header's, but an agent still reads them. They are added to the last cell
// instead.
parser.core.ruler.after("block", "surplus_cells", ({ tokens, src }) => {
  const lines = src.split("\n");
  let cells: string[] = [];
  let column = 0;
  tokens.forEach((token, index) => {
    if (token.type === "tr_open") {
      const row = (lines[token.map?.[0] ?? -1] ?? "").replace(/^[\s>]*\|?|(?<!\\)\|\s*$/g, "");
      cells = row.split(/(?<!\\)\|/);
      column = 0;
    }
    if (token.type === "td_open") column++;
    const isLastCell =
      token.type === "inline" && tokens[index + 1]?.type === "td_close" && tokens[index + 2]?.type === "tr_close";
    if (isLastCell && cells.length > column)
      token.content = cells
        .slice(column - 1)
        .join("|")
        .replaceAll("\\|", "|")
        .trim();
  });
});

interface Props {
  text: string;
  /** The id of the item that relative links are resolved from. Without it, only web links are clickable. */
  from?: string;
  /** The line to highlight, counted from 0. */
  highlightedLine?: number;
  /** A first heading that repeats this title is left out. */
  title?: string;
}

const plainTags = new Set("p h1 h2 h3 h4 h5 h6 ul ol li blockquote table thead tbody tr th td em strong s".split(" "));

function renderLink(destination: string, children: ComponentChild[], from: string | undefined): ComponentChild {
  if (/^(https?:\/\/|mailto:)/i.test(destination))
    return (
      <a href={destination} title={destination} target="_blank" rel="noopener noreferrer nofollow">
        {children}
      </a>
    );
  const isInMemory = from && !/^([a-z][a-z\d+.-]*:|\/\/|#|$)/i.test(destination);
  return isInMemory ? <a href={viewHref("notes", { item: destination, from })}>{children}</a> : children;
}

function containsLine({ map }: Token, line = -1): boolean {
  return map !== null && map[0] <= line && line < map[1];
}

function renderContainer(token: Token, children: ComponentChild[], { from, highlightedLine }: Props): ComponentChild {
  if (token.tag === "a") return renderLink(token.attrGet("href") ?? "", children, from);
  if (token.hidden || !plainTags.has(token.tag)) return children;
  const alignment = /right|center/.exec(token.attrGet("style") ?? "")?.[0];
  const isHighlighted = token.level === 0 && containsLine(token, highlightedLine);
  const attributes = {
    class: alignment,
    start: token.attrGet("start"),
    "data-highlighted": isHighlighted || undefined,
  };
  return h(token.tag, attributes, children);
}

function renderLeaf(token: Token, props: Props): ComponentChild {
  switch (token.type) {
    case "inline":
      return renderTokens(token.children ?? [], props);
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return (
        <pre data-highlighted={containsLine(token, props.highlightedLine) || undefined}>
          <code>{token.content}</code>
        </pre>
      );
    case "image":
      return (
        <span class="badge" title={token.attrGet("src") ?? ""}>
          {[t.common.image, token.content].filter(Boolean).join(": ")}
        </span>
      );
    case "softbreak":
      return "\n";
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return token.content;
  }
}

function renderTokens(tokens: readonly Token[], props: Props): ComponentChild[] {
  const open: { token: Token; siblings: ComponentChild[] }[] = [];
  let children: ComponentChild[] = [];
  for (const token of tokens) {
    const closed = token.nesting === -1 && open.pop();
    if (closed) {
      closed.siblings.push(renderContainer(closed.token, children, props));
      children = closed.siblings;
    } else if (token.nesting === 1) {
      open.push({ token, siblings: children });
      children = [];
    } else children.push(renderLeaf(token, props));
  }
  return children;
}

export function Markdown(props: Props) {
  const tokens = useMemo(() => parser.parse(props.text, {}), [props.text]);
  const repeatsTitle = tokens[0]?.type === "heading_open" && tokens[1]?.content === props.title;
  return <div class="prose">{renderTokens(repeatsTitle ? tokens.slice(3) : tokens, props)}</div>;
}
