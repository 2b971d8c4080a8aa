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

/** One person's or agent's feedback on one version of an item. */
const Rating = z.object({
  id: z.string(),
  at: z.string(),
  item: z.string(),
  version: z.string(),
  signal: z.enum(feedbackSignals),
  by: z.string(),
  agent: z.string().optional(),
  reason: z.string().optional(),
  /** For an agent's rating, the project that the agent worked in. */
  project: z.string().optional(),
  /** Marks a verification of an item whose own file cannot record it. It cancels the complaints before it. */
  verifies: z.literal(true).optional(),
});
export type Rating = z.infer<typeof Rating>;

/** The ratings of each item, by the item's id. */
export type Ratings = ReadonlyMap<string, readonly Rating[]>;

/** Each machine appends to a file of its own, so syncing never conflicts. The caller holds the `files` lock. */
export async function addRatings(store: MemoryStore, ratings: readonly Rating[]): Promise<void> {
  if (ratings.length === 0) return;
  const file = store.userPath(`feedback/${machineId(store.home)}.jsonl`);
  const earlier = String(store.read(file) ?? "").replace(/(?<=[^\n])$/, "\n");
  await store.write(file, earlier + ratings.map((rating) => `${JSON.stringify(rating)}\n`).join(""));
}

const cache = new StampedCache<{ ratings: Ratings; sources: string[] }>();

/** Reads every user's ratings, since a team shares its feedback on shared notes. */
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
  const ratingsById = new Map(files.flatMap(readRatingsFile).map((rating) => [rating.id, rating]));
  return { ratings: groupBy(ratingsById.values(), ({ item }) => item), sources: [users, ...folders, ...files] };
}

/** Skips a file or a line that cannot be read, so that it never fails a search. */
function readRatingsFile(file: string): Rating[] {
  const orEmpty = <T>(read: () => T[]) => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return orEmpty(() => readFileSync(file, "utf8").split("\n"))
    .filter(Boolean)
    .flatMap((line) => orEmpty(() => [Rating.parse(JSON.parse(line.trim()), { jitless: true })]));
}
