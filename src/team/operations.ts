import * as z from "zod";
import { AccessToken, createToken, isTokenValid, listTokens, revokeToken, roles } from "../config/access-tokens.ts";
import { defineOperation } from "../operations/operation.ts";
import { count, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { futureDate } from "../review/schemas.ts";
import { parseBound } from "../text/dates/calendar.ts";
import { ActivityBucket, activityRetentionDays, readActivity } from "../usage/activity.ts";
import { relayOperations } from "./server/operations.ts";

// The token commands run only on the server's own machine, so that a stolen token cannot create more tokens.

const tokenCreate = defineOperation({
  name: "token_create",
  summary: "Make a token for the user that --user names; it is shown only this once",
  command: "token create",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    role: z
      .enum(roles, `must be one of ${roles.join(", ")}`)
      .default("member")
      .describe("what the token may do"),
    label: text(100).optional().describe("what it is for, such as a machine's name"),
    expires: futureDate.optional().describe("its last day, or a span such as 90d"),
  }),
  output: AccessToken.extend({ token: z.string() }),
  async run({ role, label, expires }, { settings, caller: { user } }) {
    if (user === undefined) throw new AmsError("INVALID_INPUT", "A token is for one user.", "Add --user NAME.");
    return createToken(settings.home, { user, role, label, expires: expires && parseBound(expires, "end") });
  },
});

const tokenList = defineOperation({
  name: "token_list",
  summary: "List the tokens, without their secrets",
  command: "token list",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({ tokens: z.array(AccessToken.extend({ valid: z.boolean() })) }),
  run: async (_input, { settings, caller }) => ({
    tokens: listTokens(settings.home)
      .filter(({ user }) => user === (caller.user ?? user))
      .map((token) => ({ ...token, valid: isTokenValid(token) })),
  }),
});

const tokenRevoke = defineOperation({
  name: "token_revoke",
  summary: "Revoke a token immediately",
  command: "token revoke <id>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ id: text(200).describe("its id, or the token itself") }),
  output: AccessToken,
  run: ({ id }, { settings }) => revokeToken(settings.home, id),
});

const activity = defineOperation({
  name: "activity",
  summary: "Count each client's reads and writes through the daemon, by day",
  command: "activity",
  surfaces: ["cli", "rest"],
  effect: "read",
  role: "admin",
  readsActivity: true,
  input: z.strictObject({
    since_days: count(activityRetentionDays).default(7).describe("how many days, today included"),
  }),
  output: z.object({ days: z.array(ActivityBucket) }),
  run: async ({ since_days }, { settings }) => ({ days: readActivity(settings.home, since_days) }),
});

/** The operations that a daemon needs in order to serve a team. */
export const teamOperations = { tokenCreate, tokenList, tokenRevoke, activity, ...relayOperations };
