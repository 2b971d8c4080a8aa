import type { OutputOf } from "../../registry/operations.ts";
import { turnLabels } from "../../text/turn.ts";
import { formatCount, printable } from "../format.ts";
import { renderHunks } from "./hunks.ts";
import { describeWarnings, renderAnswer } from "./results.ts";
import { bold, cyan, dim, done, quoted, yellow } from "./style.ts";

function renderTree({ folders, files, more_files }: OutputOf<"tree">): string {
  const lines = [
    ...folders.map(({ path, files }) => `${bold(printable(`${path}/`))}  ${dim(formatCount(files, "file"))}`),
    ...files.map(({ path, title }) => `${cyan(printable(path))}  ${printable(title)}`),
    ...(more_files > 0 ? [dim(`and ${formatCount(more_files)} more; raise --limit`)] : []),
  ];
  return lines.join("\n") || "There are no notes here.";
}

function renderView({ title, path, items, passages, turns, backlinks }: OutputOf<"view">): string {
  // Text with no id is that of the file's own item.
  const own = items.find(({ id }) => !passages.some((passage) => passage.id === id));
  const warningsOf = (id = own?.id) => describeWarnings(items.find((item) => item.id === id) ?? {});
  return [
    `${bold(printable(title))}  ${cyan(printable(path))}`,
    ...passages.map(({ id, text }) => [...warningsOf(id), quoted(text.trim())].join("\n")),
    ...turns.map(
      ({ kind, text, rewound }) => `${bold(turnLabels[kind])}${rewound ? yellow(" (rewound)") : ""}\n${quoted(text)}`,
    ),
    ...(backlinks.length > 0 ? [dim(`Linked from ${printable(backlinks.map((link) => link.path).join(", "))}`)] : []),
  ].join("\n\n");
}

function renderLinks({ nodes, edges, truncated }: OutputOf<"linkMap">): string {
  const titles = new Map(nodes.map(({ id, title }) => [id, printable(title)]));
  const lines = edges.map(({ from, to, kind }) => `${titles.get(from)} ${dim(`─ ${kind} →`)} ${titles.get(to)}`);
  return [...lines, ...(truncated ? [dim("There are more.")] : [])].join("\n") || "No note links to another.";
}

export const viewingViews = {
  web: ({ url, opened }: OutputOf<"web">) => (opened ? done(`Opened ${url}`) : url),
  peek: renderAnswer,
  tree: renderTree,
  view: renderView,
  diff: ({ path, rev, hunks }: OutputOf<"diff">) => renderHunks(`${path} in ${rev.slice(0, 8)}`, hunks),
  timeline: ({ results }: OutputOf<"timeline">, input: Record<string, unknown>) =>
    results.length > 0 ? renderAnswer({ results }, input) : "There are no chats or sessions.",
  linkMap: renderLinks,
  preview: ({ changes }: OutputOf<"preview">) =>
    changes.map(({ path, is_new, hunks }) => renderHunks(is_new ? `${path} (new)` : path, hunks)).join("\n\n") ||
    "It moves an item, and changes no text.",
};
