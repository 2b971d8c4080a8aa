import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as z from "zod";
import { refreshAllTiers } from "../indexing/refresh.ts";
import { resolveOutputFile } from "../operations/destination.ts";
import { defineOperation } from "../operations/operation.ts";
import { flag, text, yes } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath } from "../platform/fs/paths.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { describeActor } from "../store/proposals/candidate.ts";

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
  async run({ file }, context) {
    const [{ openStore }, { createBackup, defaultBackupPath }] = await Promise.all([
      import("../transactions/write-context.ts"),
      import("./backup.ts"),
    ]);
    const store = await openStore(context, context.scope);
    const usual = defaultBackupPath(store);
    const path = file === undefined ? usual : resolveOutputFile(file, basename(usual));
    if (existsSync(path))
      throw new AmsError("INVALID_INPUT", `${path} is already there.`, "Name a new file, or a folder.");
    return store.withLock("files", () => createBackup(store, path));
  },
});

const paths = z.array(z.string());

export const backupRestore = defineOperation({
  name: "backup_restore",
  summary: "Bring back the files of an archive, saving what they replace",
  command: "backup restore <file>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    file: text(4000).describe("an archive that `ams backup` made"),
    yes,
    exact: flag("also remove the files that were created since"),
  }),
  output: z.object({
    backup: z.object({ format: z.int(), repository: z.string(), created: z.string(), remote: z.string().optional() }),
    applied: z.boolean(),
    added: paths,
    replaced: paths,
    removed: paths,
    kept: z.int(),
    unchanged: z.int(),
    saved: z.string().optional(),
  }),
  async run({ file, yes = false, exact = false }, context) {
    const [{ queueCommit, actorOf }, { restoreBackup }, { requirePerson }] = await Promise.all([
      import("../transactions/write-context.ts"),
      import("./restore.ts"),
      import("../transactions/actor.ts"),
    ]);
    const { scope, settings } = context;
    // A missing folder or a broken repo.json is what a back-up is for.
    const store = new MemoryStore(
      scope.policy.refusal?.code === "READ_ONLY" ? scope : { ...scope, policy: {} },
      settings.home,
    );
    const actor = actorOf(context, scope);
    if (yes) {
      store.requireWritable();
      requirePerson({ store, actor }, "ams backup restore");
    }
    const restore = () => restoreBackup(store, absolutePath(file), { apply: yes, exact });
    const result = await store.withLock("git", () => store.withLock("files", restore));
    if (yes) await refreshAllTiers(context);
    queueCommit(context, store, `Restore the back-up of ${result.backup.created} (${describeActor(actor)})`);
    return result;
  },
});
