import { join } from "node:path";
import * as z from "zod";
import { readJsonFile } from "../config/files/json-file.ts";
import { replaceFile } from "../platform/fs/durable.ts";
import { addDays, today } from "../text/dates/calendar.ts";

/** One client's calls for one user on one day. */
export const ActivityBucket = z.object({
  day: z.string(),
  user: z.string(),
  client: z.string(),
  reads: z.int(),
  writes: z.int(),
});
export type ActivityBucket = z.infer<typeof ActivityBucket>;

export const activityRetentionDays = 90;
/** A client chooses its own name, so past this many names for a user in one day, the rest are counted together. */
const maxClients = 20;
const maxBucketsPerDay = 2000;
const overflowName = "other";

const fileOf = (home: string) => join(home, "state", "activity.json");

export function readActivity(home: string, days = activityRetentionDays): ActivityBucket[] {
  const first = addDays(today(), 1 - days);
  return (readJsonFile(fileOf(home), z.array(ActivityBucket)) ?? []).filter(({ day }) => day >= first);
}

/** Counts the daemon's calls in memory, and saves them on request. The daemon is the file's only writer. */
export class ActivityCounter {
  #buckets: ActivityBucket[];
  #today: ActivityBucket[];
  #day = today();
  #saving = Promise.resolve();
  #isSaved = true;

  constructor(private readonly home: string) {
    try {
      this.#buckets = readActivity(home);
    } catch {
      this.#buckets = []; // A damaged file must not stop the daemon.
    }
    this.#today = this.#buckets.filter(({ day }) => day === this.#day);
  }

  count(user: string, client: string, kind: "reads" | "writes"): void {
    if (this.#day !== today()) {
      this.#day = today();
      this.#today = [];
      this.#buckets = this.#buckets.filter(({ day }) => day > addDays(this.#day, -activityRetentionDays));
    }
    this.#bucketOf(user, client)[kind]++;
    this.#isSaved = false;
  }

  /** A failure is ignored, since it loses only the counts. */
  save(): Promise<void> {
    if (this.#isSaved) return this.#saving;
    this.#isSaved = true;
    this.#saving = this.#saving
      .then(() => replaceFile(fileOf(this.home), JSON.stringify(this.#buckets), { isOnlyWriter: true }))
      .catch(() => {});
    return this.#saving;
  }

  #bucketOf(user: string, client: string): ActivityBucket {
    const userBuckets = this.#today.filter((bucket) => bucket.user === user);
    const existing = userBuckets.find((bucket) => bucket.client === client);
    if (existing) return existing;
    if (this.#today.length >= maxBucketsPerDay && user !== overflowName)
      return this.#bucketOf(overflowName, overflowName);
    if (userBuckets.length >= maxClients && client !== overflowName) return this.#bucketOf(user, overflowName);
    const bucket = { day: this.#day, user, client, reads: 0, writes: 0 };
    this.#today.push(bucket);
    this.#buckets.push(bucket);
    return bucket;
  }
}
