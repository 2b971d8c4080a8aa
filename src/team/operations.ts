import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { count } from "../operations/schemas.ts";
import { Bucket, keptDays, readActivity } from "../usage/activity.ts";
import { relayOperations } from "./relay/operations.ts";
import { tokenCreate, tokenList, tokenRevoke } from "./token-operations.ts";

const activity = defineOperation({
  name: "activity",
  summary: "Count each client's reads and writes through the daemon, by day",
  command: "activity",
  surfaces: ["cli", "rest"],
  effect: "read",
  role: "admin",
  input: z.strictObject({ since_days: count(keptDays).default(7).describe("how many days, today included") }),
  output: z.object({ days: z.array(Bucket) }),
  run: async ({ since_days }, { settings }) => ({ days: readActivity(settings.home, since_days) }),
});

/** What one daemon for several people needs. */
export const teamOperations = { tokenCreate, tokenList, tokenRevoke, activity, ...relayOperations };
