import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { findProject, listProjects } from "../config/projects.ts";
import { describeWitness } from "../ledger/candidate.ts";
import { Ledger } from "../ledger/ledger.ts";
import { replaceFile, toJsonFile } from "../platform/durable.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath, isWithin } from "../platform/paths.ts";
import { conditionsOf, inProject } from "../retrieval/filters.ts";
import { yes } from "./ledger-schemas.ts";
import { catchUpWithEveryFile, withMemory } from "./open-memory.ts";
import { defineOperation } from "./operation.ts";
import { filters, flag, Result, text } from "./schemas.ts";

const isFolder = (written: string) =>
  /[/\\]$/.test(written) || statSync(absolutePath(written), { throwIfNoEntry: false })?.isDirectory();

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
    const [{ openLedger }, { backUp, defaultBackupPath }] = await Promise.all([
      import("./open-ledger.ts"),
      import("../ledger/backup.ts"),
    ]);
    const ledger = await openLedger(context, context.scope);
    const usual = defaultBackupPath(ledger);
    const path =
      file === undefined ? usual : isFolder(file) ? join(absolutePath(file), basename(usual)) : absolutePath(file);
    if (existsSync(path))
      throw new AmsError("INVALID_INPUT", `${path} is already there.`, "Name a new file, or a folder.");
    return ledger.holding("files", () => backUp(ledger, path));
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
    const [{ reportWrite, witnessOf }, { restoreBackup }, { requirePerson }] = await Promise.all([
      import("./open-ledger.ts"),
      import("../ledger/restore-backup.ts"),
      import("../review/desk.ts"),
    ]);
    const { scope, settings } = context;
    // A missing folder or a broken repo.json is what a back-up is for.
    const ledger = new Ledger(
      scope.charter.refusal?.code === "READ_ONLY" ? scope : { ...scope, charter: {} },
      settings.home,
    );
    const witness = witnessOf(context, scope);
    if (yes) {
      ledger.requireWritable();
      requirePerson({ ledger, witness }, "ams backup restore");
    }
    const restore = () => restoreBackup(ledger, absolutePath(file), { apply: yes, exact });
    const result = await ledger.holding("git", () => ledger.holding("files", restore));
    if (yes) await catchUpWithEveryFile(context);
    reportWrite(context, ledger, `Restore the back-up of ${result.backup.created} (${describeWitness(witness)})`);
    return result;
  },
});

const Item = Result.omit({ score: true, snippet: true, lines: true }).extend({
  project: z.string().optional(),
  tags: z.array(z.string()),
  text: z.string(),
});
const { all_projects, include_expired, include_procedure, ...narrowing } = filters;

export const exportMemory = defineOperation({
  name: "export",
  summary: "Write the memory out as one Markdown or JSON document",
  command: "export [file]",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({
    file: text(4000).optional().describe("where to save it (default: print it)"),
    format: z.enum(["markdown", "md", "json"]).optional().describe("by default, what the file's name says"),
    project: text(200).optional().describe("only what this project sees"),
    force: flag("replace the file if it is there"),
    history: flag("include imported chats"),
    ...narrowing,
  }),
  output: z.object({
    repository: z.string(),
    user: z.string(),
    format: z.enum(["markdown", "json"]),
    count: z.int(),
    /** Where it was saved; or else one of the other two. */
    path: z.string().optional(),
    items: z.array(Item).optional(),
    markdown: z.string().optional(),
  }),
  async run(input, context) {
    const { exportItems, toMarkdown } = await import("../retrieval/export.ts");
    const { repository, user } = context.scope;
    const asJson = input.format ? input.format === "json" : (input.file?.toLowerCase().endsWith(".json") ?? true);
    const path =
      input.file &&
      (isFolder(input.file)
        ? join(absolutePath(input.file), `${repository.name}.${asJson ? "json" : "md"}`)
        : absolutePath(input.file));
    if (path && isWithin(repository.root, path))
      throw new AmsError(
        "INVALID_INPUT",
        `${path} is inside the repository, where it would be indexed.`,
        "Save it elsewhere.",
      );
    if (path && existsSync(path) && !input.force)
      throw new AmsError("INVALID_INPUT", `${path} is already there.`, "Name a new file, or add --force.");
    const conditions = [
      ...conditionsOf({ ...input, all_projects: true, include_expired: true, include_procedure: true }, context.scope),
      ...(input.project ? [inProject(findProject(repository.root, input.project))] : []),
      ...(input.history ? [] : [{ sql: "tier != 'history'", parameters: [] }]),
    ];
    const names = new Map(
      listProjects(repository.root).flatMap(({ name, records }) => records.map(({ id }) => [id, name])),
    );
    const items = (await withMemory(context, (memory) => exportItems(memory, conditions))).map((item) =>
      item.project ? { ...item, project: names.get(item.project) ?? item.project } : item,
    );
    const summary = {
      repository: repository.name,
      user,
      format: asJson ? ("json" as const) : ("markdown" as const),
      count: items.length,
    };
    const markdown = asJson ? undefined : toMarkdown(`The memory of ${user} in ${repository.name}`, items);
    if (!path) return { ...summary, ...(asJson ? { items } : { markdown }) };
    await replaceFile(path, markdown ?? toJsonFile({ ...summary, items }));
    return { ...summary, path };
  },
});
