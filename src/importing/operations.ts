import { existsSync } from "node:fs";
import { relative, sep } from "node:path";
import * as z from "zod";
import { storeOf } from "../operations/context.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { count, dry_run, FileProblems, flag, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath, realPath } from "../platform/fs/paths.ts";
import { parseInstant } from "../search/filters.ts";
import { Candidate } from "../store/proposals/candidate.ts";
import type { Plan, Site } from "./documents/plan.ts";

const agents = ["claude", "codex", "cursor", "opencode", "gemini", "kimi", "dsh"] as const;
const Agent = z.enum([...agents, "all"], `must be one of ${agents.join(", ")}`);
const Choice = z.strictObject({
  agent: z
    .union([z.array(Agent), Agent.transform((name) => [name])])
    .optional()
    .describe(`only the chats of ${agents.join(", ")}; may be repeated`),
  all_projects: flag("every project's chats, not only this one's"),
});
const Holdings = { conversations: z.int(), turns: z.int(), unknown_records: z.record(z.string(), z.int()) };

/** Outside any project, nothing is filtered by project. */
function chosenBy({ agent, all_projects }: z.output<typeof Choice>, { scope, settings: { checkout } }: Context) {
  return {
    agents: agent?.includes("all") ? undefined : agent,
    projects: checkout && scope.project && !all_projects ? [checkout] : ("all" as const),
  };
}

export const historyImport = defineOperation({
  name: "history_import",
  summary: "Make your agents' chats searchable, and propose the rules that you stated in them",
  command: "history import",
  surfaces: ["cli"],
  effect: "write",
  input: Choice.extend({
    since: text(100).optional().describe("only chats that went on after this date, time or age (30d)"),
    dry_run: flag("only count what would be imported"),
    workers: count(256).optional().describe("the most worker threads to use (default: one a core, up to 8)"),
  }),
  output: z.object({
    ...Holdings,
    imported: z.int(),
    updated: z.int(),
    unchanged: z.int(),
    new_turns: z.int(),
    candidates: z.int(),
    redactions: z.int(),
    other_sources: z.int(),
    skipped: FileProblems,
    dry_run: z.boolean(),
    elapsed_ms: z.int(),
  }),
  async run(input, context) {
    const since = input.since && parseInstant("since", input.since);
    const { importChats } = await import("./chats/import.ts");
    return importChats(context, {
      ...chosenBy(input, context),
      since,
      isDryRun: input.dry_run,
      workers: input.workers,
    });
  },
});

export const historyStatus = defineOperation({
  name: "history_status",
  summary: "Show what has been imported from each agent, what is waiting, and what could not be read",
  command: "history status",
  surfaces: ["cli"],
  effect: "read",
  input: Choice,
  output: z.object({
    ...Holdings,
    agents: z.array(
      z.object({
        agent: z.string(),
        /** Files and databases on this machine, and of those the ones with something unread. */
        sources: z.int(),
        waiting: z.int(),
        conversations: z.int(),
        turns: z.int(),
        folders: z.array(z.string()),
      }),
    ),
    forgotten: z.int(),
    skipped: FileProblems,
  }),
  async run(input, context) {
    const { importStatus } = await import("./chats/status.ts");
    return importStatus(storeOf(context), context.settings, chosenBy(input, context));
  },
});

export const historyReset = defineOperation({
  name: "history_reset",
  summary: "Have the next import read the chats again; nothing is removed",
  command: "history reset",
  surfaces: ["cli"],
  effect: "write",
  input: Choice.extend({
    before: text(100).optional().describe("only sources last changed before this date, time or age"),
  }),
  output: z.object({ reset: z.int() }),
  async run(input, context) {
    const before = input.before && parseInstant("before", input.before);
    const { resetCursors } = await import("./chats/status.ts");
    const store = storeOf(context);
    return {
      reset: await store.withLock("import", async () => resetCursors(store, chosenBy(input, context), before)),
    };
  },
});

const paths = z.array(text(4000)).max(1000).optional();

const Imported = z.object({
  found: z.int(),
  imported: z.array(z.object({ path: z.string(), title: z.string(), date: z.string(), replaced: z.boolean() })),
  removed: z.array(z.string()),
  remaining: z.int(),
  skipped: FileProblems,
});

function reportOf({ found, readings, removed, remaining, skipped }: Plan): z.output<typeof Imported> {
  const imported = readings.map(({ path, title, date, replaces }) => ({ path, title, date, replaced: replaces }));
  return { found, imported, removed, remaining, skipped };
}

/** Opening it writes nothing, not even a new repository. */
function siteOf({ scope, settings, monitor }: Context): Site {
  const { checkout } = settings;
  if (!checkout || !scope.project)
    throw new AmsError("UNKNOWN_PROJECT", "This folder is in no project.", "Run it in one, or run `ams project init`.");
  return { store: storeOf({ scope, settings }), settings, checkout, monitor };
}

/** As typed from the working folder, or else from the project's. */
function inProject(written: string, { settings, checkout }: Site): string {
  const places = [settings.workingFolder, checkout.folder].map((base) => absolutePath(written, base && realPath(base)));
  const place = places.find(existsSync) ?? places[0] ?? "";
  const ways = [place, realPath(place)].map((one) => relative(checkout.folder, one));
  const inside = ways.find((way) => way.split(sep)[0] !== ".." && absolutePath(way, sep) !== way);
  if (inside !== undefined) return inside.replaceAll(sep, "/");
  throw new AmsError(
    "INVALID_INPUT",
    `path: ${written} is outside the project.`,
    `Name something in ${checkout.folder}.`,
  );
}

export const docsImport = defineOperation({
  name: "docs_import",
  summary: "Make the project's Markdown searchable, and propose what it has decided",
  command: "docs import",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    path: paths.describe("only this file or folder; may be repeated"),
    since: text(100).optional().describe("only what changed since a date, or within an age such as 30d"),
    max: count(100_000).default(1000).describe("the most documents to import in this run"),
    dry_run,
  }),
  output: Imported.extend({ dry_run: z.boolean(), candidates: z.int() }),
  async run({ path = [], since, max, dry_run = false }, context) {
    const projectContext = siteOf(context);
    const [{ planImport }, { parseInstant }] = await Promise.all([
      import("./documents/plan.ts"),
      import("../search/filters.ts"),
    ]);
    const paths = path.map((written) => inProject(written, projectContext));
    const plan = await planImport(projectContext, { paths, max, since: since && parseInstant("since", since) });
    const isKnown = (named: string) =>
      existsSync(absolutePath(`./${named}`, projectContext.checkout.folder)) ||
      plan.removed.some((gone) => `${gone}/`.startsWith(`${named}/`));
    const missing = paths.find((named) => !isKnown(named));
    if (missing) throw new AmsError("NOT_FOUND", `The project has no ${missing}.`, "Name a Markdown file or a folder.");
    const report = { ...reportOf(plan), dry_run, candidates: 0 };
    const { canProposeFromBacklog } = await import("./backlog/backlog.ts");
    if (dry_run || !(plan.seen || canProposeFromBacklog(projectContext.store))) return report;

    const [{ withWriteContext }, { applyPlan }] = await Promise.all([
      import("../transactions/write-context.ts"),
      import("./documents/apply.ts"),
    ]);
    return withWriteContext(context, { inProject: true }, async (writeContext) => ({
      result: { ...report, candidates: await applyPlan(writeContext, plan) },
      message: `Import the documents of ${writeContext.readContext.scope.project?.name}`,
    }));
  },
});

export const docsStatus = defineOperation({
  name: "docs_status",
  summary: "Show which of the project's documents are imported",
  command: "docs status",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({
    found: z.int(),
    summaries: z.int(),
    pending: z.array(z.string()),
    gone: z.array(z.string()),
    last_import: z.string().nullable(),
    candidates: z.int(),
    skipped: FileProblems,
  }),
  async run(_input, context) {
    const projectContext = siteOf(context);
    const { statusOf } = await import("./documents/status.ts");
    return statusOf(projectContext);
  },
});

export const docsReset = defineOperation({
  name: "docs_reset",
  summary: "Have the next import read documents again; nothing in memory is deleted",
  command: "docs reset",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ path: paths.describe("only this file or folder; may be repeated") }),
  output: z.object({ reset: z.int() }),
  async run({ path }, context) {
    const projectContext = siteOf(context);
    const { resetDocuments } = await import("./documents/status.ts");
    const starts = path?.map((written) => inProject(written, projectContext)) ?? [""];
    return { reset: await projectContext.store.withLock("files", async () => resetDocuments(projectContext, starts)) };
  },
});

export const bootstrap = defineOperation({
  name: "bootstrap",
  summary: "Seed the project's memory from its README, documents, git log and agents' rules, for review",
  command: "bootstrap",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ dry_run }),
  output: z.object({
    dry_run: z.boolean(),
    batch: z.array(
      Candidate.pick({ title: true, content: true, target_path: true, reason: true }).extend({
        id: z.string().optional(),
      }),
    ),
    added: z.int(),
    documents: Imported,
    agent_files: z.array(z.string()),
    commits: z.int(),
    history: z.string().nullable(),
  }),
  async run({ dry_run = false }, context) {
    const projectContext = siteOf(context);
    const [{ planImport }, { gatherSeeds }, { plantSeeds }, { draftCandidate }, { withWriteContext }] =
      await Promise.all([
        import("./documents/plan.ts"),
        import("./bootstrap/seeds.ts"),
        import("./bootstrap/plant.ts"),
        import("./backlog/draft.ts"),
        import("../transactions/write-context.ts"),
      ]);
    const [plan, seeds] = [await planImport(projectContext, {}), await gatherSeeds(projectContext)];
    const skipped = [...new Map([...plan.skipped, ...seeds.skipped].map((one) => [one.path, one])).values()];
    const report = {
      dry_run,
      documents: { ...reportOf(plan), skipped },
      agent_files: seeds.agentFiles,
      commits: seeds.commits,
    };
    const shown = ({
      id,
      title,
      content,
      target_path,
      reason,
    }: Omit<Candidate, "id" | "created"> & { id?: string }) => ({ id, title, content, target_path, reason });
    if (dry_run) {
      const drafts = seeds.findings.flatMap((finding) => draftCandidate([finding], undefined) ?? []);
      return { ...report, batch: drafts.map(shown), added: 0, history: null };
    }
    return withWriteContext(context, { inProject: true }, async (writeContext) => {
      const { batch, added, history = null } = await plantSeeds(writeContext, seeds, plan);
      return {
        result: { ...report, batch: batch.map(shown), added, history },
        message: `Seed ${writeContext.readContext.scope.project?.name}`,
      };
    });
  },
});
