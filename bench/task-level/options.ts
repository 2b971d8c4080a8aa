import { homedir, tmpdir } from "node:os";
import { relative, resolve } from "node:path";
import { type AgentRun, arms, type BenchInput } from "../../src/bench/operations.ts";
import type { Settings } from "../../src/config/settings.ts";
import { AmsError } from "../../src/platform/errors.ts";
import { isWithin } from "../../src/platform/fs/paths.ts";
import { type AgentTask, readAgentTasks } from "./tasks.ts";

export type Arm = AgentRun["arm"];

/** The folder that is copied for each run. */
export interface SourceFolder {
  readonly root: string;
  /** The folder under `root` in which the commands run. */
  readonly subfolder: string;
}

/** The options of `--task-level`, with every default filled in. */
export interface TaskLevelOptions {
  readonly taskFile: string;
  readonly tasks: readonly AgentTask[];
  readonly agentCommand: string;
  readonly arms: readonly Arm[];
  readonly ablate: number;
  readonly repeat: number;
  readonly attempts: number;
  readonly timeoutSeconds: number;
  readonly maxTokens: number;
  readonly rerank: boolean | undefined;
  /** The project that is copied for tasks with no fixture. If there is none, they start in an empty folder. */
  readonly project: SourceFolder | undefined;
  readonly warnings: readonly string[];
}

const taskLevelFields = ["agent_command", "agent", "ablate", "repeat", "attempts", "timeout", "max_tokens"] as const;

function usageError(message: string): AmsError {
  return new AmsError("INVALID_INPUT", message, "Run `ams bench --task-level --tasks FILE --agent-command COMMAND`.");
}

/** Returns undefined if `--task-level` was not given. */
export function readTaskLevelOptions(input: BenchInput, settings: Settings): TaskLevelOptions | undefined {
  if (!input.task_level) {
    const misplaced = taskLevelFields.find((field) => input[field] !== undefined);
    if (misplaced) throw usageError(`--${misplaced.replace("_", "-")} needs --task-level.`);
    return undefined;
  }
  const { ablate = 1, repeat = 1, attempts = 2, timeout = 600, max_tokens: maxTokens = 2000, rerank } = input;
  const agentCommand = input.agent_command ?? input.agent;
  if (input.tasks === undefined) throw usageError("--task-level needs --tasks, a file of tasks.");
  if (agentCommand === undefined)
    throw usageError("--task-level needs --agent-command, the command that runs your agent.");
  if (input.agent_command && input.agent) throw usageError("--agent and --agent-command are the same; give one.");

  const { tasks, warnings } = readAgentTasks(input.tasks);
  const project = findSourceProject(settings);
  if (!project && tasks.some(({ fixture }) => !fixture))
    warnings.push("This folder is no project, so a task with no fixture starts in an empty one.");
  return {
    taskFile: resolve(input.tasks),
    tasks,
    agentCommand,
    project,
    warnings,
    ablate,
    repeat,
    attempts,
    timeoutSeconds: timeout,
    maxTokens,
    rerank,
    arms: arms.filter((arm) => arm !== "ablated" || ablate > 0),
  };
}

function findSourceProject({ checkout, workingFolder = process.cwd() }: Settings): SourceFolder | undefined {
  if (checkout) {
    const root = checkout.git && isWithin(checkout.git.root, checkout.folder) ? checkout.git.root : checkout.folder;
    return { root, subfolder: relative(root, checkout.folder) };
  }
  const isTooBroad = [homedir(), tmpdir()].some((folder) => isWithin(workingFolder, folder));
  return isTooBroad ? undefined : { root: workingFolder, subfolder: "" };
}
