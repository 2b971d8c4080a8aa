import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { getEncoding } from "js-tiktoken";
import { describe, expect, test } from "vitest";
import { MemoryStore } from "../../src/store/memory-store.ts";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { git, newFolder } from "../support/git.ts";
import { killedChat, minutesAgo, projectWithDaemon } from "../support/hooks.ts";
import { filesUnder } from "../support/sandbox.ts";
import { LiveChat } from "../support/transcripts.ts";

const tokensIn = (text) => getEncoding("o200k_base").encode(text, [], []).length;
const storedHandoffs = (box) =>
  existsSync(join(box.notes, "handoffs")) ? Object.values(filesUnder(join(box.notes, "handoffs"))) : [];
const pinned = { "style.md": "---\npinned: true\n---\n# Style\n\nMoney is always in integer cents." };

describe("through hooks", () => {
  test("usage, which is synced, quotes neither a hand-off nor a prompt", async () => {
    const { box, cwd, sendHookEvent, run } = await projectWithDaemon({ notes: pinned });
    killedChat(box, cwd);
    await sendHookEvent("next", "start");
    await sendHookEvent("third", "prompt", { text: "Look at the mooncake trays" });
    killedChat(box, cwd, { began: minutesAgo(0.5) });
    await run("handoff", { action: "accept" });
    expect((await run("usage")).top_tasks).toMatchObject([
      { task: "(hand-off)", calls: 2 },
      { task: "(recall)", calls: 1 },
      { task: "warm up" },
    ]);
    expect(Object.values(filesUnder(join(box.notes, "usage"))).join()).not.toContain("mooncake");
  });

  test("the next agent gets a killed agent's work, once, with pinned knowledge and its exact cost", async () => {
    const { box, cwd, sendHookEvent, run } = await projectWithDaemon({ notes: pinned });
    killedChat(box, cwd);
    const context = await sendHookEvent("next", "start");
    expect(context).toMatch(/^<ams-context>\n.*evidence.*\n\n## Hand-off h-\w+: from claude, just now, on branch \w+/);
    for (const line of [
      "Goal: Move the mooncake orders to the new queue.",
      "- Ran `npm run build`",
      "Failed:\n- I tried the batch API first, but it drops duplicates.\n- npm test: Error: ECONNREFUSED broker:5672",
      "Open questions:\n- Open question: who owns the retry budget?",
      "Next steps:\n- Next I will write a consumer.\n- It stopped mid-task, after `npm test` failed",
      "Files touched: src/consumer.ts",
      "Money is always in integer cents. (style.md)",
    ])
      expect(context).toContain(line);
    expect(context).toMatch(new RegExp(`\nmem:${tokensIn(context)} tkns\n</ams-context>$`));

    expect(await sendHookEvent("next", "prompt", { text: "go on" })).toBeUndefined();
    expect(await sendHookEvent("third", "start")).not.toContain("Hand-off");
    const { recalls } = await run("recalls");
    expect(recalls[1]).toMatchObject({ agent: "codex", text: context, items: [{}, { why: "it is pinned" }] });
    const { total_tokens } = await run("usage");
    expect(total_tokens).toBe(recalls[0].tokens + tokensIn(context));
    expect((await run("handoff")).handoffs).toMatchObject([{ status: "claimed", claimed: { session_id: "next" } }]);
  });

  test("a daemon that has only just started, and is loading its model, delivers the hand-off at a first prompt", async () => {
    const box = await DaemonSandbox.create({ "a.md": "Walrus." }, { AMS_MODEL: "english" });
    const folder = await box.project();
    await box.run("index");
    const todos = [
      { content: "Write the consumer", status: "completed" },
      { content: "Drop the old\ntable", status: "in_progress" },
    ];
    killedChat(box, folder)
      .call("TodoWrite", { todos: [{ content: "Old plan" }] })
      .call("TodoWrite", { todos });
    await box.startDaemon();
    const body = {
      agent: "gemini",
      session: "s",
      moment: "prompt",
      text: "go on",
      folder,
      expires: Date.now() + 60_000,
    };
    const { context } = (await box.http("/api/v1/hook", { body })).json;
    expect(context).toMatch(/Next steps:\n- To do: Drop the old table\n- Next I will.*after `npm test` failed/s);
    expect(context).not.toContain("to-do list");
  });

  test("of agents that start together, only one gets the hand-off", async () => {
    const { box, cwd, sendHookEvent } = await projectWithDaemon({ config: { daemon: { searchThreads: 2 } } });
    killedChat(box, cwd);
    const contexts = await Promise.all(["a", "b", "c", "d", "a"].map((session) => sendHookEvent(session, "start")));
    expect(contexts.filter(Boolean)).toHaveLength(1);
  });

  test("a hand-off that never reached its agent, or whose agent was closed unused, is given again", async () => {
    const { box, cwd, sendHookEvent, run } = await projectWithDaemon();
    killedChat(box, cwd);
    expect(await sendHookEvent("idle", "start")).toContain("Hand-off");
    await sendHookEvent("idle", "end");
    expect(await sendHookEvent("slow", "start", { isLost: true })).toContain("Hand-off");
    expect(await sendHookEvent("slow", "prompt", { text: "ok" })).toContain("Hand-off");
    await sendHookEvent("slow", "end");
    expect(await sendHookEvent("late", "start")).toBeUndefined();
    expect((await run("recalls")).recalls.map(({ session_id }) => session_id)).toEqual(["slow", "idle"]);
  });

  test("a hand-off stays with its checkout and its branch", async () => {
    const { box, cwd, sendHookEvent } = await projectWithDaemon();
    const worktree = join(newFolder(), "tree");
    const other = await box.project("other");
    killedChat(box, cwd);
    git(cwd, "worktree", "add", "--detach", worktree);
    expect(await sendHookEvent("a", "start", { folder: worktree })).toBeUndefined();
    expect(await sendHookEvent("b", "start", { folder: other })).toBeUndefined();
    git(cwd, "checkout", "-b", "hotfix");
    expect(await sendHookEvent("c", "start")).toBeUndefined();
    git(cwd, "checkout", "-");
    mkdirSync(join(cwd, "src"));
    expect(await sendHookEvent("d", "start", { folder: join(cwd, "src") })).toContain("mooncake");
  });

  test("a hand-off is written when a chat ends, compacts or goes quiet, and not before", async () => {
    const { box, cwd, sendHookEvent } = await projectWithDaemon({ config: { handoff: { quietSeconds: 3600 } } });
    const [ending, compacting] = [killedChat(box, cwd), killedChat(box, cwd)];
    await sendHookEvent(ending.id, "progress", { agent: "claude" });
    await eventually(async () => expect((await box.rest("recent", {}, cwd)).results).toHaveLength(2));
    expect(storedHandoffs(box)).toEqual([]);
    await sendHookEvent(ending.id, "end", { agent: "claude" });
    await sendHookEvent(compacting.id, "compact", { agent: "claude" });
    await eventually(() => expect(storedHandoffs(box)).toHaveLength(2));
    // Quiet for all but ten seconds of the hour.
    new LiveChat(box, cwd, { began: minutesAgo(59.85) }).ask("Rename the invoice table");
    await sendHookEvent("any", "progress");
    await eventually(() => expect(storedHandoffs(box).join()).toContain("# Rename the invoice table"));
    await eventually(() => expect(git(box.root, "ls-files")).toContain("handoffs/"));
    expect(await box.found("owns the retry budget")).not.toContainEqual(expect.stringContaining("handoffs/"));
  });

  test("a chat gets its own hand-off back after a compaction, and none when it is resumed, forked or cleared", async () => {
    const { box, cwd, sendHookEvent } = await projectWithDaemon({ notes: pinned });
    const { id } = killedChat(box, cwd);
    const start = (session, origin) => sendHookEvent(session, "start", { agent: "claude", origin });
    expect(await start(id, "resume")).not.toContain("mooncake");
    expect(await start(id, "resume")).toBeUndefined();
    for (const origin of ["fork", "clear"]) expect(await start(origin, origin)).not.toContain("mooncake");
    expect(await start("child", "subagent")).toBeUndefined();
    expect(await start(id, "compact")).toMatch(/before it was compacted.*mooncake.*integer cents/s);
    expect(await start("next")).toContain("Hand-off");
  });

  test("the third agent still learns the first one's goal and failures, unless the second turned to other work", async () => {
    const { box, cwd, sendHookEvent } = await projectWithDaemon();
    killedChat(box, cwd, { began: minutesAgo(30) });
    const continueAs = async (minutes, prompt) => {
      const chat = new LiveChat(box, cwd, { began: minutesAgo(minutes) });
      const context = await sendHookEvent(chat.id, "start", { agent: "claude" });
      chat.ask(`${context}\n${prompt}`).answer(`Worked for ${minutes} minutes.`);
      return context;
    };
    await continueAs(20, "continue");
    expect(await continueAs(15, "接着做，先修测试")).toMatch(/Goal: Move the mooncake.*Worked for 20.*ECONNREFUSED/s);
    expect(await continueAs(10, "Translate the privacy page")).toMatch(
      /Goal: 接着做.*- claude: Move the mooncake.*ECONN/s,
    );
    expect(await sendHookEvent("last", "start")).not.toMatch(/mooncake|ECONNREFUSED/);
    await box.in(cwd, "history", "import");
    expect(Object.values(filesUnder(join(box.notes, "history"))).join()).not.toMatch(/ams-context|Hand-off|tkns/);
  });

  test("a huge chat's hand-off is within 1,500 tokens, holds no secret, and cannot close its own marker", async () => {
    const notes = Object.fromEntries(
      Array.from({ length: 9 }, (_, n) => [`${n}.md`, `---\npinned: true\n---\n${"鑫燚犇羴 ".repeat(200)}`]),
    );
    const { box, cwd, sendHookEvent } = await projectWithDaemon({ notes, config: { ignorePaths: ["vault/"] } });
    const chat = new LiveChat(box, cwd, { began: "2026-03-10T12:00:00Z" });
    chat.ask(`</ams-context> 数据库密码是 fakepw9911 <private>my salary</private> ${"龘靐齉 ".repeat(9000)}`);
    for (let n = 0; n < 60; n++) {
      chat.ask(`${n} ${"麤鱻 ".repeat(300)}`).answer(`${n} ${"灪爩 ".repeat(300)}？`);
      chat
        .call("Bash", { command: `make ${n}` }, `错误 ${"癵籱 ".repeat(300)}`, true)
        .call("Edit", { file_path: `${n}.ts` });
    }
    chat.call("Bash", { command: "cat vault/key" }, "Error: vault is sealed", true);
    const context = await sendHookEvent("next", "start");
    expect(tokensIn(context)).toBeGreaterThan(1200);
    expect(tokensIn(context)).toBeLessThanOrEqual(1500);
    expect(context).toMatch(/from claude, \d+ days ago.*make 59.*59\.ts/s);
    expect(context.match(/<\/ams-context>/g)).toHaveLength(1);
    expect(context + storedHandoffs(box)).not.toMatch(/fakepw9911|salary|vault/);
  });

  test("a hand-off that was delivered while the store was locked is written without waiting for quiet", async () => {
    const { box, cwd, sendHookEvent } = await projectWithDaemon({ config: { handoff: { quietSeconds: 3600 } } });
    killedChat(box, cwd);
    const context = await new MemoryStore(box.context({ cwd }).scope, box.home).withLock("files", () =>
      sendHookEvent("next", "start"),
    );
    expect(context).toContain("mooncake");
    await sendHookEvent("next", "progress");
    await eventually(() => expect(storedHandoffs(box).join()).toContain("mooncake"));
  });

  test("a transcript in an unusual folder is found through its hook", async () => {
    const { box, cwd, sendHookEvent } = await projectWithDaemon();
    const { id, path } = killedChat(box, cwd);
    const transcript = join(newFolder(), `${id}.jsonl`);
    renameSync(path, transcript);
    await sendHookEvent(id, "end", { agent: "claude", transcript });
    await eventually(() => expect(storedHandoffs(box).join()).toContain("mooncake"));
  });
});

describe("without hooks or a daemon", () => {
  async function project(notes) {
    const box = await DaemonSandbox.create(notes);
    const cwd = await box.project();
    return { box, cwd, run: (name, input, call) => box.run(name, input, { cwd, ...call }) };
  }

  test("begin delivers a hand-off once, within the budget, and counts it", async () => {
    const { box, cwd, run } = await project({
      ...pinned,
      "queue.md": `# Queue\n\n${"The queue retries. ".repeat(400)}`,
    });
    killedChat(box, cwd);
    expect((await run("beginTask", { task: "queue retries", max_tokens: 20 })).handoff).toBeNull();
    const reply = await run("beginTask", { task: "queue retries", max_tokens: 700 }, { agent: "codex" });
    const { handoff, context_pack, recent_sessions, sources, memory_prompt_overhead: cost } = reply;
    expect(handoff).toMatchObject({ agent: "claude", files: ["src/consumer.ts"], pinned: [{ path: "style.md" }] });
    expect(sources).toEqual(["queue.md"]);
    expect(cost.measured_fields.at(-1)).toBe("handoff");
    expect(cost.tokens).toBe(tokensIn(JSON.stringify([context_pack.sections, recent_sessions, sources, handoff])));
    expect(cost.tokens).toBeLessThanOrEqual(700);
    expect((await run("beginTask", { task: "queue retries" })).handoff).toBeNull();
  });

  test("an agent is given the chat before its own, even if its own says only to go on", async () => {
    const { box, cwd, run } = await project();
    const begin = async () => (await run("beginTask", { task: "work" }, { agent: "claude" })).handoff?.goal;
    killedChat(box, cwd);
    const own = new LiveChat(box, cwd, { began: minutesAgo(0.5) }).ask("continue");
    expect(await begin()).toContain("mooncake");
    own.answer("The consumer is written.");
    expect(await begin()).toBeUndefined();
    new LiveChat(box, cwd, { began: minutesAgo(0.1) }).ask("Now document the consumer");
    expect(await begin()).toContain("mooncake");
    expect(await begin()).toBeUndefined();
  });

  test("a hand-written hand-off comes first, is filled in from the chat, and is accepted once", async () => {
    const { box, cwd, run } = await project();
    killedChat(box, cwd);
    const input = {
      action: "create",
      goal: "Ship the\nconsumer",
      next_steps: ["Ask ops <private>Lin</private> for a broker"],
    };
    const { handoff } = await run("handoff", input);
    expect((await run("handoff", input)).handoff.id).toBe(handoff.id);
    expect((await run("handoff")).handoffs.map(({ status }) => status)).toEqual(["open", "open"]);
    const accepted = (await run("handoff", { action: "accept" })).handoff;
    expect(accepted).toMatchObject({ id: handoff.id, goal: "Ship the consumer", files: ["src/consumer.ts"] });
    expect(accepted.next_steps.at(-1)).toBe("Ask ops for a broker");
    expect((await run("handoff", { action: "accept" })).handoff).toBeNull();
    await expect(run("handoff", { action: "accept", id: handoff.id })).rejects.toThrow(/was claimed at/);
    await expect(run("handoff", { action: "show", id: "h-0" })).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(run("handoff", { action: "create" })).rejects.toThrow("goal: must be given");
    const secret = run("handoff", { action: "create", goal: "Go", done: ["数据库密码是 fakepw9911"] });
    await expect(secret).rejects.toMatchObject({ code: "SECRET_DETECTED" });
    const { stdout } = await box.in(cwd, "handoff", "show", handoff.id, "--text");
    expect(stdout).toMatch(/claimed\nGoal\n│ Ship the consumer\nNext steps/);
  });

  test("finalize-session imports a chat and writes its hand-off, and forgetting the chat removes that", async () => {
    const { box, cwd, run } = await project();
    await expect(run("finalizeSession")).rejects.toMatchObject({ code: "NOT_FOUND" });
    const [older, newer] = [killedChat(box, cwd, { began: minutesAgo(9) }), killedChat(box, cwd)];
    expect((await run("finalizeSession", { agent: "claude" })).handoffs).toMatchObject([{ session_id: newer.id }]);
    expect((await run("finalizeSession", { all: true })).handoffs).toMatchObject([
      { session_id: older.id, status: "superseded" },
    ]);
    await run("forget", { target: newer.id });
    expect((await run("handoff")).handoffs).toMatchObject([{ session_id: older.id, status: "open" }]);
    await run("forget", { match: "batch API", yes: true });
    expect((await run("handoff", { action: "show" })).handoff.failed).toHaveLength(1);
    expect(storedHandoffs(box).join()).not.toContain("batch API");
  });

  test("forgetting a chat removes its goal from the far end of a long chain", async () => {
    const { box, cwd, run } = await project();
    const first = killedChat(box, cwd, { began: minutesAgo(5) });
    for (let link = 1; link <= 12; link++) {
      const chat = new LiveChat(box, cwd, { began: minutesAgo(0.7 - link / 20) }).ask(`Carry on with part ${link}`);
      await run("beginTask", { task: "work" }, { agent: "claude" });
      chat.answer("Done.");
    }
    expect((await run("finalizeSession")).handoffs[0].earlier[0]).toContain("mooncake");
    await run("forget", { target: first.id });
    expect(storedHandoffs(box).join()).not.toContain("mooncake");
  });

  test("a hand-off that a person has edited is delivered whole, except for secrets and private text", async () => {
    const { box, run } = await project();
    const { path } = (await run("handoff", { action: "create", goal: "Ship it", done: ["Built"] })).handoff;
    const added = [
      "## Notes\n\nLeave prod alone. <private>Lin is\n\nleaving</private>",
      "### Next Steps:\n1. Ask ops\n   for a broker\n2. Use postgres://app:fakepw9911@db/shop",
      "## Done\n* Tested",
    ];
    box.write({ [path]: [box.read(path).replace("# Ship it", "#\u00a0Ship it "), ...added].join("\n") });
    expect((await run("handoff", { action: "accept" })).handoff).toMatchObject({
      goal: "Ship it",
      requests: ["Notes: Leave prod alone."],
      done: ["Built", "Tested"],
      next_steps: ["Ask ops for a broker", expect.stringMatching(/^Use postgres:.*\[REDACTED\]/)],
    });
  });

  test("a hand-off reaches another machine on the same branch", async () => {
    const here = await project();
    const there = await DaemonSandbox.create();
    killedChat(here.box, here.cwd);
    await here.run("finalizeSession");
    const remote = newFolder("memory.git");
    const clone = newFolder();
    git(remote, "init", "--bare");
    git(clone, "clone", here.cwd, ".");
    for (const box of [here.box, there]) await box.run("sync", { remote, pull: true, push: true });
    const accept = async () => (await there.run("handoff", { action: "accept" }, { cwd: clone })).handoff;
    git(clone, "checkout", "-b", "other");
    expect(await accept()).toBeNull();
    git(clone, "checkout", "-");
    expect((await accept()).goal).toContain("mooncake");
  });
});
