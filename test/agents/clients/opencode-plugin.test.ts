import { EventEmitter, once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { opencodeHooks } from "../../../src/agents/clients/opencode/hooks.ts";
import { renderPlugin } from "../../../src/agents/clients/opencode/plugin.ts";
import { newFolder } from "../../support/git.ts";

const answers = `echo '{"hookSpecificOutput":{"additionalContext":"交接"}}'`;

/** The plugin, with a launcher that notes each call and then runs `reply`; with none, there is no AMS. */
async function loaded(reply?: string) {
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

test("a session's start is told before its first prompt, which gets the context, and its end once", async () => {
  const { hooks, load, calls, prompt, create } = await loaded(answers);
  expect(await load()).toEqual({}); // the other of the user's and the project's copy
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
  const { hooks, calls, prompt, create } = await loaded(answers);
  const after = async (sessionID, metadata) => {
    const output = { output: "out", metadata };
    await hooks["tool.execute.after"]({ sessionID }, output);
    return output.output;
  };
  expect([await after("a", { exit: 0 }), await after("a"), calls()]).toEqual(["out", "out", []]);
  expect(await after("a", { exit: 1 })).toBe("out\n\n交接");
  create({ id: "child", parentID: "a" });
  for (const id of ["child", "resumed child"])
    expect([await prompt(id), await after(id, { exit: 1 })]).toEqual([[], "out"]);
});

test("opencode 2 gets the same, and AMS is told in the terms of version 1", async () => {
  const { plugin, calls } = await loaded(answers);
  const [hooks, added, ended] = [{}, [], new EventEmitter()];
  const hook = async (name, handler) => Object.assign(hooks, { [name]: handler });
  const get = async ({ sessionID }) => ({ parentID: sessionID === "child" ? "a" : undefined });
  const stop = await plugin.setup({
    location: { directory: "/bakery" },
    session: { hook, get, synthetic: async (message) => added.push(message) },
    tool: { hook },
    event: {
      async *subscribe() {
        await once(ended, "turn");
        for (const sessionID of ["another folder's", "a"])
          yield { type: "session.execution.succeeded", data: { sessionID } };
        ended.emit("events");
      },
    },
  });
  for (const sessionID of ["a", "child"]) await hooks.prompt({ sessionID, prompt: { text: "Hi" }, delivery: "steer" });
  expect(added).toEqual([{ sessionID: "a", text: "交接", delivery: "steer", resume: false }]);
  const result = { content: [{ type: "text", text: "out" }], metadata: { exit: 1 } };
  const call = { sessionID: "a", tool: "shell", input: { command: "make" }, result };
  await hooks["execute.after"](call);
  expect(call.result.content.map(({ text }) => text)).toEqual(["out", "交接"]);
  ended.emit("turn");
  await once(ended, "events");
  await stop();
  const told = calls().map(([event, payload]) => opencodeHooks.parsePayload(payload, opencodeHooks.events[event]));
  expect(told.filter(({ session }) => session !== "child")).toEqual(
    [
      { moment: "prompt", text: "Hi" },
      { moment: "failure", text: "out", call: { name: "shell", input: { command: "make" } } },
      { moment: "progress" },
      { moment: "end" },
    ].map((happening) => ({ ...happening, session: "a", folder: "/bakery" })),
  );
});

test.each([undefined, "echo nonsense; exit 2", "exec sleep 60"])(
  "with the launcher %j, the chat goes on",
  async (reply) => {
    const { hooks, prompt } = await loaded(reply);
    expect(await prompt("a")).toEqual([]);
    for (const name of ["event", "chat.message", "tool.execute.after"]) expect(await hooks[name]()).toBeUndefined();
  },
);
