import { homedir, tmpdir } from "node:os";
import { relative, resolve } from "node:path";
import { type AgentRun, arms, type BenchInput } from "../../src/bench/operations.ts";
import type { Settings } from "../../src/config/settings.ts";
import { AmsError } from "../../src/platform/errors.ts";
import { isWithin } from "../../src/platform/paths.ts";
import { type AgentTask, readAgentTasks } from "./tasks.ts";

export type Arm = AgentRun["arm"];

/** What a run starts as a copy of. */
export interface Original {
  readonly root: string;
  /** Where in it the commands run. */
  readonly subfolder: string;
}

/** What `--task-level` was asked to do, with every default filled in. */
export interface Plan {
  readonly taskFile: string;
  readonly tasks: readonly AgentTask[];
  readonly agentCommand: string;
  readonly arms: readonly Arm[];
  readonly ablate: number;
  readonly repeat: number;
  readonly attempts: number;
  /** In seconds. */
  readonly timeout: number;
  readonly maxTokens: number;
  readonly rerank: boolean | undefined;
  /** For the tasks with no fixture. Without it they start in an empty folder. */
  readonly project: Original | undefined;
  readonly warnings: readonly string[];
}

const ownFields = ["agent_command", "agent", "ablate", "repeat", "attempts", "timeout", "max_tokens"] as const;

function misuse(message: string): AmsError {
  return new AmsError("INVALID_INPUT", message, "Run `ams bench --task-level --tasks FILE --agent-command COMMAND`.");
}

/** Undefined if the task-level benchmark was not asked for. */
export function readPlan(input: BenchInput, settings: Settings): Plan | undefined {
  if (!input.task_level) {
    const stray = ownFields.find((field) => input[field] !== undefined);
    if (stray) throw misuse(`--${stray.replace("_", "-")} needs --task-level.`);
    return undefined;
  }
  const { ablate = 1, repeat = 1, attempts = 2, timeout = 600, max_tokens: maxTokens = 2000, rerank } = input;
  const agentCommand = input.agent_command ?? input.agent;
  if (input.tasks === undefined) throw misuse("--task-level needs --tasks, a file of tasks.");
  if (agentCommand === undefined) throw misuse("--task-level needs --agent-command, the command that runs your agent.");
  if (input.agent_command && input.agent) throw misuse("--agent and --agent-command are the same; give one.");

  const { tasks, warnings } = readAgentTasks(input.tasks);
  const project = projectAround(settings);
  if (!project && tasks.some(({ fixture }) => !fixture))
    warnings.push("This folder is no project, so a task with no fixture starts in an empty one.");
  return {
    ...{ taskFile: resolve(input.tasks), tasks, agentCommand, project, warnings },
    ...{ ablate, repeat, attempts, timeout, maxTokens, rerank },
    arms: arms.filter((arm) => arm !== "ablated" || ablate > 0),
  };
}

function projectAround({ checkout, workingFolder = process.cwd() }: Settings): Original | undefined {
  if (checkout) {
    const root = checkout.git && isWithin(checkout.git.root, checkout.folder) ? checkout.git.root : checkout.folder;
    return { root, subfolder: relative(root, checkout.folder) };
  }
  const holdsTooMuch = [homedir(), tmpdir()].some((folder) => isWithin(workingFolder, folder));
  return holdsTooMuch ? undefined : { root: workingFolder, subfolder: "" };
}
