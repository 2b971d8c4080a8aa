import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { buildAgentConnection } from "../../src/agents/install/connection.ts";
import { globalConfigFile } from "../../src/config/files/global-config.ts";
import { projectConfigFile } from "../../src/config/files/project-config.ts";
import { listRepositories } from "../../src/config/repositories.ts";
import type { Settings } from "../../src/config/settings.ts";
import { lastKnownPort } from "../../src/daemon-client/discovery.ts";
import { stopDaemon } from "../../src/daemon-client/lifecycle.ts";
import { isWithin, realPath } from "../../src/platform/fs/paths.ts";
import { Git } from "../../src/platform/git.ts";
import type { SourceFolder, TaskLevelOptions } from "./options.ts";
import { copyProject, disconnectAms } from "./project-copy.ts";
import { runShell, type ShellResult } from "./shell.ts";
import type { AgentTask } from "./tasks.ts";

/** What all the runs of one benchmark share. */
export interface TaskLevelContext {
  readonly options: TaskLevelOptions;
  readonly settings: Settings;
  readonly signal: AbortSignal;
}

/** These variables are removed, because each would lead a command back to the user's checkout. */
const checkoutVariables =
  /^(GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)|OLDPWD|INIT_CWD|CLAUDE_PROJECT_DIR|AMS_TASK_\w+)$/;

/** The temporary folder of one run: a copy of the task's files, in which AMS is switched off. */
export class RunDirectory {
  readonly #root = realPath(mkdtempSync(join(tmpdir(), "ams-task-")));
  readonly #home = join(this.#root, "home");
  readonly #original: SourceFolder | undefined;
  readonly #copy: string;
  /** The folder in which the commands run. */
  readonly folder: string;

  private constructor(
    private readonly task: AgentTask,
    private readonly context: TaskLevelContext,
  ) {
    this.#original = task.fixture ? { root: task.fixture, subfolder: "" } : context.options.project;
    this.#copy = join(this.#root, "work", basename(this.#original?.root ?? "project"));
    this.folder = join(this.#copy, this.#original?.subfolder ?? "");
  }

  static async use<T>(
    task: AgentTask,
    context: TaskLevelContext,
    work: (directory: RunDirectory) => Promise<T>,
  ): Promise<T> {
    const directory = new RunDirectory(task, context);
    try {
      await directory.#fill();
      return await work(directory);
    } finally {
      await directory.#remove();
    }
  }

  /**
   * Runs the task's setup, if any, and then removes AMS from the files. Returns the setup's result only if it failed.
   */
  async prepare(): Promise<ShellResult | undefined> {
    const { task, context } = this;
    const setup = task.setup === undefined ? undefined : await this.run(task.setup);
    if (setup && setup.status !== 0) return setup;
    const connection = await buildAgentConnection({ ...context.settings, home: this.#home }, this.folder);
    const changed = await disconnectAms(this.#copy, connection);
    await this.#hideFromGit(changed);
    return undefined;
  }

  run(command: string, variables: Record<string, string> = {}, input?: string): Promise<ShellResult> {
    const { task, context } = this;
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !checkoutVariables.test(name))),
      PWD: this.folder,
      AMS_HOME: this.#home,
      AMS_HOOKS: "off",
      AMS_TASK_ID: task.id,
      AMS_TASK_DIR: dirname(context.options.taskFile),
      ...variables,
    };
    // An agent may have removed the folder.
    mkdirSync(this.folder, { recursive: true });
    const timeoutMs = 1000 * (task.timeoutSeconds ?? context.options.timeoutSeconds);
    return runShell(command, { cwd: this.folder, env, input, timeoutMs, signal: context.signal });
  }

  /** Passes the prompt on standard input, in a variable and in a file. It is never part of a shell command. */
  runAgent(prompt: string, variables: Record<string, string>): Promise<ShellResult> {
    const file = join(this.#root, "prompt.md");
    writeFileSync(file, prompt);
    const agentVariables = { ...variables, AMS_TASK_PROMPT: prompt, AMS_TASK_PROMPT_FILE: file };
    return this.run(this.context.options.agentCommand, agentVariables, prompt);
  }

  async #fill(): Promise<void> {
    // The launcher from `ams setup` sets the real home, so AMS is disabled for the folder as well as for this home.
    for (const file of [globalConfigFile(this.#home), projectConfigFile(this.#root)]) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, JSON.stringify({ enabled: false }));
    }
    mkdirSync(this.folder, { recursive: true });
    if (!this.#original) return;
    const { options, settings, signal } = this.context;
    const memories = listRepositories(settings.home, settings.config).flatMap(({ root, indexDir }) => [root, indexDir]);
    const exclude = [this.#root, options.taskFile, settings.home, ...memories];
    await copyProject(this.#original.root, this.#copy, { exclude, signal });
  }

  /**
   * Hides the benchmark's own changes, so that the agent neither sees them in `git status` nor undoes them with a
   * reset.
   */
  async #hideFromGit(changed: readonly string[]): Promise<void> {
    const git = new Git(this.#copy, this.context.signal);
    if (!git.exists) return;
    const root = this.#original?.root;
    const { taskFile } = this.context.options;
    const omitted = root && isWithin(root, taskFile) ? [relative(realPath(root), realPath(taskFile))] : [];
    const tracked = await git.run(["ls-files", "-z", "--", ...changed, ...omitted]);
    if (tracked) await git.run(["update-index", "--skip-worktree", "-z", "--stdin"], { input: tracked });
  }

  async #remove(): Promise<void> {
    // `ams mcp-proxy` starts a daemon for whichever home it is given, outside the agent's process group.
    const port = lastKnownPort(this.#home);
    try {
      if (port !== undefined) await stopDaemon({ home: this.#home, port });
    } finally {
      makeWritable(this.#root);
      rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
    }
  }
}

/** Some tools leave read-only folders, from which nothing can be deleted. */
function makeWritable(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(join(folder, entry.name));
}
