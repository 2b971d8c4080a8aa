import { sum, uniqBy } from "es-toolkit";
import type { AgentRun } from "../../src/bench/operations.ts";
import { toPlainText } from "../../src/text/plain-text.ts";
import { redact } from "../../src/text/secrets/scan.ts";
import { parseAgentTokens, sumAgentTokens } from "./agent-tokens.ts";
import { findViolations, snapshotFiles, type Violation } from "./forbidden.ts";
import type { Arm } from "./options.ts";
import { type ArmMemory, buildPrompt } from "./prompt.ts";
import { RunDirectory, type TaskLevelContext } from "./run-directory.ts";
import type { ShellResult } from "./shell.ts";
import type { AgentTask } from "./tasks.ts";

/** The result of a run, before it is compared with the other arms. */
export type RunResult = Omit<AgentRun, "helped" | "misled">;

export interface RunSpec {
  readonly task: AgentTask;
  readonly arm: Arm;
  readonly round: number;
  readonly memory: ArmMemory;
}

interface Attempt {
  readonly agent: ShellResult;
  /** The check is not run if the agent timed out. */
  readonly check: ShellResult | undefined;
  readonly violations: readonly Violation[];
}

const feedbackChars = 6000;
const reportedChars = 1000;
const scannedChars = 100_000;

/** Runs one task in one arm, in a fresh copy, retrying while its check fails. */
export function runAgentTask(spec: RunSpec, context: TaskLevelContext): Promise<RunResult> {
  const { task } = spec;
  return RunDirectory.use(task, context, async (directory) => {
    const setup = await directory.prepare();
    if (setup)
      return { ...sumAttempts(spec, []), outcome: "setup_failed", regressed: null, output: outputTails({ setup }) };

    let last = await runAttempt(directory, spec);
    const attempts = [last];
    while (last.check && last.check.status !== 0 && attempts.length < context.options.attempts) {
      last = await runAttempt(directory, spec, { number: attempts.length + 1, failedCheck: last.check });
      attempts.push(last);
    }
    const { agent, check } = last;
    const regression = task.regression === undefined ? undefined : await directory.run(task.regression);
    const regressed = regression ? regression.status !== 0 : null;
    const hasPassed = check?.status === 0;
    return {
      ...sumAttempts(spec, attempts),
      outcome: toOutcome(check),
      regressed,
      output: outputTails({ ...(!hasPassed && { agent, check }), ...(regressed && { regression }) }),
    };
  });
}

function toOutcome(check: ShellResult | undefined): RunResult["outcome"] {
  if (!check) return "timed_out";
  return check.status === 0 ? "passed" : "failed";
}

/** Runs the regression check in a fresh copy. If it fails there, no agent is to blame for its failure. */
export function passesBeforeAgent(task: AgentTask, regression: string, context: TaskLevelContext): Promise<boolean> {
  return RunDirectory.use(
    task,
    context,
    async (directory) => !(await directory.prepare()) && (await directory.run(regression)).status === 0,
  );
}

async function runAttempt(
  directory: RunDirectory,
  { task, arm, memory }: RunSpec,
  retry?: { number: number; failedCheck: ShellResult },
): Promise<Attempt> {
  const prompt = buildPrompt(task, memory, retry && outputTail(retry.failedCheck, feedbackChars));
  const before = snapshotFiles(directory.folder, task.forbidden);
  const agent = await directory.runAgent(prompt, { AMS_TASK_ARM: arm, AMS_TASK_ATTEMPT: `${retry?.number ?? 1}` });
  // This snapshot is taken before the check runs, because the check's own files are not the agent's.
  const after = snapshotFiles(directory.folder, task.forbidden);
  const prompts = [prompt.trim(), memory.text];
  const violations = findViolations({ before, after, output: agent.output, prompts }, task.forbidden);
  return { agent, violations, check: agent.status === null ? undefined : await directory.run(task.check) };
}

function sumAttempts(
  { task, arm, round, memory }: RunSpec,
  attempts: readonly Attempt[],
): Omit<RunResult, "outcome" | "regressed" | "output"> {
  const reported = attempts.flatMap(({ agent }) => parseAgentTokens(agent.stdout) ?? []);
  const violations = attempts.flatMap((attempt) => attempt.violations);
  return {
    task: task.id,
    arm,
    round,
    attempts: attempts.length,
    time_ms: Math.round(sum(attempts.map(({ agent }) => agent.ms))),
    memory_tokens: memory.tokens * attempts.length,
    agent_tokens: reported.length > 0 && reported.length === attempts.length ? sumAgentTokens(reported) : null,
    agent_status: attempts.at(-1)?.agent.status ?? null,
    items: memory.items,
    forbidden: uniqBy(violations, ({ pattern }) => pattern),
  };
}

function outputTails(steps: Partial<Record<keyof RunResult["output"], ShellResult>>): RunResult["output"] {
  return Object.fromEntries(
    Object.entries(steps).flatMap(([step, result]) => (result ? [[step, outputTail(result, reportedChars)]] : [])),
  );
}

/**
 * Secrets are redacted before the text is cut, because a cut could separate a secret from the label that reveals it.
 */
function outputTail({ output, status }: ShellResult, length: number): string {
  const { text } = redact(toPlainText(output.slice(-scannedChars)));
  const end = text.trim().slice(-length).toWellFormed();
  return status === null ? `${end}\n(stopped at the time limit)`.trim() : end;
}
