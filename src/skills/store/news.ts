import * as z from "zod";
import { readJsonFile } from "../../config/json-file.ts";
import { replaceFile, toJsonFile } from "../../platform/durable.ts";
import { withLock } from "../../platform/lock.ts";
import { storePath } from "./paths.ts";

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
const Board = z.record(z.string(), NewsItem.extend({ version: z.string() }));
type Board = z.infer<typeof Board>;

const fileOf = (home: string) => storePath(home, "news.json");

/** News is not worth failing for: a damaged file is an empty one. */
function readBoard(home: string): Board {
  try {
    return readJsonFile(fileOf(home), Board) ?? {};
  } catch {
    return {};
  }
}

/** Under a lock of its own, so that `notify` does not wait for a slow source. */
function editBoard<T>(home: string, edit: (board: Board) => T): Promise<T> {
  return withLock(storePath(home, "news.lock"), { timeoutMs: 30_000 }, async () => {
    const board = readBoard(home);
    const before = toJsonFile(board);
    const result = edit(board);
    if (toJsonFile(board) !== before) await replaceFile(fileOf(home), toJsonFile(board), { alone: true });
    return result;
  });
}

const unreadIn = (board: Board) => Object.values(board).filter(({ status }) => status !== "acknowledged");
const withoutVersion = ({ version: _, ...item }: Board[string]): NewsItem => item;

export const unreadNews = (home: string) => unreadIn(readBoard(home)).map(withoutVersion);

/** It is told once for each `version`. */
export function announce(
  home: string,
  subject: string,
  item: Pick<Board[string], "kind" | "name" | "detail" | "version">,
): Promise<void> {
  return editBoard(home, (board) => {
    const key = `${item.kind} ${subject}`;
    if (board[key]?.version !== item.version) board[key] = { ...item, at: new Date().toISOString(), status: "new" };
  });
}

/** For news that is no longer true. */
export async function retract(home: string, subject: string, kinds: readonly NewsItem["kind"][]): Promise<void> {
  const [keys, current] = [kinds.map((kind) => `${kind} ${subject}`), readBoard(home)];
  if (!keys.some((key) => key in current)) return;
  await editBoard(home, (board) => {
    for (const key of keys) delete board[key];
  });
}

export function showNews(home: string): Promise<NewsItem[]> {
  return editBoard(home, (board) => mark(unreadIn(board), "shown"));
}

/** What came after the last showing stays unread, or it would never be seen. */
export function acknowledgeNews(home: string, all = false): Promise<NewsItem[]> {
  return editBoard(home, (board) => {
    const shown = unreadIn(board).filter(({ status }) => status === "shown");
    return mark(all || shown.length === 0 ? unreadIn(board) : shown, "acknowledged");
  });
}

function mark(items: Board[string][], status: NewsItem["status"]): NewsItem[] {
  return items.map((item) => withoutVersion(Object.assign(item, { status })));
}
