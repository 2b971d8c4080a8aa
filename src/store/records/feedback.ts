import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { groupBy } from "../../platform/collections.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { StampedCache } from "../../platform/fs/stamp.ts";
import { machineId } from "../../platform/sqlite/state.ts";
import { userMemoryFolder } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";

export const feedbackSignals = ["helpful", "not_helpful", "stale", "wrong", "worked", "failed", "used"] as const;
export type FeedbackSignal = (typeof feedbackSignals)[number];

/** What somebody found of one version of an item. */
const Rating = z.object({
  id: z.string(),
  at: z.string(),
  item: z.string(),
  version: z.string(),
  signal: z.enum(feedbackSignals),
  by: z.string(),
  agent: z.string().optional(),
  reason: z.string().optional(),
  /** Of an agent's rating: the project that it worked in. */
  project: z.string().optional(),
  /** A verification, of an item whose file cannot record one. It answers the complaints before it. */
  verifies: z.literal(true).optional(),
});
export type Rating = z.infer<typeof Rating>;

/** By the id of the item. */
export type Ratings = ReadonlyMap<string, readonly Rating[]>;

/** A file for each machine, so that machines merge by adding files. The caller holds the `files` lock. */
export async function addRatings(store: MemoryStore, ratings: readonly Rating[]): Promise<void> {
  if (ratings.length === 0) return;
  const file = store.userPath(`feedback/${machineId(store.home)}.jsonl`);
  const earlier = String(store.read(file) ?? "").replace(/(?<=[^\n])$/, "\n");
  await store.write(file, earlier + ratings.map((rating) => `${JSON.stringify(rating)}\n`).join(""));
}

const cache = new StampedCache<{ ratings: Ratings; sources: string[] }>();

/** Every user's, since a team shares what it learns of its shared notes. */
export function readRatings(root: string): Ratings {
  return cache.get(
    root,
    () => readAllRatings(root),
    ({ sources }) => sources,
  ).ratings;
}

function readAllRatings(root: string) {
  const users = join(root, "users");
  const folders = listFolder(users).map((user) => join(root, userMemoryFolder(user), "feedback"));
  const files = folders.flatMap((folder) =>
    listFolder(folder).flatMap((name) => (name.endsWith(".jsonl") ? join(folder, name) : [])),
  );
  const all = new Map(files.flatMap(readRatingsFile).map((rating) => [rating.id, rating]));
  return { ratings: groupBy(all.values(), ({ item }) => item), sources: [users, ...folders, ...files] };
}

/** What cannot be read costs only itself, and never a search. */
function readRatingsFile(file: string): Rating[] {
  const attempt = <T>(read: () => T[]) => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return attempt(() => readFileSync(file, "utf8").split("\n"))
    .filter(Boolean)
    .flatMap((line) => attempt(() => [Rating.parse(JSON.parse(line.trim()), { jitless: true })]));
}
