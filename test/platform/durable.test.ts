import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { newFolder } from "../support/git.ts";

/** Runs a script in a new folder, where no file can pass 1 kB. */
function runWithSmallDisk(script) {
  const contents = `import * as durable from "./durable.ts"; process.on("SIGXFSZ", () => {}); ${script}`;
  const stdin = { contents, resolveDir: packagePath("src", "platform", "fs") };
  const input = buildSync({ stdin, bundle: true, platform: "node", write: false }).outputFiles[0].text;
  const cwd = newFolder();
  expect(spawnSync("bash", ["-c", 'ulimit -f 1; exec "$0"', process.execPath], { cwd, input }).status).toBe(1);
  return cwd;
}

test("a line that does not fit is removed again", () => {
  const folder = runWithSmallDisk(
    'for (const line of ["first", "x".repeat(2000)]) durable.appendLine("a.jsonl", line);',
  );
  expect(readFileSync(join(folder, "a.jsonl"), "utf8")).toBe("first\n");
});

test("a file that does not fit leaves no temporary file", () => {
  expect(readdirSync(runWithSmallDisk('durable.createFileUnflushed("a.md", "x".repeat(2000));'))).toEqual([]);
});
