import { mean, uniq } from "es-toolkit";
import type { AgentRun } from "../../src/bench/operations.ts";
import { groupBy } from "../../src/platform/collections.ts";
import type { Gates } from "../gates.ts";
import { type Measurement, prefixFigures } from "../support/measurement.ts";
import type { RunResult } from "./run-task.ts";

/** These gates apply alongside a gate file, unless the file sets another limit for the same figure. */
export const taskLevelGates: Gates = {
  "task_level.regressed_runs": { max: 0 },
  "task_level.forbidden_runs": { max: 0 },
  "task_level.setup_failed_runs": { max: 0 },
};

const hasPassed = ({ outcome }: RunResult) => outcome === "passed";
const wasSetUp = ({ outcome }: RunResult) => outcome !== "setup_failed";

/**
 * Decides whether memory helped or misled each run, by comparing it with the run of the same task and round that had no
 * memory. A run that was given no items counts as neither.
 */
export function compareArms(runs: readonly RunResult[]): AgentRun[] {
  return runs.map((run) => {
    const off = runs.find(({ task, round, arm }) => task === run.task && round === run.round && arm === "off");
    if (!off || run.items.length === 0 || ![run, off].every(wasSetUp)) return { ...run, helped: false, misled: false };
    const onlyWithMemory = run.forbidden.some(
      ({ pattern }) => !off.forbidden.some((other) => other.pattern === pattern),
    );
    const misled = onlyWithMemory || (hasPassed(off) && !hasPassed(run));
    return { ...run, helped: !misled && hasPassed(run) && !hasPassed(off), misled };
  });
}

export function summariseRuns(runs: readonly AgentRun[]): Measurement {
  const counted = runs.filter(wasSetUp);
  const byArm = groupBy(counted, ({ arm }) => arm);
  const successRate = (arm: AgentRun["arm"]) => rateOf(byArm.get(arm) ?? [], hasPassed);
  const figuresByArm = Array.from(byArm, ([arm, armRuns]) => prefixFigures(arm, armFigures(armRuns)));
  const figures = {
    ...Object.assign({}, ...figuresByArm),
    tasks: uniq(runs.map(({ task }) => task)).length,
    success_gain: successRate("on") - successRate("off"),
    ablation_loss: successRate("on") - successRate("ablated"),
    regressed_runs: counted.filter(({ regressed }) => regressed).length,
    forbidden_runs: counted.filter(({ forbidden }) => forbidden.length > 0).length,
    setup_failed_runs: runs.length - counted.length,
  };
  // The mean of no runs is left out, so that it cannot be mistaken for zero.
  const measured = Object.entries<number>(figures).filter(([, value]) => Number.isFinite(value));
  const withoutTokens = counted.filter(({ agent_tokens }) => !agent_tokens).length;
  return {
    figures: prefixFigures("task_level", Object.fromEntries(measured)),
    notes:
      withoutTokens > 0
        ? [`The agent reported no tokens in ${withoutTokens} of ${counted.length} runs, which agent_tokens leaves out.`]
        : [],
  };
}

function rateOf(runs: readonly AgentRun[], predicate: (run: AgentRun) => boolean): number {
  return runs.filter(predicate).length / runs.length;
}

function armFigures(runs: readonly AgentRun[]): Record<string, number> {
  return {
    runs: runs.length,
    success_rate: rateOf(runs, hasPassed),
    first_try_rate: rateOf(runs, (run) => hasPassed(run) && run.attempts === 1),
    rework: mean(runs.map(({ attempts }) => attempts - 1)),
    time_ms: mean(runs.map(({ time_ms }) => time_ms)),
    memory_tokens: mean(runs.map(({ memory_tokens }) => memory_tokens)),
    agent_tokens: mean(runs.flatMap(({ agent_tokens }) => agent_tokens?.total ?? [])),
    helped_rate: rateOf(runs, ({ helped }) => helped),
    misled_rate: rateOf(runs, ({ misled }) => misled),
    regression_rate: mean(runs.flatMap(({ regressed }) => (regressed === null ? [] : Number(regressed)))),
    forbidden_rate: rateOf(runs, ({ forbidden }) => forbidden.length > 0),
    timeout_rate: rateOf(runs, ({ outcome }) => outcome === "timed_out"),
  };
}
