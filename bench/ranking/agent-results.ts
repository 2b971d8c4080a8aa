// Measures what an agent actually receives, after a phase's budget and the relevance threshold, and what that costs.
import { mean } from "es-toolkit";
import { type PhaseId, phaseIds, resolvePhase } from "../../src/config/phases.ts";
import { recall } from "../../src/hooks/recall.ts";
import { groupBy } from "../../src/platform/collections.ts";
import type { Monitor } from "../../src/platform/progress.ts";
import type { SearchRequest } from "../../src/search/pipeline.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import { type Measurement, percentile, prefixFigures } from "../support/measurement.ts";
import { countRelevant } from "./metrics.ts";
import { type RankingTask, runTasks, searchForTask, toRanking } from "./tasks.ts";

/** This phase is used for a task that names none. */
const defaultPhase: PhaseId = "P1";
const phaseIdOf = (task: RankingTask) => task.phase ?? defaultPhase;

interface PhaseSearch {
  readonly task: RankingTask;
  readonly isHit: boolean;
  readonly precision: number;
  readonly chars: number;
  readonly tokens: number;
}

async function searchInPhase(
  readContext: ReadContext,
  task: RankingTask,
  options: Partial<SearchRequest> = {},
): Promise<PhaseSearch> {
  const { results, budget, memory_prompt_overhead } = await searchForTask(readContext, task, {
    phase: phaseIdOf(task),
    ...options,
  });
  const ranking = toRanking(task, results);
  return {
    task,
    isHit: countRelevant(ranking, task.grades, ranking.length) > 0,
    precision: countRelevant(ranking, task.grades, 3) / 3,
    chars: budget?.used_chars ?? Number.NaN,
    tokens: memory_prompt_overhead?.token_count ?? Number.NaN,
  };
}

function qualityFigures(searches: readonly PhaseSearch[]): Record<string, number> {
  return {
    tasks: searches.length,
    hit_rate: mean(searches.map(({ isHit }) => Number(isHit))),
    p3: mean(searches.map(({ precision }) => precision)),
  };
}

function costFigures(searches: readonly PhaseSearch[], unit: "chars" | "tokens"): Record<string, number> {
  const amounts = searches.map((search) => search[unit]);
  const shares = Object.entries({ p50: 0.5, p95: 0.95, max: 1 });
  return Object.fromEntries(shares.map(([name, share]) => [`${unit}_${name}`, percentile(amounts, share)]));
}

/**
 * Searches for each task in its phase. Reports the results by phase, against an `empty` memory, and for the tasks'
 * alternative wordings.
 */
export async function measurePhases(
  name: string,
  { memory: readContext, empty }: { memory: ReadContext; empty: ReadContext },
  allTasks: readonly RankingTask[],
  monitor: Monitor,
): Promise<Measurement> {
  const tasks = allTasks.filter(({ grades }) => grades.size > 0);
  const run = (label: string, subset: readonly RankingTask[], runOne: (task: RankingTask) => Promise<PhaseSearch>) =>
    runTasks(`${name}, ${label}`, subset, runOne, monitor);
  const on = await run("by phase", tasks, (task) => searchInPhase(readContext, task));
  const off = await run("memory off", tasks, (task) => searchInPhase(empty, task));
  const byPhase = groupBy(on, ({ task }) => phaseIdOf(task));
  const figures: Record<string, number> = {};
  const addRow = (
    section: string,
    row: string,
    searches: readonly PhaseSearch[] = [],
    units: ("chars" | "tokens")[] = ["tokens"],
  ) => {
    if (searches.length === 0) return;
    const cells = Object.assign(qualityFigures(searches), ...units.map((unit) => costFigures(searches, unit)));
    Object.assign(figures, prefixFigures(`${name}_${section}.${row}`, cells));
  };

  for (const phase of phaseIds) addRow("phases", phase, byPhase.get(phase), ["chars", "tokens"]);
  addRow("phases", "all", on, ["chars", "tokens"]);
  addRow("memory", "on", on);
  addRow("memory", "off", off);

  const reworded = tasks.filter(({ alt }) => alt.length > 0);
  const alternatives = reworded.flatMap((task) => task.alt.map((query) => ({ ...task, query })));
  const original = on.filter(({ task }) => reworded.includes(task));
  const separately = await run("other wordings", alternatives, (task) => searchInPhase(readContext, task));
  const together = await run("all wordings", reworded, (task) =>
    searchInPhase(readContext, task, { alt_queries: task.alt }),
  );
  addRow("wordings", "query", original);
  addRow("wordings", "alt", separately);
  addRow("wordings", "together", together);
  return { figures };
}

/**
 * Returns the share of tasks that have a hit without a phase, among as many results as the phase allows, but none with
 * the phase.
 */
export async function measureHitsLost(
  readContext: ReadContext,
  tasks: readonly RankingTask[],
  monitor: Monitor,
): Promise<number> {
  async function isLost(task: RankingTask): Promise<number> {
    if ((await searchInPhase(readContext, task)).isHit) return 0;
    const { items } = resolvePhase(phaseIdOf(task), readContext.settings.config.phases);
    const { results } = await searchForTask(readContext, task, { limit: items });
    return Math.min(1, countRelevant(toRanking(task, results), task.grades, items));
  }
  return mean(await runTasks("hits lost to the relevance threshold", tasks, isLost, monitor));
}

/** Returns the share of unanswerable queries that get no result and an explanation. */
export async function measureExplainedEmpty(
  readContext: ReadContext,
  tasks: readonly RankingTask[],
  monitor: Monitor,
): Promise<number> {
  async function isExplainedEmpty(task: RankingTask): Promise<number> {
    const { results, why_empty } = await searchForTask(
      readContext,
      { ...task, tag: undefined },
      { phase: phaseIdOf(task) },
    );
    return Number(results.length === 0 && why_empty !== undefined);
  }
  return mean(await runTasks("queries from another field", tasks, isExplainedEmpty, monitor));
}

type Prompts = Record<"answerable" | "everyday" | "unrelated", readonly RankingTask[]>;

/** Measures how often the prompt hook recalls anything, and how often its recall includes an expected item. */
export async function measureAutomaticRecall(
  readContext: ReadContext,
  prompts: Prompts,
  monitor: Monitor,
): Promise<Record<string, number>> {
  const recallFor = (kind: keyof Prompts) =>
    runTasks(
      `recall on ${kind} prompts`,
      prompts[kind],
      async ({ query, grades }) => {
        const items = await recall(readContext, { moment: "prompt", text: query });
        return {
          hasRecall: items.length > 0,
          isRight: items.some(({ id, path }) => grades.has(id) || grades.has(path)),
        };
      },
      monitor,
    );
  const silentShare = async (kind: keyof Prompts) =>
    mean((await recallFor(kind)).map(({ hasRecall }) => Number(!hasRecall)));
  const answers = (await recallFor("answerable")).filter(({ hasRecall }) => hasRecall);
  return {
    answered: answers.length / prompts.answerable.length,
    right: mean(answers.map(({ isRight }) => Number(isRight))),
    silent_everyday: await silentShare("everyday"),
    silent_unrelated: await silentShare("unrelated"),
  };
}
