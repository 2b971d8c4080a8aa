import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { daemonFiles } from "../../src/daemon-client/files.ts";
import { listSpooled, spoolEvent } from "../../src/hooks/process/spool.ts";
import { realPath } from "../../src/platform/fs/paths.ts";
import { DaemonSandbox, eventually } from "./daemon.ts";
import { Sandbox } from "./sandbox.ts";
import { serve } from "./server.ts";
import { LiveChat } from "./transcripts.ts";

/** Runs the built hook. A payload that is no string is sent as JSON. */
export async function fireHook(box, agent, event, payload, { env, cwd } = {}) {
  const { child, finished } = box.start(["hook", agent, event], env, cwd);
  child.stdin.on("error", () => {}).end(typeof payload === "string" ? payload : JSON.stringify(payload));
  const ran = await finished;
  return { ...ran, context: ran.json?.hookSpecificOutput?.additionalContext ?? ran.json?.additional_context };
}

/** A home in which a hook has just tried to start the daemon, and so will not again. */
export function withoutDaemon() {
  const box = new Sandbox();
  box.write({ "state/hooks/woken": "" }, box.home);
  const preventDaemonStart = () => utimesSync(join(box.home, "state/hooks/woken"), new Date(), new Date());
  return Object.assign(box, {
    fire: (...args) => {
      preventDaemonStart();
      return fireHook(box, ...args);
    },
  });
}

/** As if this home's daemon were the mock. */
export async function mockDaemon(box, answer, home = realPath(box.home)) {
  const requested = [];
  const { url } = await serve((request, response) => {
    requested.push(request.url);
    if (request.method === "GET") response.end(JSON.stringify({ service: "ams-daemon", home }));
    else answer(response);
  });
  writeFileSync(daemonFiles(box.home).info, JSON.stringify({ pid: process.pid, port: Number(new URL(url).port) }));
  return requested;
}

/** A project whose daemon is running and warm. */
export async function projectWithDaemon({ notes, config, env } = {}) {
  const box = await DaemonSandbox.create(notes, env);
  if (config) box.configure(config);
  const cwd = await box.project("月饼 shop");
  if (env?.AMS_MODEL) await box.run("index");
  await box.startDaemon();
  await box.rest("begin_task", { task: "warm up" }, cwd);
  const spoolDrained = () => eventually(() => expect(listSpooled(box.home)).toEqual([]));

  /** What a hook does, but with time enough on any machine. */
  async function sendHookEvent(
    session,
    moment,
    { agent = "codex", folder = cwd, isLost = false, text, call, ...more } = {},
  ) {
    const hookEvent = { agent, session, folder, moment, at: Date.now(), ...more };
    spoolEvent(box.home, hookEvent);
    const asks = ["start", "prompt", "failure"].includes(moment);
    const body = { ...hookEvent, text, call, expires: Date.now() + 60_000 };
    const { id, context } = asks ? (await box.http("/api/v1/hook", { body })).json : {};
    if (id && !isLost) spoolEvent(box.home, { ...hookEvent, delivered: id });
    await spoolDrained();
    return context;
  }
  return { box, cwd, sendHookEvent, spoolDrained, run: (name, input, call) => box.run(name, input, { cwd, ...call }) };
}

export const minutesAgo = (minutes) => new Date(Date.now() - 60_000 * minutes).toISOString();

/** A chat whose agent was killed in the middle of its work. */
export function killedChat(box, cwd, options = {}) {
  return new LiveChat(box, cwd, { began: minutesAgo(1), ...options })
    .ask("Move the mooncake orders to the new queue. Open question: who owns the retry budget?")
    .answer("I tried the batch API first, but it drops duplicates. Next I will write a consumer.")
    .call("Write", { file_path: `${cwd}/src/consumer.ts` })
    .call("Bash", { command: "npm run build" })
    .call("Bash", { command: "npm test" }, "running\nError: ECONNREFUSED broker:5672", true);
}
