// Runs the ranking measurements on the built-in suite, on BEIR suites, or on the user's own memory.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { maxBy } from "es-toolkit";
import { readMeta } from "../../src/indexing/db/index-file.ts";
import type { Context } from "../../src/operations/operation.ts";
import { groupBy } from "../../src/platform/collections.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { MemoryStore } from "../../src/store/memory-store.ts";
import { requireRepository } from "../../src/store/repository.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import { type Measurement, mergeMeasurements, prefixFigures } from "../support/measurement.ts";
import { Workspace, withFullIndex } from "../support/workspace.ts";
import { measureAutomaticRecall, measureExplainedEmpty, measurePhases } from "./agent-results.ts";
import type { BeirSuite } from "./beir.ts";
import { measurePrefilter, measureRanking } from "./search-modes.ts";
import { type RankingTask, readRankingTasks, sampleEvenly } from "./tasks.ts";

export interface RankingOptions {
  /** Also measure hybrid search with the reranker. */
  readonly rerank?: boolean;
  /** How many generated chats to hide a suite's chats among. */
  readonly among?: number;
}

const builtInTasks = (file: string) => readRankingTasks(packagePath("bench", "suite", `${file}.jsonl`));
/** For each model, the query file for each section of the report. */
const builtInRuns = {
  english: { english: "english", chinese_by_keyword: "chinese" },
  multilingual: { chinese: "chinese", cross_language: "cross-language", english_multilingual: "english" },
};
const maxUnrelatedQueries = 150;

/** Measures the built-in suite with each built-in model, or with the user's model if one is set. */
export async function measureBuiltInSuite(context: Context, options: RankingOptions): Promise<Measurement> {
  const { monitor, settings } = context;
  const fill = ({ notes }: Workspace) => cpSync(packagePath("bench", "suite", "memory"), notes, { recursive: true });
  const parts: Measurement[] = [
    { figures: {}, notes: ["The built-in suite is a fictional project's memory, with model-labelled queries."] },
  ];
  for (const [model, sections] of Object.entries(builtInRuns)) {
    await withScratchMemory(context, settings.model === "auto" ? model : settings.model, fill, async (readContext) => {
      for (const [name, file] of Object.entries(sections))
        parts.push(await measureRanking(name, readContext, builtInTasks(file), options, monitor));
      if (model === "english")
        parts.push(await measureAgainstEmptyMemory("english", readContext, builtInTasks("english"), context));
      const explained = await measureExplainedEmpty(readContext, builtInTasks("no-answer"), monitor);
      parts.push({ figures: { [`explained_empty.${model}`]: explained } });
      const prompts = {
        answerable: ["english", "chinese"].flatMap(builtInTasks),
        everyday: builtInTasks("everyday"),
        unrelated: builtInTasks("no-answer"),
      };
      const recall = await measureAutomaticRecall(readContext, prompts, monitor);
      parts.push({ figures: prefixFigures(`unasked.${model}`, recall) });
    });
  }
  return mergeMeasurements(parts);
}

/**
 * Ranks each suite in its own memory, and checks that the other suites' queries find nothing there. Then checks the
 * vector prefilter on the largest group of suites that share a model.
 */
export async function measureSuites(
  suites: readonly BeirSuite[],
  context: Context,
  options: RankingOptions,
): Promise<Measurement> {
  const { monitor, settings } = context;
  const parts: Measurement[] = [];
  const models = new Map<BeirSuite, string>();
  for (const suite of suites) {
    const fill = (workspace: Workspace) => workspace.write(suite.notes);
    await withScratchMemory(context, settings.model, fill, async (readContext) => {
      models.set(suite, readMeta(readContext.db, "model") ?? settings.model);
      parts.push(await measureRanking(suite.name, readContext, suite.tasks, options, monitor));
      for (const other of suites.filter((candidate) => candidate !== suite)) {
        const unrelated = sampleEvenly(other.tasks, maxUnrelatedQueries);
        const explained = await measureExplainedEmpty(readContext, unrelated, monitor);
        parts.push({ figures: { [`explained_empty.${suite.name}.${other.name}`]: explained } });
      }
    });
  }
  const byModel = groupBy(suites, (suite) => models.get(suite));
  const [model = settings.model, pooled = []] = maxBy([...byModel], ([, group]) => group.length) ?? [];
  const fill = (workspace: Workspace) => workspace.write(pooled.flatMap(({ notes }) => [...notes]));
  const tasks = pooled.flatMap((suite) => suite.tasks);
  parts.push(
    await withScratchMemory(context, model, fill, (readContext) => measurePrefilter(readContext, tasks, monitor)),
  );
  const notes =
    suites.length > 1 ? ["In explained_empty, a row is a memory and a column is where its queries came from."] : [];
  return mergeMeasurements([...parts, { figures: {}, notes }]);
}

export async function measureOwnMemory(
  tasks: readonly RankingTask[],
  context: Context,
  options: RankingOptions,
): Promise<Measurement> {
  const { monitor } = context;
  await requireRepository(new MemoryStore(context.scope, context.settings.home), monitor);
  return withFullIndex(context, monitor, async (readContext) => {
    const unanswerable = tasks.filter(({ grades }) => grades.size === 0);
    const parts: Measurement[] = [];
    if (unanswerable.length < tasks.length) {
      parts.push(await measureRanking("tasks", readContext, tasks, options, monitor));
      parts.push(await measureAgainstEmptyMemory("tasks", readContext, tasks, context));
    }
    if (unanswerable.length > 0)
      parts.push({
        figures: { "tasks.explained_empty": await measureExplainedEmpty(readContext, unanswerable, monitor) },
      });
    return mergeMeasurements(parts);
  });
}

function measureAgainstEmptyMemory(
  name: string,
  readContext: ReadContext,
  tasks: readonly RankingTask[],
  context: Context,
): Promise<Measurement> {
  return withScratchMemory(
    context,
    "off",
    () => {},
    (empty) => measurePhases(name, { memory: readContext, empty }, tasks, context.monitor),
  );
}

export function withScratchMemory<T>(
  context: Context,
  model: string,
  fill: (workspace: Workspace) => void | Promise<void>,
  read: (readContext: ReadContext) => Promise<T>,
): Promise<T> {
  return Workspace.use(context.settings, async (workspace) => {
    await fill(workspace);
    // The vector cache outlives the run, so a second run embeds nothing. It is separate from the user's own cache.
    const home = join(context.settings.home, "cache", "bench");
    const settings = { ...workspace.settings, home, model, language: undefined };
    return withFullIndex({ scope: workspace.scope, settings }, context.monitor, read);
  });
}
