import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { flag, text } from "../operations/schemas.ts";
import { ActiveUser, describeActiveUser, setActiveUser } from "./active-user.ts";

export const userUse = defineOperation({
  name: "user_use",
  summary: "Choose the memory user of this machine",
  command: "user use <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name: text(200).describe("the user's name"),
    claim: flag(
      "take over the repository's folder of that name, even if it was written under another git e-mail address",
    ),
  }),
  output: ActiveUser,
  async run({ name, claim }, context) {
    if (claim) await (await import("./user-folders.ts")).claimUser(context, name);
    return { user: await setActiveUser(context.settings, name), source: "configuration" as const };
  },
});

export const userRename = defineOperation({
  name: "user_rename",
  summary: "Rename your folder in this repository, before it is first synced",
  command: "user rename <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: text(200).describe("your new name there") }),
  output: ActiveUser,
  async run({ name }, context) {
    await (await import("./user-folders.ts")).renameUser(context, name);
    return { user: name, source: "repository" as const };
  },
});

export const userCurrent = defineOperation({
  name: "user_current",
  summary: "Show the memory user",
  command: "user current",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: ActiveUser,
  run: async (_input, context) => describeActiveUser(context),
});
