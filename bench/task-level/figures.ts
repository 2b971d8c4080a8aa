import type { AgentRun } from "../../src/bench/operations.ts";
import { groupBy, mean, unique } from "../../src/platform/collections.ts";
import { type Findings, prefixed } from "../findings.ts";
import type { Gates } from "../gates.ts";
import type { LoneRun } from "./run-task.ts";

/** They hold with a gate file too, unless it gives the same figure another limit. */
export const taskLevelGates: Gates = {
  "task_level.regressed_runs": { max: 0 },
  "task_level.forbidden_runs": { max: 0 },
  "task_level.setup_failed_runs": { max: 0 },
};

const hasPassed = ({ outcome }: LoneRun) => outcome === "passed";
const tookPlace = ({ outcome }: LoneRun) => outcome !== "setup_failed";

/** Sets each run beside the one of its task and round that had no memory. A run that was given none owes it nothing. */
export function compareArms(runs: readonly LoneRun[]): AgentRun[] {
  return runs.map((run) => {
    const off = runs.find(({ task, round, arm }) => task === run.task && round === run.round && arm === "off");
    if (!off || run.items.length === 0 || ![run, off].every(tookPlace)) return { ...run, helped: false, misled: false };
    const onlyWithMemory = run.forbidden.some(({ pattern }) => !off.forbidden.some((one) => one.pattern === pattern));
    const misled = onlyWithMemory || (hasPassed(off) && !hasPassed(run));
    return { ...run, helped: !misled && hasPassed(run) && !hasPassed(off), misled };
  });
}

export function summarise(runs: readonly AgentRun[]): Findings {
  const counted = runs.filter(tookPlace);
  const byArm = groupBy(counted, ({ arm }) => arm);
  const successOf = (arm: AgentRun["arm"]) => shareOf(byArm.get(arm) ?? [], hasPassed);
  const figures = {
    ...Object.assign({}, ...Array.from(byArm, ([arm, own]) => prefixed(arm, figuresOfArm(own)))),
    tasks: unique(runs.map(({ task }) => task)).length,
    success_gain: successOf("on") - successOf("off"),
    ablation_loss: successOf("on") - successOf("ablated"),
    regressed_runs: counted.filter(({ regressed }) => regressed).length,
    forbidden_runs: counted.filter(({ forbidden }) => forbidden.length > 0).length,
    setup_failed_runs: runs.length - counted.length,
  };
  // A mean of nothing was not measured, and must not pass for zero.
  const measured = Object.entries<number>(figures).filter(([, value]) => Number.isFinite(value));
  const silent = counted.filter(({ agent_tokens }) => !agent_tokens).length;
  return {
    figures: prefixed("task_level", Object.fromEntries(measured)),
    notes:
      silent > 0
        ? [`The agent reported no tokens in ${silent} of ${counted.length} runs, which agent_tokens leaves out.`]
        : [],
  };
}

function shareOf(runs: readonly AgentRun[], holds: (run: AgentRun) => boolean): number {
  return runs.filter(holds).length / runs.length;
}

function figuresOfArm(runs: readonly AgentRun[]): Record<string, number> {
  return {
    runs: runs.length,
    success_rate: shareOf(runs, hasPassed),
    first_try_rate: shareOf(runs, (run) => hasPassed(run) && run.attempts === 1),
    rework: mean(runs.map(({ attempts }) => attempts - 1)),
    time_ms: mean(runs.map(({ time_ms }) => time_ms)),
    memory_tokens: mean(runs.map(({ memory_tokens }) => memory_tokens)),
    agent_tokens: mean(runs.flatMap(({ agent_tokens }) => agent_tokens?.total ?? [])),
    helped_rate: shareOf(runs, ({ helped }) => helped),
    misled_rate: shareOf(runs, ({ misled }) => misled),
    regression_rate: mean(runs.flatMap(({ regressed }) => (regressed === null ? [] : Number(regressed)))),
    forbidden_rate: shareOf(runs, ({ forbidden }) => forbidden.length > 0),
    timeout_rate: shareOf(runs, ({ outcome }) => outcome === "timed_out"),
  };
}
