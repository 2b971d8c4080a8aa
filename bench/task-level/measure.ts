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
import { passesBeforeAgent, type RunResult, type RunSpec, runTask } from "./run-task.ts";

const stopSignals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** A shell's statuses for a program that it cannot run or find. */
const notStartedStatuses = new Set<number | null>([126, 127]);

export async function measureTaskLevel(
  plan: TaskLevelOptions,
  context: Context,
): Promise<Measurement & { runs: AgentRun[] }> {
  const { monitor, settings } = context;
  for (const warning of plan.warnings) monitor.say?.(warning);
  // All are read at once, so that an edit to the memory during a long benchmark changes no arm.
  const tasksWithMemory = await withReadContext(context, async (readContext) => {
    const tasks: TaskWithMemory[] = [];
    for (const task of plan.tasks) tasks.push(await loadTaskMemory(readContext, task, plan, monitor));
    return tasks;
  });
  monitor.signal?.throwIfAborted();

  const notes = [...plan.warnings, ...tasksWithMemory.flatMap((taskWithMemory) => taskWithMemory.notes)];
  const finished: RunResult[] = [];
  const total = tasksWithMemory.length * plan.arms.length * plan.repeat;
  await withGracefulStop(finished, async (signal) => {
    const shared: TaskLevelContext = { plan, settings, signal };
    for (const [position, taskWithMemory] of tasksWithMemory.entries()) {
      const { task } = taskWithMemory;
      let passesInitially: boolean | undefined;
      for (const spec of scheduleRuns(taskWithMemory, position, plan)) {
        const run = await runTask(spec, shared);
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

  const runs = compareArms(sortRuns(finished, plan));
  return { ...mergeMeasurements([{ figures: {}, notes }, summariseRuns(runs)]), runs };
}

/** The arms take turns at going first, so that none always finds a provider's cache warm. */
function* scheduleRuns(
  { task, memoryByArm }: TaskWithMemory,
  position: number,
  plan: TaskLevelOptions,
): Generator<RunSpec> {
  for (let round = 1; round <= plan.repeat; round++) {
    const first = (position + round - 1) % plan.arms.length;
    for (const arm of [...plan.arms.slice(first), ...plan.arms.slice(0, first)])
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

/** No signal, not even a second Ctrl-C, ends the process before `work` has stopped its agent and removed its copy. */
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
    // Ctrl-C on a terminal also reaches git, whose failure is then not the cause.
    stop.signal.throwIfAborted();
    throw error;
  } finally {
    for (const name of stopSignals) process.off(name, interrupt);
  }
}
