import { uniq } from "es-toolkit";
import * as z from "zod";
import { readJsonFile } from "../../config/files/json-file.ts";
import { formatJsonFile, replaceFile } from "../../platform/fs/durable.ts";
import { withLock } from "../../platform/sqlite/lock.ts";
import { skillStorePath } from "./paths.ts";

// News tells the user what happened to the skills while nobody was watching.

/** The most urgent kind comes first. */
export const newsKinds = ["staged", "edited", "removed", "updated", "failed", "discovered", "package"] as const;

export const NewsItem = z.object({
  kind: z.enum(newsKinds),
  name: z.string(),
  detail: z.string(),
  at: z.string(),
  status: z.enum(["new", "shown", "acknowledged"]),
});
export type NewsItem = z.infer<typeof NewsItem>;

/** The latest item of each kind for each subject. An acknowledged item stays, so that it is not reported again. */
const NewsLog = z.record(z.string(), NewsItem.extend({ version: z.string() }));
type NewsLog = z.infer<typeof NewsLog>;

const newsPath = (home: string) => skillStorePath(home, "news.json");

/** A damaged file counts as empty, because news is not worth failing for. */
function readNewsLog(home: string): NewsLog {
  try {
    return readJsonFile(newsPath(home), NewsLog) ?? {};
  } catch {
    return {};
  }
}

/** News has its own lock, so that `ams skills notify` does not wait for a slow source. */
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

/** An item is reported only once for each `version`. */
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

/** Removes news that is no longer true. */
export async function removeNews(home: string, subject: string, kinds: readonly NewsItem["kind"][]): Promise<void> {
  const keys = kinds.map((kind) => `${kind} ${subject}`);
  const current = readNewsLog(home);
  if (!keys.some((key) => key in current)) return;
  await editNewsLog(home, (newsLog) => {
    for (const key of keys) delete newsLog[key];
  });
}

export function showNews(home: string): Promise<NewsItem[]> {
  return editNewsLog(home, (newsLog) => setStatus(unreadIn(newsLog), "shown"));
}

/** News that arrived after the last showing stays unread, or the user would never see it. */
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

const newsLabels: Record<NewsItem["kind"], string> = {
  staged: "to review",
  edited: "edited",
  removed: "removed",
  updated: "updated",
  failed: "failed",
  discovered: "found",
  package: "released",
};

/** Summarises the news in one line, with as many names as fit. The counts alone always fit. */
export function summarizeNews(news: readonly Pick<NewsItem, "kind" | "name">[]): string {
  const groups = newsKinds
    .map((kind) => ({ kind, names: uniq(news.filter((item) => item.kind === kind).map(({ name }) => name)) }))
    .filter(({ names }) => names.length > 0);
  const formatLine = (namesPerGroup: number, groupsNamed: number) => {
    const parts = groups.map(({ kind, names }, index) => {
      const named = [...names.slice(0, namesPerGroup), ...(names.length > namesPerGroup ? ["…"] : [])];
      const count = names.length > 99 ? "99+" : names.length;
      return `${count} ${newsLabels[kind]}${index < groupsNamed ? ` (${named.join(", ")})` : ""}`;
    });
    return `Skills: ${parts.join(", ")}`;
  };
  if (groups.length === 0) return "";
  const lines = [5, 3, 2, 1].map((names) => formatLine(names, groups.length));
  return [...lines, formatLine(1, 1)].find((line) => line.length <= maxSummaryChars) ?? formatLine(0, 0);
}
