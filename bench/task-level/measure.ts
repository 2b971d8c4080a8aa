// The task-level benchmark runs a real agent on each task in up to three arms: with memory (`on`), without it (`off`),
// and with the top items removed (`ablated`).
import type { AgentRun } from "../../src/bench/operations.ts";
import type { Context } from "../../src/operations/operation.ts";
import { AmsError } from "../../src/platform/errors.ts";
import { plural } from "../../src/platform/strings.ts";
import { withReadContext } from "../../src/transactions/read-context.ts";
import { type Measurement, mergeMeasurements } from "../support/measurement.ts";
import { compareArms, summariseRuns } from "./figures.ts";
import type { TaskLevelOptions } from "./options.ts";
import { loadTaskMemory, type TaskWithMemory } from "./prompt.ts";
import type { TaskLevelContext } from "./run-directory.ts";
import { passesBeforeAgent, type RunResult, type RunSpec, runAgentTask } from "./run-task.ts";

const stopSignals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** The exit statuses of a shell that cannot run or find a program. */
const notStartedStatuses = new Set<number | null>([126, 127]);

export async function measureTaskLevel(
  options: TaskLevelOptions,
  context: Context,
): Promise<Measurement & { runs: AgentRun[] }> {
  const { monitor, settings } = context;
  for (const warning of options.warnings) monitor.say?.(warning);
  // Every task's memory is read up front, so that an edit during a long benchmark cannot change an arm.
  const tasksWithMemory = await withReadContext(context, async (readContext) => {
    const tasks: TaskWithMemory[] = [];
    for (const task of options.tasks) tasks.push(await loadTaskMemory(readContext, task, options, monitor));
    return tasks;
  });
  monitor.signal?.throwIfAborted();

  const notes = [...options.warnings, ...tasksWithMemory.flatMap((taskWithMemory) => taskWithMemory.notes)];
  const finished: RunResult[] = [];
  const total = tasksWithMemory.length * options.arms.length * options.repeat;
  await withGracefulStop(finished, async (signal) => {
    const shared: TaskLevelContext = { options, settings, signal };
    for (const [position, taskWithMemory] of tasksWithMemory.entries()) {
      const { task } = taskWithMemory;
      let passesInitially: boolean | undefined;
      for (const spec of scheduleRuns(taskWithMemory, position, options)) {
        const run = await runAgentTask(spec, shared);
        if (!finished.some(({ attempts }) => attempts > 0)) requireAgent(run);
        if (run.regressed && task.regression)
          passesInitially ??= await passesBeforeAgent(task, task.regression, shared);
        finished.push(run);
        monitor.say?.(`[${finished.length}/${total}] ${task.id}, memory ${run.arm}: ${run.outcome.replace("_", " ")}`);
      }
      if (passesInitially !== false) continue;
      notes.push(`The regression check of ${task.id} fails before any agent has run, so it is not counted.`);
      for (const run of finished) if (run.task === task.id) run.regressed = null;
    }
  });

  const runs = compareArms(sortRuns(finished, options));
  return { ...mergeMeasurements([{ figures: {}, notes }, summariseRuns(runs)]), runs };
}

/** The arms take turns at going first, so that none always finds a provider's cache warm. */
function* scheduleRuns(
  { task, memoryByArm }: TaskWithMemory,
  position: number,
  options: TaskLevelOptions,
): Generator<RunSpec> {
  for (let round = 1; round <= options.repeat; round++) {
    const first = (position + round - 1) % options.arms.length;
    for (const arm of [...options.arms.slice(first), ...options.arms.slice(0, first)])
      yield { task, arm, round, memory: memoryByArm[arm] };
  }
}

function sortRuns(runs: readonly RunResult[], { tasks, arms }: TaskLevelOptions): RunResult[] {
  const taskIndex = (run: RunResult) => tasks.findIndex(({ id }) => id === run.task);
  return runs.toSorted(
    (a, b) => taskIndex(a) - taskIndex(b) || a.round - b.round || arms.indexOf(a.arm) - arms.indexOf(b.arm),
  );
}

/** A mistyped command should not be reported as an agent that fails every task. */
function requireAgent({ agent_status, outcome, output }: RunResult): void {
  if (outcome !== "failed" || !notStartedStatuses.has(agent_status)) return;
  throw new AmsError(
    "NOT_FOUND",
    `The agent command did not start: ${output.agent || `status ${agent_status}`}`,
    'It runs in a copy of the task\'s folder. Give an absolute path, or one from "$AMS_TASK_DIR".',
  );
}

/**
 * Keeps any signal, even a second Ctrl-C, from ending the process before `work` has stopped its agent and cleaned up.
 */
async function withGracefulStop(
  finished: readonly RunResult[],
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const stop = new AbortController();
  const interrupt = () => {
    const message = `Stopped after ${plural(finished.length, "run")}.`;
    const fix = "Run the command again to start over.";
    stop.abort(new AmsError("INTERRUPTED", message, fix, { runs: compareArms(finished) }));
  };
  for (const name of stopSignals) process.on(name, interrupt);
  try {
    await work(stop.signal);
  } catch (error) {
    // Ctrl-C also reaches git. The interruption is then reported, and not git's failure.
    stop.signal.throwIfAborted();
    throw error;
  } finally {
    for (const name of stopSignals) process.off(name, interrupt);
  }
}
