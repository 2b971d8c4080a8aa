import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { DaemonSandbox, liveProcesses } from "../support/daemon.ts";
import { codeRepository, newFolder } from "../support/git.ts";

/** A checkout on a machine whose PATH has the fake clients, and no real one. */
export async function withFakeClients(agents = ["claude", "codex", "kimi"]) {
  const bin = newFolder("bin");
  const program = `#!${process.execPath}\nrequire(${JSON.stringify(packagePath("test", "workstreams", "fake-client.cjs"))});`;
  for (const agent of agents) writeFileSync(join(bin, agent), program, { mode: 0o755 });
  for (const tool of ["git", "script"])
    symlinkSync(execFileSync("sh", ["-c", `command -v ${tool}`], { encoding: "utf8" }).trim(), join(bin, tool));
  const box = await DaemonSandbox.create({}, { PATH: bin, SHELL: "/bin/sh" });
  const cwd = codeRepository("月饼 shop");
  const envOf = (chat) => ({ FAKE_CHAT: JSON.stringify(chat) });

  return {
    box,
    cwd,
    envOf,
    /** `json` is what the client printed. */
    ams: (args, chat = {}, folder = cwd) => box.start(args, envOf(chat), folder).finished,
    /** The client as a user starts it without AMS. */
    direct: (agent, chat) => JSON.parse(execFileSync(join(bin, agent), { cwd, env: { ...box.env, ...envOf(chat) } })),
    /** Returns once the client has had its turn, and waits for more. */
    async running(args, chat = {}) {
      const { child, finished } = box.start(args, envOf({ ...chat, waits: true }), cwd);
      const client = JSON.parse((await once(child.stdout, "data"))[0]);
      onTestFinished(() => void liveProcesses(client).map((pid) => process.kill(pid, "SIGKILL")));
      const quit = (signal = "SIGTERM") => child.kill(signal) && finished;
      const killBoth = () => child.kill("SIGKILL") && process.kill(client.pid, "SIGKILL") && finished;
      return { child, client, finished, quit, killBoth };
    },
  };
}
