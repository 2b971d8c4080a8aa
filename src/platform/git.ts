import { existsSync, statSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { AmsError, messageOf } from "./errors.ts";
import { stripCredentials } from "./git-url.ts";

export interface GitOptions {
  readonly input?: Buffer | string;
  readonly env?: Readonly<Record<string, string>>;
}

export interface GitResult {
  readonly ok: boolean;
  readonly bytes: Buffer;
  readonly text: string;
  /** A short account of a failure, safe to show. */
  readonly problem: string;
}

/**
 * These variables say how the user reaches a remote and signs commits, so git inherits them. Any other GIT_ variable
 * could point git at the user's own code.
 */
const inheritedVariable =
  /^GIT_(SSH(_COMMAND|_VARIANT)?|SSL_\w+|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_(NAME|EMAIL)|EXEC_PATH)$/;
const gitVariable = /^(GIT_\w*|EDITOR|VISUAL|PAGER|PREFIX|SSH_ASKPASS)$/i;

const fixedVariables = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  GIT_ALLOW_PROTOCOL: "https:ssh:file",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_LITERAL_PATHSPECS: "1",
  LC_ALL: "C",
};
const fixedSettings = {
  "core.hooksPath": devNull,
  "core.fsmonitor": "false",
  "core.fsync": "committed",
  "core.fsyncMethod": "batch",
  "core.quotePath": "false",
  "commit.gpgSign": "false",
  "push.gpgSign": "false",
  "log.showSignature": "false",
  "credential.interactive": "false",
  "gc.autoDetach": "false",
};
/** If git prints nothing for this long, it is waiting for input that will never come. */
const silenceTimeoutMs = 60_000;

/** Runs git on one folder's own repository. It never uses an enclosing repository, runs a hook or prompts. */
export class Git {
  constructor(
    readonly root: string,
    private readonly signal?: AbortSignal,
  ) {}

  get exists(): boolean {
    const folder = join(this.root, ".git");
    return existsSync(join(folder, "HEAD")) || statSync(folder, { throwIfNoEntry: false })?.isFile() === true;
  }

  async hasCommit(): Promise<boolean> {
    return this.exists && (await this.tryRun(["rev-parse", "--verify", "HEAD"])).ok;
  }

  async mergeBase(commit: string, otherCommit: string): Promise<string | undefined> {
    return (await this.tryRun(["merge-base", commit, otherCommit])).text || undefined;
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.tryRun(["merge-base", "--is-ancestor", older, newer])).ok;
  }

  async init(): Promise<void> {
    await this.run(["init", "--initial-branch=main"]);
  }

  /** Returns the output without its last line end, and throws if git fails. */
  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.runOrThrow(args, options)).text;
  }

  /** Returns the fields of a `-z` listing. */
  async list(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split("\0").filter(Boolean);
  }

  async runOrThrow(args: readonly string[], options?: GitOptions): Promise<GitResult> {
    const result = await this.tryRun(args, options);
    if (result.ok) return result;
    throw new AmsError("SYNC_FAILED", `git ${args[0]} failed in ${this.root}: ${result.problem}`, "Run `ams doctor`.");
  }

  /** Returns a result even if git exits with an error. Throws only if git was aborted or killed. */
  async tryRun(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const { output, failure } = await this.#spawn(args, options);
    this.signal?.throwIfAborted();
    // Callers read a failed result as git's answer "no", but a git that was killed gave no answer.
    if (output.exitCode === null && !failure?.includes("block timeout"))
      throw new AmsError("SYNC_FAILED", `git ${args[0]} was killed in ${this.root}.`, "Run the command again.");
    const bytes = Buffer.concat(output.stdOut);
    const stderr = Buffer.concat(output.stdErr).toString();
    return {
      ok: output.exitCode === 0,
      bytes,
      text: bytes.toString().replace(/\n$/, ""),
      problem: summariseFailure((Number(output.exitCode) > 0 && stderr) || (failure ?? stderr)),
    };
  }

  async #spawn(args: readonly string[], { input, env }: GitOptions) {
    const { simpleGit } = await import("simple-git");
    const environment = { ...gitEnvironment(), ...env, GIT_DIR: join(this.root, ".git"), GIT_WORK_TREE: this.root };
    let output = { exitCode: -1 as number | null, stdOut: [] as Buffer[], stdErr: [] as Buffer[] };
    const pipes: unknown[] = [];
    const failure = await simpleGit({
      baseDir: this.root,
      config: Object.entries(fixedSettings).map((entry) => entry.join("=")),
      allowConfig: Object.keys(fixedSettings),
      allowEnvironment: Object.keys(environment),
      abort: this.signal,
      timeout: { block: silenceTimeoutMs },
      input: () => input,
      errors(error, result) {
        output = result;
        return error;
      },
    })
      .env(environment)
      .outputHandler((_command, stdout, stderr) => {
        pipes.push(stdout, stderr);
        // simple-git waits another 50 ms for a command that printed nothing. This empty chunk skips that wait, and
        // depends on simple-git's internals.
        stdout.once("end", () => stdout.emit("data", Buffer.alloc(0)));
      })
      .raw([...args])
      .then(() => undefined, messageOf);
    // An ssh process can outlive a stopped git. It would hold the pipes open, and keep this process alive.
    for (const pipe of pipes) (pipe as Readable).destroy();
    return { output, failure };
  }

  /** Returns every git setting that applies to the repository, keyed by its lower-case name. */
  async config(): Promise<Map<string, string>> {
    const entries = await this.list(["config", "--list", "-z"]);
    return new Map(entries.map((entry) => [entry.split("\n", 1)[0] ?? "", entry.slice(entry.indexOf("\n") + 1)]));
  }
}

/**
 * Parses the output of `cat-file --batch` into one entry per requested name: its bytes, or undefined if it is not a
 * blob.
 */
export function parseBatchBlobs(output: Buffer): (Buffer | undefined)[] {
  const blobs: (Buffer | undefined)[] = [];
  for (let offset = 0; offset < output.length; ) {
    const start = output.indexOf("\n", offset) + 1 || output.length;
    const [, type, size] = /^\w+ (\w+) (\d+)\n$/.exec(output.toString("latin1", offset, start)) ?? [];
    offset = size === undefined ? start : start + Number(size) + 1;
    blobs.push(type === "blob" ? output.subarray(start, offset - 1) : undefined);
  }
  return blobs;
}

function gitEnvironment(): NodeJS.ProcessEnv {
  const inheritedEntries = Object.entries(process.env).filter(
    ([name]) => !gitVariable.test(name) || inheritedVariable.test(name),
  );
  const userNoProxy = process.env.no_proxy ?? process.env.NO_PROXY;
  const no_proxy = userNoProxy === "*" ? userNoProxy : ["localhost,127.0.0.1,::1", userNoProxy].filter(Boolean).join();
  return { ...Object.fromEntries(inheritedEntries), ...fixedVariables, no_proxy, NO_PROXY: no_proxy };
}

/**
 * Runs a quick, read-only command on a repository that AMS does not own. Returns undefined if git fails or is missing.
 */
export function queryGit(...args: string[]): string | undefined {
  return queryGitWithInput(undefined, ...args);
}

export function queryGitWithInput(input: string | undefined, ...args: string[]): string | undefined {
  const options = { input, env: gitEnvironment(), encoding: "utf8", timeout: 20_000, maxBuffer: 2 ** 25 } as const;
  const { status, stdout } = process.getBuiltinModule("node:child_process").spawnSync("git", args, options);
  return status === 0 ? stdout.trim() : undefined;
}

export function gitVersion(): string | undefined {
  return /\d+\.\d+(\.\d+)?/.exec(queryGit("--version") ?? "")?.[0];
}

function summariseFailure(stderr: string): string {
  if (stderr.includes("spawn git ENOENT")) return "git is not installed";
  if (stderr.includes("block timeout")) return `no answer for ${silenceTimeoutMs / 1000} s`;
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^(fatal|error): /, "").trim())
    .filter((line) => line && !/^(hint|warning):|objects: |^Total |^Delta |^Please make sure|^and the repo/.test(line));
  return stripCredentials(lines.slice(0, 4).join(" ")).slice(0, 600);
}
