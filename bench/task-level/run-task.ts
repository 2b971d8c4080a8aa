import { sum } from "es-toolkit";
import type { AgentRun } from "../../src/bench/operations.ts";
import { groupBy } from "../../src/platform/collections.ts";
import { toPlainText } from "../../src/text/plain-text.ts";
import { redact } from "../../src/text/secrets/scan.ts";
import { parseAgentTokens, sumAgentTokens } from "./agent-tokens.ts";
import { findViolations, snapshotFiles, type Violation } from "./forbidden.ts";
import type { Arm } from "./options.ts";
import { type ArmMemory, buildPrompt } from "./prompt.ts";
import { RunDirectory, type TaskLevelContext } from "./run-directory.ts";
import type { ShellResult } from "./shell.ts";
import type { AgentTask } from "./tasks.ts";

/** A run before it is compared with the other arms. */
export type RunResult = Omit<AgentRun, "helped" | "misled">;

export interface RunSpec {
  readonly task: AgentTask;
  readonly arm: Arm;
  readonly round: number;
  readonly memory: ArmMemory;
}

interface Attempt {
  readonly agent: ShellResult;
  /** Not run after an agent whose time ran out. */
  readonly check: ShellResult | undefined;
  readonly violations: readonly Violation[];
}

const [feedbackChars, reportedChars, scannedChars] = [6000, 1000, 100_000];

/** One task in one arm, from a fresh copy to the verdict. */
export function runTask(spec: RunSpec, bench: TaskLevelContext): Promise<RunResult> {
  const { task } = spec;
  return RunDirectory.use(task, bench, async (directory) => {
    const setup = await directory.prepare();
    if (setup)
      return { ...sumAttempts(spec, []), outcome: "setup_failed", regressed: null, output: outputTails({ setup }) };

    let last = await runAttempt(directory, spec);
    const attempts = [last];
    while (last.check && last.check.status !== 0 && attempts.length < bench.plan.attempts) {
      last = await runAttempt(directory, spec, { number: attempts.length + 1, failedCheck: last.check });
      attempts.push(last);
    }
    const { agent, check } = last;
    const regression = task.regression === undefined ? undefined : await directory.run(task.regression);
    const regressed = regression ? regression.status !== 0 : null;
    const hasPassed = check?.status === 0;
    return {
      ...sumAttempts(spec, attempts),
      outcome: hasPassed ? "passed" : check ? "failed" : "timed_out",
      regressed,
      output: outputTails({ ...(!hasPassed && { agent, check }), ...(regressed && { regression }) }),
    };
  });
}

/** Whether the regression check passes where no agent has been. If not, its failure is no agent's doing. */
export function passesBeforeAgent(task: AgentTask, regression: string, bench: TaskLevelContext): Promise<boolean> {
  return RunDirectory.use(
    task,
    bench,
    async (directory) => !(await directory.prepare()) && (await directory.run(regression)).status === 0,
  );
}

async function runAttempt(
  directory: RunDirectory,
  { task, arm, memory }: RunSpec,
  rework?: { number: number; failedCheck: ShellResult },
): Promise<Attempt> {
  const prompt = buildPrompt(task, memory, rework && outputTail(rework.failedCheck, feedbackChars));
  const before = snapshotFiles(directory.folder, task.forbidden);
  const agent = await directory.runAgent(prompt, { AMS_TASK_ARM: arm, AMS_TASK_ATTEMPT: `${rework?.number ?? 1}` });
  // Before the check, whose own files are not the agent's.
  const after = snapshotFiles(directory.folder, task.forbidden);
  const told = [prompt.trim(), memory.text];
  const breaches = findViolations({ before, after, output: agent.output, prompts: told }, task.forbidden);
  return { agent, violations: breaches, check: agent.status === null ? undefined : await directory.run(task.check) };
}

function sumAttempts(
  { task, arm, round, memory }: RunSpec,
  attempts: readonly Attempt[],
): Omit<RunResult, "outcome" | "regressed" | "output"> {
  const reported = attempts.flatMap(({ agent }) => parseAgentTokens(agent.stdout) ?? []);
  const breaches = groupBy(
    attempts.flatMap((attempt) => attempt.violations),
    ({ pattern }) => pattern,
  );
  return {
    ...{ task: task.id, arm, round, attempts: attempts.length },
    time_ms: Math.round(sum(attempts.map(({ agent }) => agent.ms))),
    memory_tokens: memory.tokens * attempts.length,
    agent_tokens: reported.length > 0 && reported.length === attempts.length ? sumAgentTokens(reported) : null,
    agent_status: attempts.at(-1)?.agent.status ?? null,
    items: memory.items,
    forbidden: [...breaches.values()].flatMap((same) => same.slice(0, 1)),
  };
}

function outputTails(steps: Partial<Record<keyof RunResult["output"], ShellResult>>): RunResult["output"] {
  return Object.fromEntries(
    Object.entries(steps).flatMap(([step, finished]) =>
      finished ? [[step, outputTail(finished, reportedChars)]] : [],
    ),
  );
}

/** Redacted before it is cut, which could part a secret from what marks it. */
function outputTail({ output, status }: ShellResult, length: number): string {
  const { text } = redact(toPlainText(output.slice(-scannedChars)));
  const end = text.trim().slice(-length).toWellFormed();
  return status === null ? `${end}\n(stopped at the time limit)`.trim() : end;
}
