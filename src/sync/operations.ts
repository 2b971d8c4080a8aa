import { defineOperation } from "../operations/operation.ts";
import { SyncInput, SyncOutput } from "./schemas.ts";

export const sync = defineOperation({
  name: "sync",
  summary: "Commit the memory, and exchange changes with its remote",
  command: "sync",
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  adminFields: ["keep", "rewritten"],
  waitsForRemote: true,
  spansUsers: true,
  input: SyncInput,
  output: SyncOutput,
  run: async (input, context) => (await import("./command.ts")).runSyncCommand(context, input),
});
