import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pluginSource } from "../../src/agents/opencode/plugin.ts";
import { newFolder } from "../support/git.ts";

const answers = `echo '{"hookSpecificOutput":{"additionalContext":"交接"}}'`;

/** The plugin, with a launcher that notes each call and then runs `reply`; with none, there is no AMS. */
async function loaded(reply?: string) {
  const home = newFolder("我的 ams");
  const log = join(home, "calls");
  mkdirSync(join(home, "bin"));
  const script = `#!/bin/sh\n[ $3 = session.created ] && sleep 0.2\nprintf '["%s",%s]\\n' "$3" "$(cat)" >> '${log}'\n${reply}`;
  if (reply) writeFileSync(join(home, "bin", "ams"), script, { mode: 0o755 });
  const { Ams } = await import(`data:text/javascript,${encodeURIComponent(pluginSource(home, "user"))}`);
  const client = { session: { get: async ({ path }) => ({ data: { parentID: path.id === "resumed child" && "a" } }) } };
  const load = () => Ams({ directory: "/shop", client });
  const calls = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").map(JSON.parse) : []);
  const hooks = await load();
  async function prompt(sessionID) {
    const output = { message: { id: "msg" }, parts: [{ id: "prt_0001", type: "text", text: "Hi" }] };
    await hooks["chat.message"]({ sessionID }, output);
    return output.parts.slice(1);
  }
  const create = (info) => hooks.event({ event: { type: "session.created", properties: { info } } });
  return { hooks, load, calls, prompt, create };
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

test.each([undefined, "echo nonsense; exit 2", "exec sleep 60"])(
  "with the launcher %j, the chat goes on",
  async (reply) => {
    const { hooks, prompt } = await loaded(reply);
    expect(await prompt("a")).toEqual([]);
    for (const name of ["event", "chat.message", "tool.execute.after"]) expect(await hooks[name]()).toBeUndefined();
  },
);
