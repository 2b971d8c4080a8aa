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
  readonly problem: string;
}

/** The user's own ways to reach a remote and to sign a name. Any other GIT_ variable could aim git at their code. */
const inherited =
  /^GIT_(SSH(_COMMAND|_VARIANT)?|SSL_\w+|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_(NAME|EMAIL)|EXEC_PATH)$/;
const steersGit = /^(GIT_\w*|EDITOR|VISUAL|PAGER|PREFIX|SSH_ASKPASS)$/i;

const neverPrompt = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  GIT_ALLOW_PROTOCOL: "https:ssh:file",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_LITERAL_PATHSPECS: "1",
  LC_ALL: "C",
};
const settings = {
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
/** With no output for this long, git is waiting for something that will not come. */
const silenceMs = 60_000;

/** git on one folder's own repository. It never finds an enclosing one, runs a hook or asks a question. */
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

  async mergeBase(one: string, other: string): Promise<string | undefined> {
    return (await this.tryRun(["merge-base", one, other])).text || undefined;
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.tryRun(["merge-base", "--is-ancestor", older, newer])).ok;
  }

  async init(): Promise<void> {
    await this.run(["init", "--initial-branch=main"]);
  }

  /** The output, less its last line end. */
  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.runOrThrow(args, options)).text;
  }

  /** The fields of a `-z` listing. */
  async list(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split("\0").filter(Boolean);
  }

  async runOrThrow(args: readonly string[], options?: GitOptions): Promise<GitResult> {
    const result = await this.tryRun(args, options);
    if (result.ok) return result;
    throw new AmsError("SYNC_FAILED", `git ${args[0]} failed in ${this.root}: ${result.problem}`, "Run `ams doctor`.");
  }

  async tryRun(args: readonly string[], { input, env }: GitOptions = {}): Promise<GitResult> {
    const { simpleGit } = await import("simple-git");
    const own = { ...gitEnvironment(), ...env, GIT_DIR: join(this.root, ".git"), GIT_WORK_TREE: this.root };
    let output = { exitCode: -1 as number | null, stdOut: [] as Buffer[], stdErr: [] as Buffer[] };
    const pipes: unknown[] = [];
    const failure = await simpleGit({
      baseDir: this.root,
      config: Object.entries(settings).map((entry) => entry.join("=")),
      allowConfig: Object.keys(settings),
      allowEnvironment: Object.keys(own),
      abort: this.signal,
      timeout: { block: silenceMs },
      input: () => input,
      errors(error, result) {
        output = result;
        return error;
      },
    })
      .env(own)
      .outputHandler((_command, stdout, stderr) => {
        pipes.push(stdout, stderr);
        // simple-git waits 50 ms more for a command that printed nothing, even after its output has ended.
        stdout.once("end", () => stdout.emit("data", Buffer.alloc(0)));
      })
      .raw([...args])
      .then(() => undefined, messageOf);
    // An ssh that outlives a git which was stopped would hold them open, and this process with them.
    for (const pipe of pipes) (pipe as Readable).destroy();
    this.signal?.throwIfAborted();
    // A caller takes a failure for git's "no", and a git that was killed has said nothing.
    if (output.exitCode === null && !failure?.includes("block timeout"))
      throw new AmsError("SYNC_FAILED", `git ${args[0]} was killed in ${this.root}.`, "Run the command again.");
    const [bytes, stderr] = [Buffer.concat(output.stdOut), Buffer.concat(output.stdErr).toString()];
    return {
      ok: output.exitCode === 0,
      bytes,
      text: bytes.toString().replace(/\n$/, ""),
      problem: describe((Number(output.exitCode) > 0 && stderr) || (failure ?? stderr)),
    };
  }

  /** Every setting that applies here, by its name in lower case. */
  async config(): Promise<Map<string, string>> {
    const entries = await this.list(["config", "--list", "-z"]);
    return new Map(entries.map((entry) => [entry.split("\n", 1)[0] ?? "", entry.slice(entry.indexOf("\n") + 1)]));
  }
}

/** From the output of `cat-file --batch`, one for each name that it was given. Undefined where that is no blob. */
export function parseBatchBlobs(output: Buffer): (Buffer | undefined)[] {
  const blobs: (Buffer | undefined)[] = [];
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf("\n", at) + 1 || output.length;
    const [, type, size] = /^\w+ (\w+) (\d+)\n$/.exec(output.toString("latin1", at, start)) ?? [];
    at = size === undefined ? start : start + Number(size) + 1;
    blobs.push(type === "blob" ? output.subarray(start, at - 1) : undefined);
  }
  return blobs;
}

function gitEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !steersGit.test(name) || inherited.test(name));
  const direct = process.env.no_proxy ?? process.env.NO_PROXY;
  const no_proxy = direct === "*" ? direct : ["localhost,127.0.0.1,::1", direct].filter(Boolean).join();
  return { ...Object.fromEntries(kept), ...neverPrompt, no_proxy, NO_PROXY: no_proxy };
}

/** For a quick look at a repository that is not AMS's. Undefined if git fails or is missing. */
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

function describe(stderr: string): string {
  if (stderr.includes("spawn git ENOENT")) return "git is not installed";
  if (stderr.includes("block timeout")) return `no answer for ${silenceMs / 1000} s`;
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^(fatal|error): /, "").trim())
    .filter((line) => line && !/^(hint|warning):|objects: |^Total |^Delta |^Please make sure|^and the repo/.test(line));
  return stripCredentials(lines.slice(0, 4).join(" ")).slice(0, 600);
}
