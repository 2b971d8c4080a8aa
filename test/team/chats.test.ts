import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readMisses } from "../../src/hooks/process/misses.ts";
import { parseChat } from "../../src/text/chat/chat-file.ts";
import { eventually } from "../support/daemon.ts";
import { fireHook, killedChat } from "../support/hooks.ts";
import { filesUnder } from "../support/sandbox.ts";
import { team } from "../support/team.ts";
import { LiveChat } from "../support/transcripts.ts";

const secret = `ghp_${"Zq8Lm3Xv9Rt2".repeat(3)}`;
const textsIn = (folder, kind) =>
  Object.keys(filesUnder(folder))
    .filter((path) => path.startsWith(`${kind}/`) && path.endsWith(".md"))
    .map((path) => readFileSync(join(folder, path), "utf8"));
const turnsIn = (folder) => textsIn(folder, "history").flatMap((text) => parseChat(text).turns.map(({ text }) => text));
const stagedBy = ({ box }) =>
  turnsIn(
    join(box.home, "staging", Object.keys(filesUnder(join(box.home, "staging")))[0].split("/")[0], "users/mate/memory"),
  );

test("only redacted turns are sent, each once, and those that waited for the server follow", async () => {
  const { proxy, teamClient, folder, server } = await team();
  const [a, b] = [await teamClient("here"), await teamClient("there")];
  a.box.configure({ ignorePaths: ["customers/"] });
  const chat = new LiveChat(a.box, a.cwd)
    .ask(
      `Always use pnpm in this project, never npm. Deploy the walrus with ${secret}. <private>my diagnosis</private>`,
    )
    .call("Bash", { command: "cat customers/zanzibar.csv" }, "Error: zanzibar", true)
    .answer("It is deployed.");
  expect(await a.ams("history", "import", "--dry-run")).toMatchObject({ imported: 1 });
  expect(proxy.sentTo("relay_chats")).toEqual([]);
  expect(await a.ams("history", "import")).toMatchObject({ imported: 1, redactions: 1, candidates: 1, skipped: [] });
  expect((await b.ams("search", "walrus")).results).toMatchObject([{ source: { session_id: chat.id } }]);
  expect(textsIn(folder, "sessions")).toHaveLength(1);
  await a.ams("history", "import");
  expect(proxy.sentTo("relay_chats")).toHaveLength(1);

  proxy.state = "down";
  chat.ask("Now the narwhal.").answer("It is deployed.");
  expect((await a.ams("history", "import")).error).toMatchObject({ code: "DAEMON_UNAVAILABLE" });
  expect((await a.ams("doctor")).findings[0].message).toBe("The server lacks turns of 1 chat.");
  proxy.state = "up";
  await a.ams("history", "import");
  expect(proxy.sentTo("relay_chats")[1].chats).toMatchObject([
    { follows: 2, turns: [{ text: "Now the narwhal." }, {}] },
  ]);

  await a.ams("history", "reset");
  await a.ams("history", "import");
  expect(proxy.sentTo("relay_chats")).toHaveLength(3);
  expect(turnsIn(folder)).toEqual(stagedBy(a));
  expect(turnsIn(folder)).toHaveLength(4);
  expect(JSON.stringify(proxy.requests)).not.toMatch(new RegExp(`${secret}|diagnosis|zanzibar`));
  expect(Object.keys(filesUnder(join(server.root, "users"))).filter((path) => !path.startsWith("mate/"))).toEqual([]);
});

test("a chat too long for one request arrives whole, also after the server has lost some of it or refuses another", async () => {
  const { proxy, teamClient, folder } = await team();
  const a = await teamClient("here");
  const chat = new LiveChat(a.box, a.cwd);
  for (let step = 0; step < 70; step++)
    chat.ask(`Step ${step}. ${"Carry on as planned. ".repeat(600)}`).answer("It is deployed.");
  await a.ams("history", "import");
  expect(proxy.sentTo("relay_chats")).toHaveLength(2);
  expect(turnsIn(folder).toSorted()).toEqual(stagedBy(a).toSorted());

  const last = join(
    folder,
    Object.keys(filesUnder(folder)).find((path) => path.endsWith(".3.md")),
  );
  writeFileSync(last, readFileSync(last, "utf8").replace(/\n## User[^#]*## Assistant[^#]*$/, ""));
  expect(turnsIn(folder)).toHaveLength(138);
  chat.ask("One more.");
  await a.ams("history", "import");
  expect(turnsIn(folder).toSorted()).toEqual(stagedBy(a).toSorted());
  expect(turnsIn(folder)).toHaveLength(141);

  // The server refuses an id that looks like a secret.
  new LiveChat(a.box, a.cwd, { id: secret }).ask("Feed the walrus.");
  chat.answer("That is all.");
  expect((await a.ams("history", "import")).skipped).toMatchObject([{ reason: expect.stringContaining("session_id") }]);
  expect(turnsIn(folder)).toHaveLength(142);
});

test("the server screens what any program sends, and keeps it in the token's folder", async () => {
  const { server, token, folder } = await team();
  const project = encodeURIComponent('identity:{"name":"shop","aliases":["name:shop"]}');
  const headers = { authorization: `Bearer ${token}`, "x-ams-user": "dev", "x-ams-project": project };
  const post = async (name, body) => (await server.http(`/api/v1/memory/${name}`, { body, headers })).json;
  const date = "2026-03-10T12:00:00.000Z";
  const text = `Walrus ${secret} <private>my diagnosis</private>`;
  const chat = { agent: "codex", session_id: "../../up", date, title: text, turns: [{ kind: "prompt", text }] };
  expect((await post("relay_chats", { chats: [chat] })).chats).toEqual([{ outcome: "imported", turns: 1 }]);
  expect((await post("relay_chats", { chats: [chat] })).chats).toEqual([{ outcome: "unchanged", turns: 1 }]);
  expect((await post("relay_chats", { chats: [{ ...chat, follows: 5 }] })).chats[0].outcome).toBe("out_of_step");
  expect((await post("relay_chats", { chats: [{ ...chat, agent: "../dev" }] })).error.code).toBe("INVALID_INPUT");
  expect((await post("relay_chats", { chats: [{ ...chat, session_id: secret }] })).error.code).toBe("SECRET_DETECTED");

  const lists = { earlier: [], requests: [], done: [text], failed: [], open_questions: [], next_steps: [], files: [] };
  const handoff = { id: "h-1", date, follows: [], goal: text, branch: text, ...lists };
  expect(await post("relay_leave_handoffs", { handoffs: [handoff] })).toEqual({ stored: 1 });
  expect(await post("relay_leave_handoffs", { handoffs: [handoff] })).toEqual({ stored: 0 });
  expect((await post("relay_leave_handoffs", { handoffs: [{ ...handoff, id: "../h-1" }] })).error.code).toBe(
    "INVALID_INPUT",
  );
  const stored = filesUnder(join(server.root, "users"));
  expect(Object.keys(stored).map((path) => path.split("/", 3).join("/"))).toEqual(
    ["handoffs", "history", "sessions"].map((kind) => `mate/memory/${kind}`),
  );
  expect(JSON.stringify(stored)).not.toMatch(new RegExp(`${secret}|diagnosis`));

  await post("relay_forget", { match: "walrus", yes: true });
  expect(await post("relay_leave_handoffs", { handoffs: [handoff] })).toEqual({ stored: 0 });
  expect(JSON.stringify(filesUnder(folder))).not.toContain("Walrus");
});

test("a chat that the team client has repaired is repaired on the server, from its first turn to its last", async () => {
  const { server, token, folder } = await team();
  const times = [1, 2, 3].map((minute) => `2026-03-10T12:0${minute}:00.000Z`);
  const send = (...texts) => {
    const turns = texts.map((text, index) => ({ kind: "prompt", at: times[index], text }));
    const body = { chats: [{ agent: "codex", session_id: "a", date: times[0], turns }] };
    return server.http("/api/v1/memory/relay_chats", { body, headers: { authorization: `Bearer ${token}` } });
  };
  await send("# Files mentioned by the user:\nFix the logo", "<agent-message>", "Log in as tiger");
  await send("Fix the logo", "And the footer", "Log in as [REDACTED]");
  expect(turnsIn(folder)).toEqual(["Fix the logo", "And the footer", "Log in as [REDACTED]"]);
});

test("what is forgotten from one team client stays gone, and no other user's text is reported", async () => {
  const { teamClient, folder, server, tokenFor } = await team();
  const [a, b] = [await teamClient("here"), await teamClient("there")];
  const forgottenChat = new LiveChat(a.box, a.cwd).ask("Feed the walrus.").answer("Fed.");
  const kept = new LiveChat(a.box, a.cwd).ask("Count the seals.").answer("The narwhal ate one.").ask("Count again.");
  await a.ams("history", "import");
  await a.ams("finalize-session", "--session-id", forgottenChat.id);
  expect(textsIn(folder, "handoffs").join()).toContain("Feed the walrus.");
  await b.exec(["write", "own.md", "--body", "A narwhal"], { AMS_TOKEN: await tokenFor("other") });
  await server.ams("sync");

  expect(await b.ams("forget", forgottenChat.id)).toMatchObject({ applied: true });
  const { commits, changes } = await a.ams("forget", "--match", "narwhal", "--yes");
  expect(changes.length).toBeGreaterThan(0);
  expect(JSON.stringify(commits)).not.toContain("other");
  forgottenChat.ask("Feed the walrus again.");
  kept.answer("Four.");
  await a.ams("history", "reset");
  await a.ams("history", "import");
  expect(turnsIn(folder)).toEqual(["Count the seals.", "Count again.", "Four."]);
  expect(stagedBy(a)).toEqual(turnsIn(folder));
  expect(textsIn(folder, "handoffs").join()).not.toMatch(/walrus|narwhal/);
  expect((await a.ams("forget", "no-such-chat")).error.code).toBe("NOT_FOUND");
});

test("hooks capture, hand off between two team clients and recall from the server, and keep working while it is down", async () => {
  const { proxy, teamClient, folder } = await team();
  const [a, b] = [await teamClient("here"), await teamClient("there")];
  for (const client of [a, b]) await client.ams("project", "start", "--agent", "claude");
  const learn = async (...args) => a.ams("approve", (await a.ams("remember", ...args)).candidates[0].id);
  await learn("Money is always in integer cents.", "--pinned");
  await learn("The staging broker rejects mooncake manifests larger than 4 MB; split manifests before upload.");

  const chat = killedChat(a.box, a.cwd).ask(`Use ${secret} <private>my diagnosis</private>`);
  const ended = await fireHook(a.box, "claude", "SessionEnd", { session_id: chat.id, cwd: a.cwd }, { cwd: a.cwd });
  expect(ended).toMatchObject({ status: 0, stderr: "" });
  await eventually(() =>
    expect([textsIn(folder, "handoffs").length, turnsIn(folder).length]).toEqual([1, stagedBy(a).length]),
  );

  const brief = await b.sendHookEvent("next", "start");
  expect(brief).toContain("Goal: Move the mooncake orders");
  expect(brief).toContain("integer cents");
  const text = `Why does the staging broker reject mooncake manifests larger than 4 MB? <private>${secret} diagnosis</private>`;
  expect(await b.sendHookEvent("next", "prompt", { text })).toContain("split manifests before upload");
  expect(await b.sendHookEvent("third", "start")).not.toContain("Hand-off");
  expect((await b.ams("recalls")).recalls).toHaveLength(3);
  await eventually(async () => expect((await a.ams("usage")).calls).toBe(3));

  proxy.state = "down";
  killedChat(b.box, b.cwd, { began: new Date().toISOString() }).ask("Work on the train.");
  expect(await b.sendHookEvent("offline", "start")).toContain("Work on the train.");
  proxy.state = "silent";
  const payload = { session_id: "waiting", cwd: b.cwd, source: "startup" };
  expect(await fireHook(b.box, "claude", "SessionStart", payload, { cwd: b.cwd })).toMatchObject({
    status: 0,
    stderr: "",
  });
  proxy.state = "up";
  proxy.dropConnections();
  await eventually(() => expect(turnsIn(folder)).toContain("Work on the train."));
  await eventually(() => expect(textsIn(folder, "handoffs")).toHaveLength(2));
  expect(JSON.stringify(proxy.requests)).not.toMatch(new RegExp(`${secret}|diagnosis`));
});

test("a hook with AMS_URL is not answered from a project's local memory, and sends none of it", async () => {
  const { proxy, teamClient } = await team();
  const a = await teamClient("here");
  await a.exec(["project", "start", "--repo", "default_repo"], { AMS_URL: undefined });
  killedChat(a.box, a.cwd);
  expect(await a.sendHookEvent("next", "start")).toBeUndefined();
  expect(readMisses(a.box.home)).toMatchObject([{ detail: expect.stringContaining("ams project start") }]);
  expect(proxy.requests).toEqual([]);
});

test("setup sends the chosen chats, and each checkout that an agent then works in goes to the server", async () => {
  const { teamClient, folder, proxy } = await team();
  const a = await teamClient("here");
  new LiveChat(a.box, a.cwd).ask("Feed the walrus.").answer("Fed.");
  const output = await a.ams("setup", "--agent", "claude", "--yes");
  expect(output).toMatchObject({ passed: true, user: "mate", memory_dir: proxy.url, conversations: 1 });
  expect(turnsIn(folder)).toEqual(["Feed the walrus.", "Fed."]);

  const { cwd } = await teamClient("later");
  const chat = new LiveChat(a.box, cwd).ask("Count the seals.");
  await fireHook(a.box, "claude", "SessionEnd", { session_id: chat.id, cwd }, { cwd, env: { AMS_URL: undefined } });
  await eventually(() => expect(turnsIn(folder)).toContain("Count the seals."));
});

test("what was forgotten in a local memory is not sent once the project moves to a server", async () => {
  const { teamClient, folder } = await team();
  const a = await teamClient("here");
  const locally = (...args) => a.exec(args, { AMS_URL: undefined, AMS_TOKEN: undefined });
  const gone = new LiveChat(a.box, a.cwd).ask("Where does the quokka live?").answer("On an island.");
  new LiveChat(a.box, a.cwd).ask("Where does the walrus live?").answer("On the ice.");
  await locally("history", "import");
  expect((await locally("forget", gone.id)).json.applied).toBe(true);
  await a.ams("history", "import");
  expect(turnsIn(folder)).toEqual(["Where does the walrus live?", "On the ice."]);
});
