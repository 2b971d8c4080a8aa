import { type ItemGraph, maxGraphNodes } from "../../browse/schemas.ts";
import { groupBy } from "../../platform/collections.ts";
import { quoteForShell } from "../../platform/fs/paths.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { turnLabels } from "../../text/chat/turn.ts";
import { formatCount, printable } from "../output/format.ts";
import { renderHunks } from "../output/lists.ts";
import { blockQuote, bold, cyan, dim, joinLines, success, yellow } from "../output/style.ts";
import { describeResult, describeWarnings, renderAnswer } from "./search.ts";

function renderRead(reading: OutputOf<"read">): string {
  const { notice, text, next, doubtful_items = [], memory_prompt_overhead } = reading;
  const command = next && [
    "ams read",
    quoteForShell(next.target),
    next.lines && `--lines ${next.lines}`,
    next.offset && `--offset ${next.offset}`,
  ];
  return [
    dim(notice),
    [
      ...describeResult({ ...reading, snippet: "" }, new Map()),
      ...doubtful_items.flatMap((item) => describeWarnings(item, `${printable(item.id)}, line ${item.line}: `)),
      blockQuote(text),
    ].join("\n"),
    (command ? dim(`More: ${printable(command.filter(Boolean).join(" "))} · `) : "") + memory_prompt_overhead.report,
  ].join("\n\n");
}

/** How an edge of each kind reads from its source, and from its target. */
const edgeLabels = {
  link: ["links to", "linked from"],
  related: ["related to", "related to"],
  supersedes: ["supersedes", "superseded by"],
} as const;

/** Draws a tree from the first node. Each item appears once, under the nearest item that links to it. */
function renderGraph({ nodes, edges, truncated }: ItemGraph): string {
  const [root] = nodes;
  if (!root) return "";
  const steps = edges.flatMap(({ from, to, kind, entity = "" }) => {
    const shares = `shares ${printable(entity)} with`;
    const [forward, backward] = kind === "entity" ? [shares, shares] : edgeLabels[kind];
    return [
      { parent: from, child: to, words: forward },
      { parent: to, child: from, words: backward },
    ];
  });
  const stepsTo = groupBy(steps, ({ child }) => child);
  const parentOf = (id: string) => nodes.find((node) => stepsTo.get(id)?.some(({ parent }) => parent === node.id))?.id;
  const childrenOf = groupBy(nodes.slice(1), ({ id }) => parentOf(id));
  const label = ({ title, path }: ItemGraph["nodes"][number]) => `${bold(printable(title))}  ${cyan(printable(path))}`;

  function branches(parent: string, prefix: string): string[] {
    const children = childrenOf.get(parent) ?? [];
    childrenOf.delete(parent); // An id can repeat if a user copied an item.
    return children.flatMap((child, index) => {
      const isLast = index === children.length - 1;
      const words = new Set(stepsTo.get(child.id)?.flatMap((step) => (step.parent === parent ? step.words : [])));
      const line = dim(`${prefix}${isLast ? "└─" : "├─"} ${[...words].join(", ")} `) + label(child);
      return [line, ...branches(child.id, prefix + (isLast ? "   " : "│  "))];
    });
  }

  return joinLines(
    label(root),
    branches(root.id, ""),
    truncated && dim(`Cut at ${maxGraphNodes} items.`),
    !truncated && edges.length === 0 && dim("Nothing links to or from it."),
  );
}

function renderTree({ folders, files, more_files }: OutputOf<"tree">): string {
  const lines = [
    ...folders.map(({ path, files }) => `${bold(printable(`${path}/`))}  ${dim(formatCount(files, "file"))}`),
    ...files.map(({ path, title }) => `${cyan(printable(path))}  ${printable(title)}`),
    ...(more_files > 0 ? [dim(`and ${formatCount(more_files)} more; raise --limit`)] : []),
  ];
  return lines.join("\n") || "There are no notes here.";
}

function renderView({ title, path, items, passages, turns, backlinks }: OutputOf<"view">): string {
  // A passage without an id belongs to the item of the file as a whole.
  const fileItem = items.find(({ id }) => !passages.some((passage) => passage.id === id));
  const warningsOf = (id = fileItem?.id) => describeWarnings(items.find((item) => item.id === id) ?? {});
  return [
    `${bold(printable(title))}  ${cyan(printable(path))}`,
    ...passages.map(({ id, text }) => [...warningsOf(id), blockQuote(text.trim())].join("\n")),
    ...turns.map(
      ({ kind, text, rewound }) =>
        `${bold(turnLabels[kind])}${rewound ? yellow(" (rewound)") : ""}\n${blockQuote(text)}`,
    ),
    ...(backlinks.length > 0 ? [dim(`Linked from ${printable(backlinks.map((link) => link.path).join(", "))}`)] : []),
  ].join("\n\n");
}

function renderLinks({ nodes, edges, truncated }: OutputOf<"linkMap">): string {
  const titles = new Map(nodes.map(({ id, title }) => [id, printable(title)]));
  const lines = edges.map(({ from, to, kind }) => `${titles.get(from)} ${dim(`─ ${kind} →`)} ${titles.get(to)}`);
  return [...lines, ...(truncated ? [dim("There are more.")] : [])].join("\n") || "No note links to another.";
}

export const browseViews = {
  read: renderRead,
  graph: renderGraph,
  web: ({ url, opened }: OutputOf<"web">) => (opened ? success(`Opened ${url}`) : url),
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
