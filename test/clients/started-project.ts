import { spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { codeRepository, newFolder } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { RealClient } from "./real-clients.ts";
import { type Step, scriptedModel } from "./scripted-model.ts";

if (Object.keys(networkInterfaces()).join() !== "lo")
  throw new Error("These checks run only where there is no network: use `npm run test:clients`.");

/** A git repository, and a home that AMS and the clients share. Its daemon runs until the test ends. */
export function freshProject(files = {}) {
  const HOME = newFolder("home");
  const box = new Sandbox({}, { HOME, AMS_HOME: undefined });
  const folder = codeRepository("月饼 shop");
  box.write(files, folder);
  const ams = async (...args: string[]) => {
    const { status, json, stdout, stderr } = await box.start(args, {}, folder).finished;
    expect(status, stdout + stderr).toBe(0);
    return json;
  };
  onTestFinished(async () => void (await ams("daemon", "stop")));
  return { box, folder, HOME, ams };
}

export type Project = ReturnType<typeof freshProject>;

export async function startedProject(agent: string, files = {}) {
  const project = freshProject(files);
  await project.ams("user", "use", "dev");
  await project.ams("project", "start", "--repo", "default_repo", "--agent", agent);
  return project;
}

/** Runs a program that inherits only PATH and LANG. The `kill` signal ends the program and its children. */
export async function runProgram(
  [program, ...args]: readonly string[],
  cwd: string,
  env: Record<string, string>,
  kill?: AbortSignal,
) {
  const { PATH, LANG } = process.env;
  const child = spawn(program, args, {
    cwd,
    env: { PATH, LANG, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 80_000,
    detached: true,
  });
  // A client writes its transcript a moment after it has called the model.
  kill?.addEventListener("abort", () => setTimeout(() => process.kill(-child.pid, "SIGKILL"), 1000));
  const [[status, signal], ...streams] = await Promise.all([
    once(child, "close"),
    text(child.stdout),
    text(child.stderr),
  ]);
  return { status, signal, output: streams.join("\n") };
}

/** Gives the client a model that follows `script`. Each `run` is one headless turn, and returns what the model was sent. */
export async function withModel(
  { api, launch }: RealClient,
  { box, folder, HOME }: Project,
  script: readonly Step[],
  { prompt = "Hello", permitted }: { prompt?: string; permitted?: string } = {},
) {
  const model = await scriptedModel(api, script);
  const usesShell = script.some((step) => step !== "hang" && "shell" in step);
  const { command, env, files = {} } = launch({ folder, modelUrl: model.url, prompt, permitted, usesShell });
  box.write(files, HOME);
  return {
    async run() {
      const TMPDIR = newFolder("tmp");
      const variables = { HOME, TMPDIR, CLAUDE_CODE_TMPDIR: TMPDIR, ...env };
      const { status, signal, output } = await runProgram(command, folder, variables, model.hung);
      expect([signal ?? status, model.prompts.length > 0], output).toEqual([
        script.includes("hang") ? "SIGKILL" : 0,
        true,
      ]);
      return model.prompts;
    },
  };
}

export const runTurn = async (...args: Parameters<typeof withModel>) => (await withModel(...args)).run();
