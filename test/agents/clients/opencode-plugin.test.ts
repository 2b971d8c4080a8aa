import { EventEmitter, once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { opencodeHooks } from "../../../src/agents/clients/opencode/hooks.ts";
import { renderPlugin } from "../../../src/agents/clients/opencode/plugin.ts";
import { newFolder } from "../../support/git.ts";

const replyWithContext = `echo '{"hookSpecificOutput":{"additionalContext":"交接"}}'`;

/** Loads the plugin, with a shim that logs each call and then runs `reply`. Without a `reply`, there is no shim. */
async function loadPlugin(reply?: string) {
  const home = newFolder("我的 ams");
  const log = join(home, "calls");
  mkdirSync(join(home, "bin"));
  const script = `#!/bin/sh\n[ $3 = session.created ] && sleep 0.2\nprintf '["%s",%s]\\n' "$3" "$(cat)" >> '${log}'\n${reply}`;
  if (reply) writeFileSync(join(home, "bin", "ams"), script, { mode: 0o755 });
  const { default: plugin } = await import(`data:text/javascript,${encodeURIComponent(renderPlugin(home, "user"))}`);
  const client = { session: { get: async ({ path }) => ({ data: { parentID: path.id === "resumed child" && "a" } }) } };
  const load = () => plugin.server({ directory: "/shop", client });
  const calls = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").map(JSON.parse) : []);
  const hooks = await load();
  async function prompt(sessionID) {
    const output = { message: { id: "msg" }, parts: [{ id: "prt_0001", type: "text", text: "Hi" }] };
    await hooks["chat.message"]({ sessionID }, output);
    return output.parts.slice(1);
  }
  const create = (info) => hooks.event({ event: { type: "session.created", properties: { info } } });
  return { plugin, hooks, load, calls, prompt, create };
}

test("a session's start is reported before its first prompt, which gets the context, and its end is reported once", async () => {
  const { hooks, load, calls, prompt, create } = await loadPlugin(replyWithContext);
  expect(await load()).toEqual({}); // A second copy, such as the project's beside the user's, does nothing.
  create({ id: "a" });
  expect(await prompt("a")).toEqual([
    { id: "prt_0zzz", sessionID: "a", messageID: "msg", type: "text", synthetic: true, text: "交接" },
  ]);
  await hooks.event({ event: { type: "message.updated", properties: {} } });
  await hooks.event({ event: { type: "session.idle", properties: { sessionID: "a" } } });
  await hooks.dispose();
  expect(calls()).toMatchObject([
    ["session.created", { cwd: "/shop", properties: { info: { id: "a" } } }],
    ["chat.message", { cwd: "/shop", input: { sessionID: "a" }, output: { parts: [{ text: "Hi" }] } }],
    ["session.idle", { properties: { sessionID: "a" } }],
    ["dispose", { cwd: "/shop", properties: { sessionID: "a" } }],
  ]);
});

test("only a failed tool starts a process, and a subagent is given nothing", async () => {
  const { hooks, calls, prompt, create } = await loadPlugin(replyWithContext);
  const runTool = async (sessionID, metadata) => {
    const output = { output: "out", metadata };
    await hooks["tool.execute.after"]({ sessionID }, output);
    return output.output;
  };
  expect([await runTool("a", { exit: 0 }), await runTool("a"), calls()]).toEqual(["out", "out", []]);
  expect(await runTool("a", { exit: 1 })).toBe("out\n\n交接");
  create({ id: "child", parentID: "a" });
  for (const id of ["child", "resumed child"])
    expect([await prompt(id), await runTool(id, { exit: 1 })]).toEqual([[], "out"]);
});

test("opencode 2 gets the same, and reports its events in the terms of version 1", async () => {
  const { plugin, calls } = await loadPlugin(replyWithContext);
  const [hooks, injectedMessages, signals] = [{}, [], new EventEmitter()];
  const hook = async (name, handler) => Object.assign(hooks, { [name]: handler });
  const get = async ({ sessionID }) => ({ parentID: sessionID === "child" ? "a" : undefined });
  const stop = await plugin.setup({
    location: { directory: "/bakery" },
    session: { hook, get, synthetic: async (message) => injectedMessages.push(message) },
    tool: { hook },
    event: {
      async *subscribe() {
        await once(signals, "turn");
        for (const sessionID of ["another folder's", "a"])
          yield { type: "session.execution.succeeded", data: { sessionID } };
        signals.emit("events");
      },
    },
  });
  for (const sessionID of ["a", "child"]) await hooks.prompt({ sessionID, prompt: { text: "Hi" }, delivery: "steer" });
  expect(injectedMessages).toEqual([{ sessionID: "a", text: "交接", delivery: "steer", resume: false }]);
  const result = { content: [{ type: "text", text: "out" }], metadata: { exit: 1 } };
  const call = { sessionID: "a", tool: "shell", input: { command: "make" }, result };
  await hooks["execute.after"](call);
  expect(call.result.content.map(({ text }) => text)).toEqual(["out", "交接"]);
  signals.emit("turn");
  await once(signals, "events");
  await stop();
  const events = calls().map(([event, payload]) => opencodeHooks.parsePayload(payload, opencodeHooks.events[event]));
  expect(events.filter(({ session }) => session !== "child")).toEqual(
    [
      { moment: "prompt", text: "Hi" },
      { moment: "failure", text: "out", call: { name: "shell", input: { command: "make" } } },
      { moment: "progress" },
      { moment: "end" },
    ].map((event) => ({ ...event, session: "a", folder: "/bakery" })),
  );
});

test.each([undefined, "echo nonsense; exit 2", "exec sleep 60"])(
  "with a shim that runs %j, the chat goes on",
  async (reply) => {
    const { hooks, prompt } = await loadPlugin(reply);
    expect(await prompt("a")).toEqual([]);
    for (const name of ["event", "chat.message", "tool.execute.after"]) expect(await hooks[name]()).toBeUndefined();
  },
);
