import * as z from "zod";
import { Bucket, keptDays, readActivity } from "../ledger/activity.ts";
import { defineOperation } from "./operation.ts";
import { relayOperations } from "./relay.ts";
import { count } from "./schemas.ts";
import { tokenCreate, tokenList, tokenRevoke } from "./tokens.ts";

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
