import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { expect } from "vitest";
import { loadSettings } from "../../src/config/settings.ts";
import { createContext } from "../../src/operations/context.ts";
import { perform } from "../../src/operations/perform.ts";
import { packagePath, quoteForShell } from "../../src/platform/fs/paths.ts";
import { operations } from "../../src/registry/operations.ts";
import { modelDir } from "./fetch-model.ts";

/** A scratch AMS_HOME whose default repository holds `notes`. The model is off unless `env` says otherwise. */
export class Sandbox {
  home = mkdtempSync(join(tmpdir(), "home-"));
  root = join(this.home, "repositories", "default");
  notes = join(this.root, "users", "dev", "memory");
  indexFolder = join(this.home, "index", "default_repo", "dev");

  constructor(notes = {}, env = {}) {
    this.env = {
      HOME: this.home,
      AMS_HOME: this.home,
      AMS_USER: "dev",
      AMS_MODEL: "off",
      AMS_MODEL_DIR: modelDir,
      LC_ALL: "C",
      ...env,
    };
    this.write(notes);
  }

  static withModel(notes, env = {}) {
    return new Sandbox(notes, { AMS_MODEL: "english", ...env });
  }

  write(notes, folder = this.notes) {
    for (const [path, content] of Object.entries(notes)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
  }

  configure(config) {
    this.write({ "config.json": JSON.stringify(config) }, this.home);
  }

  remove(path) {
    rmSync(join(this.notes, path), { recursive: true });
  }

  get indexFile() {
    return join(
      this.indexFolder,
      readdirSync(this.indexFolder).find((name) => name.endsWith(".sqlite")),
    );
  }

  read(path, folder = this.notes) {
    return readFileSync(join(folder, path), "utf8");
  }

  /** `call.cwd` puts the caller in a project. */
  context({ cwd, ...call } = {}) {
    return createContext(() => loadSettings(this.env, cwd), { channel: "cli", ...call });
  }

  /** Performs an operation in this process, and holds its answer to the schema that it declares. */
  async run(name, input = {}, call = {}) {
    const output = await perform(operations[name], input, this.context(call));
    expect(operations[name].output.parse(output)).toEqual(output);
    return output;
  }

  async paths(query, options = {}, call = {}) {
    return (await this.run("search", { query, ...options }, call)).results.map(({ path }) => path);
  }

  /** The id of a new candidate. */
  async suggest(content, fields = {}, call = {}) {
    const suggested_candidates = [{ content, target_path: "facts.md", ...fields }];
    const { candidates } = await this.run("addSession", { task: crypto.randomUUID(), suggested_candidates }, call);
    return candidates[0]?.id;
  }

  /** The id of a new, approved item. */
  async learn(content, fields = {}, call = {}) {
    return (await this.run("approve", { id: await this.suggest(content, fields, call) }, call)).id;
  }

  /** Starts the built binary. */
  start(args, env = {}, cwd = this.home) {
    const child = spawn(process.execPath, [packagePath("dist", "ams.cjs"), ...args], {
      env: { ...process.env, ...this.env, ...env },
      cwd,
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const finished = new Promise((resolve) => {
      child.on("close", (status, signal) =>
        resolve({ status, signal, ...output, json: output.stdout.startsWith("{") && JSON.parse(output.stdout) }),
      );
    });
    return { child, finished };
  }

  /** Runs the built binary on a real terminal, and types each answer once its prompt has been printed. */
  onTerminal(args, dialogue = [], { env = {}, cwd = this.home } = {}) {
    const words = [process.execPath, packagePath("dist", "ams.cjs"), ...args];
    const how =
      process.platform === "darwin"
        ? ["-q", "/dev/null", ...words]
        : ["-qec", `exec ${words.map(quoteForShell).join(" ")}`, "/dev/null"];
    const child = spawn("script", how, { env: { ...process.env, ...this.env, NO_COLOR: "1", ...env }, cwd });
    const steps = [...dialogue];
    let [screen, seen] = ["", 0];
    child.stdout.setEncoding("utf8").on("data", (text) => {
      screen += text;
      if (steps.length === 0 || !screen.includes(steps[0][0], seen)) return;
      seen = screen.length;
      child.stdin.write(steps.shift()[1]);
    });
    return new Promise((resolve) =>
      child.on("close", (status) => resolve({ status, screen: screen.replaceAll("\r", "") })),
    );
  }

  ams(...args) {
    return this.start(args).finished;
  }
}

/** As a caller: someone at a terminal. */
export const person = { person: { ask: async () => undefined } };

/** Every file under a folder, with its bytes. */
export function filesUnder(folder, skip = /(^|\/)\.git\//) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !skip?.test(path));
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(folder, path), "latin1")]));
}
