import { type Graph, maxGraphNodes } from "../../browse/graph.ts";
import { groupBy } from "../../platform/collections.ts";
import { printable } from "../format.ts";
import { bold, cyan, dim } from "./style.ts";

const wording = {
  link: ["links to", "linked from"],
  related: ["related to", "related to"],
  supersedes: ["supersedes", "superseded by"],
} as const;

/** A tree from the first node, in which each item stands once, under the nearest item that leads to it. */
export function renderGraph({ nodes, edges, truncated }: Graph): string {
  const [root] = nodes;
  if (!root) return "";
  const steps = edges.flatMap(({ from, to, kind, entity = "" }) => {
    const shares = `shares ${printable(entity)} with`;
    const [forth, back] = kind === "entity" ? [shares, shares] : wording[kind];
    return [
      { parent: from, child: to, words: forth },
      { parent: to, child: from, words: back },
    ];
  });
  const stepsTo = groupBy(steps, ({ child }) => child);
  const parentOf = (id: string) => nodes.find((node) => stepsTo.get(id)?.some(({ parent }) => parent === node.id))?.id;
  const childrenOf = groupBy(nodes.slice(1), ({ id }) => parentOf(id));
  const label = ({ title, path }: Graph["nodes"][number]) => `${bold(printable(title))}  ${cyan(printable(path))}`;

  function branches(parent: string, prefix: string): string[] {
    const children = childrenOf.get(parent) ?? [];
    childrenOf.delete(parent); // ids that a user copied may repeat
    return children.flatMap((child, index) => {
      const isLast = index === children.length - 1;
      const words = new Set(stepsTo.get(child.id)?.flatMap((step) => (step.parent === parent ? step.words : [])));
      const line = dim(`${prefix}${isLast ? "└─" : "├─"} ${[...words].join(", ")} `) + label(child);
      return [line, ...branches(child.id, prefix + (isLast ? "   " : "│  "))];
    });
  }

  const footer = truncated
    ? [dim(`Cut at ${maxGraphNodes} items.`)]
    : edges.length === 0
      ? [dim("Nothing links to or from it.")]
      : [];
  return [label(root), ...branches(root.id, ""), ...footer].join("\n");
}
