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
/** A caller names itself, so past this many names for a user in a day, the rest are one. */
const maxClients = 20;
const maxBucketsPerDay = 2000;
const overflowName = "other";

const fileOf = (home: string) => join(home, "state", "activity.json");

export function readActivity(home: string, days = activityRetentionDays): ActivityBucket[] {
  const first = addDays(today(), 1 - days);
  return (readJsonFile(fileOf(home), z.array(ActivityBucket)) ?? []).filter(({ day }) => day >= first);
}

/** Counts in memory. The daemon is the file's only writer. */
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
      this.#buckets = []; // no reason not to serve
    }
    this.#today = this.#buckets.filter(({ day }) => day === this.#day);
  }

  count(user: string, client: string, kind: "reads" | "writes"): void {
    if (this.#day !== today()) {
      [this.#day, this.#today] = [today(), []];
      this.#buckets = this.#buckets.filter(({ day }) => day > addDays(this.#day, -activityRetentionDays));
    }
    this.#bucketOf(user, client)[kind]++;
    this.#isSaved = false;
  }

  /** A failure costs only the counts. */
  save(): Promise<void> {
    if (this.#isSaved) return this.#saving;
    this.#isSaved = true;
    this.#saving = this.#saving
      .then(() => replaceFile(fileOf(this.home), JSON.stringify(this.#buckets), { isOnlyWriter: true }))
      .catch(() => {});
    return this.#saving;
  }

  #bucketOf(user: string, client: string): ActivityBucket {
    const ofUser = this.#today.filter((bucket) => bucket.user === user);
    const known = ofUser.find((bucket) => bucket.client === client);
    if (known) return known;
    if (this.#today.length >= maxBucketsPerDay && user !== overflowName)
      return this.#bucketOf(overflowName, overflowName);
    if (ofUser.length >= maxClients && client !== overflowName) return this.#bucketOf(user, overflowName);
    const bucket = { day: this.#day, user, client, reads: 0, writes: 0 };
    this.#today.push(bucket);
    this.#buckets.push(bucket);
    return bucket;
  }
}
