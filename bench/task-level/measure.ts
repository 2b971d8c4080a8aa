import type { AgentRun } from "../../src/bench/operations.ts";
import type { Context } from "../../src/operations/operation.ts";
import { AmsError } from "../../src/platform/errors.ts";
import { plural } from "../../src/text/plural.ts";
import { withReadContext } from "../../src/transactions/read-context.ts";
import { type Findings, merge } from "../findings.ts";
import { type BriefedTask, briefTask } from "./briefing.ts";
import { compareArms, summarise } from "./figures.ts";
import type { Plan } from "./plan.ts";
import { type Assignment, type LoneRun, passesUntouched, runTask } from "./run-task.ts";
import type { Bench } from "./scratch.ts";

const stopSignals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** A shell's statuses for a program that it cannot run or find. */
const notStarted = new Set<number | null>([126, 127]);

export async function measureTaskLevel(plan: Plan, context: Context): Promise<Findings & { runs: AgentRun[] }> {
  const { monitor, settings } = context;
  for (const warning of plan.warnings) monitor.say?.(warning);
  // All are read at once, so that an edit to the memory during a long benchmark changes no arm.
  const briefed = await withReadContext(context, async (readContext) => {
    const tasks: BriefedTask[] = [];
    for (const task of plan.tasks) tasks.push(await briefTask(readContext, task, plan, monitor));
    return tasks;
  });
  monitor.signal?.throwIfAborted();

  const notes = [...plan.warnings, ...briefed.flatMap((one) => one.notes)];
  const finished: LoneRun[] = [];
  const total = briefed.length * plan.arms.length * plan.repeat;
  await untilStopped(finished, async (signal) => {
    const bench: Bench = { plan, settings, signal };
    for (const [position, one] of briefed.entries()) {
      const { task } = one;
      let isSound: boolean | undefined;
      for (const assignment of assignmentsOf(one, position, plan)) {
        const run = await runTask(assignment, bench);
        if (!finished.some(({ attempts }) => attempts > 0)) requireAgent(run);
        if (run.regressed && task.regression) isSound ??= await passesUntouched(task, task.regression, bench);
        finished.push(run);
        monitor.say?.(`[${finished.length}/${total}] ${task.id}, memory ${run.arm}: ${run.outcome.replace("_", " ")}`);
      }
      if (isSound !== false) continue;
      notes.push(`The regression check of ${task.id} fails before any agent has run, so it is not counted.`);
      for (const run of finished) if (run.task === task.id) run.regressed = null;
    }
  });

  const runs = compareArms(inOrder(finished, plan));
  return { ...merge([{ figures: {}, notes }, summarise(runs)]), runs };
}

/** The arms take turns at going first, so that none always finds a provider's cache warm. */
function* assignmentsOf({ task, briefings }: BriefedTask, position: number, plan: Plan): Generator<Assignment> {
  for (let round = 1; round <= plan.repeat; round++) {
    const first = (position + round - 1) % plan.arms.length;
    for (const arm of [...plan.arms.slice(first), ...plan.arms.slice(0, first)])
      yield { task, arm, round, briefing: briefings[arm] };
  }
}

function inOrder(runs: readonly LoneRun[], { tasks, arms }: Plan): LoneRun[] {
  const placeOf = (run: LoneRun) => tasks.findIndex(({ id }) => id === run.task);
  return runs.toSorted(
    (a, b) => placeOf(a) - placeOf(b) || a.round - b.round || arms.indexOf(a.arm) - arms.indexOf(b.arm),
  );
}

/** A mistyped command should not be reported as an agent that fails every task. */
function requireAgent({ agent_status, outcome, output }: LoneRun): void {
  if (outcome !== "failed" || !notStarted.has(agent_status)) return;
  throw new AmsError(
    "NOT_FOUND",
    `The agent command did not start: ${output.agent || `status ${agent_status}`}`,
    'It runs in a copy of the task\'s folder. Give an absolute path, or one from "$AMS_TASK_DIR".',
  );
}

/** No signal, not even a second Ctrl-C, ends the process before `work` has stopped its agent and removed its copy. */
async function untilStopped(finished: readonly LoneRun[], work: (signal: AbortSignal) => Promise<void>): Promise<void> {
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
