import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { loadSettings } from "../../src/config/settings.ts";
import { createContext } from "../../src/operations/context.ts";
import { perform } from "../../src/operations/operation.ts";
import { operations } from "../../src/operations/registry.ts";
import { packagePath } from "../../src/platform/paths.ts";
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

  context(call = {}) {
    return createContext(loadSettings(this.env), { channel: "cli", ...call });
  }

  /** Performs an operation in this process, and holds its answer to the schema that it declares. */
  async run(name, input = {}, call = {}) {
    const output = await perform(operations[name], input, this.context(call));
    expect(operations[name].output.parse(output)).toEqual(output);
    return output;
  }

  async paths(query, options = {}) {
    return (await this.run("search", { query, ...options })).results.map(({ path }) => path);
  }

  /** Starts the built binary. */
  start(args, env = {}) {
    const child = spawn(process.execPath, [packagePath("dist", "ams.cjs"), ...args], {
      env: { ...process.env, ...this.env, ...env },
      cwd: this.home,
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

  ams(...args) {
    return this.start(args).finished;
  }
}
