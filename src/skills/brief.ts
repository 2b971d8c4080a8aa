import { unique } from "../platform/collections.ts";
import { type NewsItem, newsKinds } from "./store/news.ts";

const maxBriefLength = 100;

const labels: Record<NewsItem["kind"], string> = {
  staged: "to review",
  edited: "edited",
  removed: "removed",
  updated: "updated",
  failed: "failed",
  discovered: "found",
  package: "released",
};

/** One line, with as many names as fit. Counts alone always do. */
export function briefOf(news: readonly Pick<NewsItem, "kind" | "name">[]): string {
  const groups = newsKinds
    .map((kind) => ({ kind, names: unique(news.filter((item) => item.kind === kind).map(({ name }) => name)) }))
    .filter(({ names }) => names.length > 0);
  const lineWith = (namesEach: number, groupsNamed: number) => {
    const parts = groups.map(({ kind, names }, index) => {
      const named = [...names.slice(0, namesEach), ...(names.length > namesEach ? ["…"] : [])];
      const count = names.length > 99 ? "99+" : names.length;
      return `${count} ${labels[kind]}${index < groupsNamed ? ` (${named.join(", ")})` : ""}`;
    });
    return `Skills: ${parts.join(", ")}`;
  };
  if (groups.length === 0) return "";
  const lines = [5, 3, 2, 1].map((names) => lineWith(names, groups.length));
  return [...lines, lineWith(1, 1)].find((line) => line.length <= maxBriefLength) ?? lineWith(0, 0);
}
