import type { AgentRun } from "../../src/bench/operations.ts";
import { groupBy, sum } from "../../src/platform/collections.ts";
import { plainText } from "../../src/text/plain.ts";
import { redact } from "../../src/text/secrets.ts";
import { reportedTokens, totalOf } from "./agent-tokens.ts";
import { type Briefing, promptFor } from "./briefing.ts";
import { type Breach, breachesIn, surveyFiles } from "./forbidden.ts";
import type { Arm } from "./plan.ts";
import { type Bench, Scratch } from "./scratch.ts";
import type { Finished } from "./shell.ts";
import type { AgentTask } from "./tasks.ts";

/** A run before it is compared with the other arms. */
export type LoneRun = Omit<AgentRun, "helped" | "misled">;

export interface Assignment {
  readonly task: AgentTask;
  readonly arm: Arm;
  readonly round: number;
  readonly briefing: Briefing;
}

interface Attempt {
  readonly agent: Finished;
  /** Not run after an agent whose time ran out. */
  readonly check: Finished | undefined;
  readonly breaches: readonly Breach[];
}

const [fedBackChars, reportedChars, scannedChars] = [6000, 1000, 100_000];

/** One task in one arm, from a fresh copy to the verdict. */
export function runTask(assignment: Assignment, bench: Bench): Promise<LoneRun> {
  const { task } = assignment;
  return Scratch.use(task, bench, async (scratch) => {
    const setup = await scratch.prepare();
    if (setup)
      return { ...totalsOf(assignment, []), outcome: "setup_failed", regressed: null, output: endsOf({ setup }) };

    let last = await attempt(scratch, assignment);
    const attempts = [last];
    while (last.check && last.check.status !== 0 && attempts.length < bench.plan.attempts) {
      last = await attempt(scratch, assignment, { number: attempts.length + 1, failedCheck: last.check });
      attempts.push(last);
    }
    const { agent, check } = last;
    const regression = task.regression === undefined ? undefined : await scratch.run(task.regression);
    const regressed = regression ? regression.status !== 0 : null;
    const hasPassed = check?.status === 0;
    return {
      ...totalsOf(assignment, attempts),
      outcome: hasPassed ? "passed" : check ? "failed" : "timed_out",
      regressed,
      output: endsOf({ ...(!hasPassed && { agent, check }), ...(regressed && { regression }) }),
    };
  });
}

/** Whether the regression check passes where no agent has been. If not, its failure is no agent's doing. */
export function passesUntouched(task: AgentTask, regression: string, bench: Bench): Promise<boolean> {
  return Scratch.use(
    task,
    bench,
    async (scratch) => !(await scratch.prepare()) && (await scratch.run(regression)).status === 0,
  );
}

async function attempt(
  scratch: Scratch,
  { task, arm, briefing }: Assignment,
  rework?: { number: number; failedCheck: Finished },
): Promise<Attempt> {
  const prompt = promptFor(task, briefing, rework && endOf(rework.failedCheck, fedBackChars));
  const before = surveyFiles(scratch.folder, task.forbidden);
  const agent = await scratch.runAgent(prompt, { AMS_TASK_ARM: arm, AMS_TASK_ATTEMPT: `${rework?.number ?? 1}` });
  // Before the check, whose own files are not the agent's.
  const after = surveyFiles(scratch.folder, task.forbidden);
  const told = [prompt.trim(), briefing.text];
  const breaches = breachesIn({ before, after, output: agent.output, told }, task.forbidden);
  return { agent, breaches, check: agent.status === null ? undefined : await scratch.run(task.check) };
}

function totalsOf(
  { task, arm, round, briefing }: Assignment,
  attempts: readonly Attempt[],
): Omit<LoneRun, "outcome" | "regressed" | "output"> {
  const reported = attempts.flatMap(({ agent }) => reportedTokens(agent.stdout) ?? []);
  const breaches = groupBy(
    attempts.flatMap((one) => one.breaches),
    ({ pattern }) => pattern,
  );
  return {
    ...{ task: task.id, arm, round, attempts: attempts.length },
    time_ms: Math.round(sum(attempts.map(({ agent }) => agent.ms))),
    memory_tokens: briefing.tokens * attempts.length,
    agent_tokens: reported.length > 0 && reported.length === attempts.length ? totalOf(reported) : null,
    agent_status: attempts.at(-1)?.agent.status ?? null,
    items: briefing.items,
    forbidden: [...breaches.values()].flatMap((same) => same.slice(0, 1)),
  };
}

function endsOf(steps: Partial<Record<keyof LoneRun["output"], Finished>>): LoneRun["output"] {
  return Object.fromEntries(
    Object.entries(steps).flatMap(([step, finished]) => (finished ? [[step, endOf(finished, reportedChars)]] : [])),
  );
}

/** Redacted before it is cut, which could part a secret from what marks it. */
function endOf({ output, status }: Finished, length: number): string {
  const { text } = redact(plainText(output.slice(-scannedChars)));
  const end = text.trim().slice(-length).toWellFormed();
  return status === null ? `${end}\n(stopped at the time limit)`.trim() : end;
}
