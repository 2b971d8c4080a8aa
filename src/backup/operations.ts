import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { text } from "../operations/schemas.ts";
import { RestoreInput, RestoreResult } from "./schemas.ts";

export const backup = defineOperation({
  name: "backup",
  summary: "Save the repository, with its history and imported chats, in one archive",
  command: "backup [file]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    file: text(4000).optional().describe("the archive, or a folder for it (default: under AMS_HOME)"),
  }),
  output: z.object({ path: z.string(), files: z.int(), bytes: z.int() }),
  run: async ({ file }, context) => (await import("./backup.ts")).backUpRepository(context, file),
});

export const backupRestore = defineOperation({
  name: "backup_restore",
  summary: "Restore a backup, after backing up the files that it replaces",
  command: "backup restore <file>",
  surfaces: ["cli"],
  effect: "write",
  input: RestoreInput,
  output: RestoreResult,
  run: async (input, context) => (await import("./restore.ts")).restoreRepository(context, input),
});
