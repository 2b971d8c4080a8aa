import * as z from "zod";
import { formatAlternatives, launchableClientNames } from "../agents/clients/names.ts";
import { defineOperation } from "../operations/operation.ts";
import { flag } from "../operations/schemas.ts";
import { ClientExit, ListedCheckout } from "./schemas.ts";

const launchFlags = {
  fresh: flag("start a new session of the client, in the same workstream"),
  yolo: flag("give the client its own flag for skipping approvals"),
};
const args = z.array(z.string()).optional().describe("the client's own arguments");

export const run = defineOperation({
  name: "run",
  summary: "Start or resume a coding agent here, and tell it what your other agents did",
  command: "run [client] [args...]",
  suggests: { client: launchableClientNames },
  ownsOutput: true,
  keepsOnly: ["--fresh", "--yolo"],
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    client: z
      .string()
      .optional()
      .describe(`${formatAlternatives(launchableClientNames)} (default: the latest)`),
    args,
    ...launchFlags,
  }),
  output: z.object({ exit: ClientExit }),
  run: async (input, context) => ({ exit: await (await import("./commands.ts")).launchClient(input, context) }),
});

export const continueWork = defineOperation({
  name: "continue",
  summary: "Resume the agent that `ams run` last started, from any folder",
  command: "continue",
  ownsOutput: true,
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject(launchFlags),
  output: run.output,
  run: async (input, context) => ({
    exit: await (await import("./commands.ts")).launchLatest(input, context),
  }),
});

export const show = defineOperation({
  name: "show",
  summary: "Pick a project and a coding agent to run in it",
  command: "show [args...]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    args,
    scan: z.boolean().default(true).describe("list only the checkouts in which `ams run` has been used"),
    ...launchFlags,
  }),
  output: z.object({ projects: z.array(ListedCheckout), clients: z.array(z.string()), exit: ClientExit.optional() }),
  run: async (input, context) => (await import("./project-picker.ts")).showProjects(input, context),
});
