import { type PhaseId, phaseIds, phaseOf } from "../../src/config/phases.ts";
import { groupBy, mean } from "../../src/platform/collections.ts";
import type { Monitor } from "../../src/platform/progress.ts";
import type { SearchRequest } from "../../src/search/search.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import { type Findings, prefixed } from "../findings.ts";
import { ask, rankingOf, runTasks } from "./asking.ts";
import { percentile, relevantIn } from "./metrics.ts";
import type { Task } from "./tasks.ts";

// What an agent is given, and what it pays.

/** For a task that names no phase. */
const defaultPhase: PhaseId = "P1";
const phaseIdOf = (task: Task) => task.phase ?? defaultPhase;

interface Injection {
  readonly task: Task;
  readonly isHit: boolean;
  readonly precision: number;
  readonly chars: number;
  readonly tokens: number;
}

async function inject(readContext: ReadContext, task: Task, options: Partial<SearchRequest> = {}): Promise<Injection> {
  const { results, budget, memory_prompt_overhead } = await ask(readContext, task, {
    phase: phaseIdOf(task),
    ...options,
  });
  const ranking = rankingOf(task, results);
  return {
    task,
    isHit: relevantIn(ranking, task.grades, ranking.length) > 0,
    precision: relevantIn(ranking, task.grades, 3) / 3,
    chars: budget?.used_chars ?? Number.NaN,
    tokens: memory_prompt_overhead?.token_count ?? Number.NaN,
  };
}

function quality(injections: readonly Injection[]): Record<string, number> {
  return {
    tasks: injections.length,
    hit_rate: mean(injections.map(({ isHit }) => Number(isHit))),
    p3: mean(injections.map(({ precision }) => precision)),
  };
}

function cost(injections: readonly Injection[], unit: "chars" | "tokens"): Record<string, number> {
  const amounts = injections.map((injection) => injection[unit]);
  const shares = Object.entries({ p50: 0.5, p95: 0.95, max: 1 });
  return Object.fromEntries(shares.map(([name, share]) => [`${unit}_${name}`, percentile(amounts, share)]));
}

/** Each task under its phase: by phase, against an `empty` memory, and in its other wordings. */
export async function measurePhases(
  name: string,
  { memory: readContext, empty }: { memory: ReadContext; empty: ReadContext },
  allTasks: readonly Task[],
  monitor: Monitor,
): Promise<Findings> {
  const tasks = allTasks.filter(({ grades }) => grades.size > 0);
  const run = (label: string, some: readonly Task[], each: (task: Task) => Promise<Injection>) =>
    runTasks(`${name}, ${label}`, some, each, monitor);
  const on = await run("by phase", tasks, (task) => inject(readContext, task));
  const off = await run("memory off", tasks, (task) => inject(empty, task));
  const byPhase = groupBy(on, ({ task }) => phaseIdOf(task));
  const figures: Record<string, number> = {};
  const addRow = (
    section: string,
    row: string,
    injections: readonly Injection[] = [],
    units: ("chars" | "tokens")[] = ["tokens"],
  ) => {
    if (injections.length === 0) return;
    const cells = Object.assign(quality(injections), ...units.map((unit) => cost(injections, unit)));
    Object.assign(figures, prefixed(`${name}_${section}.${row}`, cells));
  };

  for (const phase of phaseIds) addRow("phases", phase, byPhase.get(phase), ["chars", "tokens"]);
  addRow("phases", "all", on, ["chars", "tokens"]);
  addRow("memory", "on", on);
  addRow("memory", "off", off);

  const reworded = tasks.filter(({ alt }) => alt.length > 0);
  const inOtherWords = reworded.flatMap((task) => task.alt.map((query) => ({ ...task, query })));
  addRow(
    "wordings",
    "query",
    on.filter(({ task }) => reworded.includes(task)),
  );
  addRow("wordings", "alt", await run("other wordings", inOtherWords, (task) => inject(readContext, task)));
  addRow(
    "wordings",
    "together",
    await run("all wordings", reworded, (task) => inject(readContext, task, { alt_queries: task.alt })),
  );
  return { figures };
}

/** The share of tasks that had a hit among the phase's count of plain results, and have none with the phase. */
export async function measureHitsLost(
  readContext: ReadContext,
  tasks: readonly Task[],
  monitor: Monitor,
): Promise<number> {
  async function isLost(task: Task): Promise<number> {
    if ((await inject(readContext, task)).isHit) return 0;
    const { items } = phaseOf(phaseIdOf(task), readContext.settings.config.phases);
    const { results } = await ask(readContext, task, { limit: items });
    return Math.min(1, relevantIn(rankingOf(task, results), task.grades, items));
  }
  return mean(await runTasks("hits lost to the floor", tasks, isLost, monitor));
}

/** The share of queries, which the memory cannot answer, that get no result and a reason. */
export async function measureRefusals(
  readContext: ReadContext,
  tasks: readonly Task[],
  monitor: Monitor,
): Promise<number> {
  async function isRefused(task: Task): Promise<number> {
    const { results, why_empty } = await ask(readContext, { ...task, tag: undefined }, { phase: phaseIdOf(task) });
    return Number(results.length === 0 && why_empty !== undefined);
  }
  return mean(await runTasks("queries from another field", tasks, isRefused, monitor));
}
