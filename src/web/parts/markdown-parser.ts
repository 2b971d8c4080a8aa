import MarkdownIt from "markdown-it";

/** With `html` off, markup in a note is ordinary text. */
export const parser = new MarkdownIt({ html: false, linkify: true });
// Otherwise `setup.py` and `notes.md` would be taken for sites.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// A link's definition is not rendered, so it could hold words that an agent reads and a reviewer does not.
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

// A row's cells beyond the header's would be dropped, though an agent reads them. They join the last cell instead.
parser.core.ruler.after("block", "surplus_cells", ({ tokens, src }) => {
  const lines = src.split("\n");
  let [cells, column] = [[] as string[], 0];
  tokens.forEach((token, index) => {
    if (token.type === "tr_open") {
      const row = (lines[token.map?.[0] ?? -1] ?? "").replace(/^[\s>]*\|?|(?<!\\)\|\s*$/g, "");
      [cells, column] = [row.split(/(?<!\\)\|/), 0];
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
