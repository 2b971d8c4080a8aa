import { uniq } from "es-toolkit";
import * as z from "zod";
import { readJsonFile } from "../../config/files/json-file.ts";
import { formatJsonFile, replaceFile } from "../../platform/fs/durable.ts";
import { withLock } from "../../platform/sqlite/lock.ts";
import { skillStorePath } from "./paths.ts";

/** The most pressing first. */
export const newsKinds = ["staged", "edited", "removed", "updated", "failed", "discovered", "package"] as const;

export const NewsItem = z.object({
  kind: z.enum(newsKinds),
  name: z.string(),
  detail: z.string(),
  at: z.string(),
  status: z.enum(["new", "shown", "acknowledged"]),
});
export type NewsItem = z.infer<typeof NewsItem>;

/** The latest of each kind about each subject. One that was acknowledged stays, so that it is not told again. */
const NewsLog = z.record(z.string(), NewsItem.extend({ version: z.string() }));
type NewsLog = z.infer<typeof NewsLog>;

const newsPath = (home: string) => skillStorePath(home, "news.json");

/** News is not worth failing for: a damaged file is an empty one. */
function readNewsLog(home: string): NewsLog {
  try {
    return readJsonFile(newsPath(home), NewsLog) ?? {};
  } catch {
    return {};
  }
}

/** Under a lock of its own, so that `notify` does not wait for a slow source. */
function editNewsLog<T>(home: string, edit: (newsLog: NewsLog) => T): Promise<T> {
  return withLock(skillStorePath(home, "news.lock"), { timeoutMs: 30_000 }, async () => {
    const newsLog = readNewsLog(home);
    const before = formatJsonFile(newsLog);
    const result = edit(newsLog);
    if (formatJsonFile(newsLog) !== before)
      await replaceFile(newsPath(home), formatJsonFile(newsLog), { isOnlyWriter: true });
    return result;
  });
}

const unreadIn = (newsLog: NewsLog) => Object.values(newsLog).filter(({ status }) => status !== "acknowledged");
const withoutVersion = ({ version: _, ...item }: NewsLog[string]): NewsItem => item;

export const unreadNews = (home: string) => unreadIn(readNewsLog(home)).map(withoutVersion);

/** It is told once for each `version`. */
export function addNews(
  home: string,
  subject: string,
  item: Pick<NewsLog[string], "kind" | "name" | "detail" | "version">,
): Promise<void> {
  return editNewsLog(home, (newsLog) => {
    const key = `${item.kind} ${subject}`;
    if (newsLog[key]?.version !== item.version) newsLog[key] = { ...item, at: new Date().toISOString(), status: "new" };
  });
}

/** For news that is no longer true. */
export async function removeNews(home: string, subject: string, kinds: readonly NewsItem["kind"][]): Promise<void> {
  const [keys, current] = [kinds.map((kind) => `${kind} ${subject}`), readNewsLog(home)];
  if (!keys.some((key) => key in current)) return;
  await editNewsLog(home, (newsLog) => {
    for (const key of keys) delete newsLog[key];
  });
}

export function showNews(home: string): Promise<NewsItem[]> {
  return editNewsLog(home, (newsLog) => setStatus(unreadIn(newsLog), "shown"));
}

/** What came after the last showing stays unread, or it would never be seen. */
export function acknowledgeNews(home: string, all = false): Promise<NewsItem[]> {
  return editNewsLog(home, (newsLog) => {
    const shown = unreadIn(newsLog).filter(({ status }) => status === "shown");
    return setStatus(all || shown.length === 0 ? unreadIn(newsLog) : shown, "acknowledged");
  });
}

function setStatus(items: NewsLog[string][], status: NewsItem["status"]): NewsItem[] {
  return items.map((item) => withoutVersion(Object.assign(item, { status })));
}

const maxSummaryChars = 100;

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
export function summarizeNews(news: readonly Pick<NewsItem, "kind" | "name">[]): string {
  const groups = newsKinds
    .map((kind) => ({ kind, names: uniq(news.filter((item) => item.kind === kind).map(({ name }) => name)) }))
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
  return [...lines, lineWith(1, 1)].find((line) => line.length <= maxSummaryChars) ?? lineWith(0, 0);
}
