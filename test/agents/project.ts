import { readdirSync } from "node:fs";
import { parse } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { beforeEach, vi } from "vitest";
import { codeRepository, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

export const everyAgent = "all,vscode,zed,kiro,claude-desktop";

// No client of the developer's may count as installed, or have its files read.
beforeEach(() => {
  vi.stubEnv("HOME", newFolder("home"));
  for (const name of ["CLAUDE_CONFIG_DIR", "KIMI_CODE_HOME", "APPDATA"]) vi.stubEnv(name, undefined);
  return () => vi.unstubAllEnvs();
});

/** A checkout that holds `files`, with its own AMS home. */
export class Project {
  box = new Sandbox();
  home = process.env.HOME;

  constructor(files = {}, name = "我的 app") {
    this.folder = codeRepository(name, { empty: true });
    this.write(files);
  }

  write(files, folder = this.folder) {
    const texts = Object.entries(files).map(([path, content]) => [
      path,
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    ]);
    this.box.write(Object.fromEntries(texts), folder);
  }

  run(name, input) {
    return this.box.run(name, input, { cwd: this.folder });
  }

  install(agent, input) {
    return this.run("installAgent", { agent, ...input });
  }

  ams(...args) {
    return this.box.start(args, { HOME: this.home }, this.folder).finished;
  }

  read(path) {
    return this.box.read(path, this.folder);
  }

  config(path) {
    return (path.endsWith(".toml") ? parseToml : parse)(this.read(path));
  }

  /** Every file and folder of the project and of the user, except AMS's own. */
  snapshot() {
    const ignored = /^\.(git|ams)(\/|$)/;
    return [this.folder, this.home].map((folder) => ({
      names: readdirSync(folder, { recursive: true })
        .filter((name) => !ignored.test(name))
        .sort(),
      files: filesUnder(folder, ignored),
    }));
  }
}
