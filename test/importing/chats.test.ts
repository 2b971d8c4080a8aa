import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseChat } from "../../src/text/chat/chat-file.ts";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { codeRepository, git, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { codexRows, jsonLines, LiveChat, put } from "../support/transcripts.ts";

const historyPathOf = ({ id }) => `history/claude/2026/03/${id}.md`;
const turnsOf = (box, chat) => parseChat(box.read(historyPathOf(chat))).turns.map(({ text }) => text);
const findChatIds = async (box, query, call, options) =>
  (await box.run("search", { query, ...options }, call)).results.map(({ source }) => source?.session_id);

test("a chat gives History, a summary and a candidate, under its own date, and a dry run gives nothing", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const chat = new LiveChat(box, cwd)
    .ask("Fix the walrus export. From now on always use pnpm in this repo.")
    .call("Bash", { command: "npm test" }, `Exit code 1\n${"noise\n".repeat(5000)}Error: ENOTUSK at the end`, true)
    .call("Edit", { file_path: join(cwd, "src", "export.ts") })
    .answer("The export works now.\n\nNext steps:\n- Add a test for narwhals");
  expect(await box.run("historyImport", { dry_run: true }, { cwd })).toMatchObject({ imported: 1, turns: 5 });
  expect(existsSync(join(box.notes, "history"))).toBe(false);
  expect(await box.run("historyImport", {}, { cwd })).toMatchObject({
    conversations: 1,
    imported: 1,
    turns: 5,
    candidates: 1,
    skipped: [],
  });

  const { results } = await box.run("search", { query: "ENOTUSK" }, { cwd });
  expect(results).toMatchObject([
    { type: "session", date: expect.stringMatching(/^2026-03-10/), source: { agent: "claude", session_id: chat.id } },
  ]);
  const summary = box.read(`sessions/2026/03/10/claude-${chat.id}.md`);
  for (const part of [
    "# Fix the walrus export",
    "> The export works now",
    "npm test: Error: ENOTUSK",
    "- Add a test for narwhals",
    "- `src/export.ts`",
  ])
    expect(summary).toContain(part);
  expect((await box.run("review", {}, { cwd })).candidates).toMatchObject([
    { content: expect.stringContaining("pnpm") },
  ]);
});

test("an import adds only new turns, opens nothing that is unchanged, and keeps what the client deletes", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const chats = ["walrus", "narwhal", "otter"].map((word) =>
    new LiveChat(box, cwd).ask(`Count the ${word}.`).answer("There are two."),
  );
  const run = () => box.run("historyImport", {}, { cwd });
  expect(await run()).toMatchObject({ imported: 3 });
  const before = filesUnder(box.root);
  box.write(
    {
      "no-open.cjs":
        'const fs = require("fs"), { openSync } = fs; fs.openSync = (path, ...rest) => /\\.claude/.test(path) ? process.exit(99) : openSync(path, ...rest);',
    },
    box.home,
  );
  const importWithoutOpening = () =>
    box.start(["history", "import"], { NODE_OPTIONS: `--require ${join(box.home, "no-open.cjs")}` }, cwd).finished;
  expect((await importWithoutOpening()).json).toMatchObject({
    conversations: 3,
    imported: 0,
    updated: 0,
    unchanged: 3,
  });

  expect(await box.run("historyReset", { before: "2020-01-01" }, { cwd })).toEqual({ reset: 0 });
  expect(await box.run("historyReset", {}, { cwd })).toEqual({ reset: 3 });
  expect((await importWithoutOpening()).status).toBe(99);
  expect(await run()).toMatchObject({ conversations: 3, unchanged: 3, new_turns: 0 });
  expect(filesUnder(box.root)).toEqual(before);

  const [grown, deleted, removedByHand] = chats;
  grown.ask("Count the walrus.").answer("Now there is a manatee.");
  rmSync(deleted.path);
  box.remove(historyPathOf(removedByHand));
  removedByHand.ask("And the sea otter?");
  expect(await run()).toMatchObject({ updated: 1, new_turns: 2 });
  expect(turnsOf(box, grown)).toEqual([
    "Count the walrus.",
    "There are two.",
    "Count the walrus.",
    "Now there is a manatee.",
  ]);
  expect([await findChatIds(box, "manatee"), await findChatIds(box, "narwhal")]).toEqual([[grown.id], [deleted.id]]);
  expect(existsSync(join(box.notes, historyPathOf(removedByHand)))).toBe(false);

  // The client rewrites the file, without its start.
  writeFileSync(grown.path, readFileSync(grown.path, "utf8").split("\n").slice(3).join("\n"));
  grown.ask("Is that a dugong?");
  await run();
  expect(turnsOf(box, grown).slice(2)).toEqual(["Count the walrus.", "Now there is a manatee.", "Is that a dugong?"]);
});

test("a chat belongs to the project of its folder, and another project's chats are imported only on request", async () => {
  const box = new Sandbox();
  const [shop, blog, off, teams] = ["shop", "blog", "off", "teams"].map((name) => codeRepository(name));
  const worktree = join(newFolder(), "branch");
  const clone = join(newFolder(), "clone");
  git(shop, "worktree", "add", worktree);
  git(shop, "clone", shop, clone);
  await box.run("projectDisable", {}, { cwd: off });
  await box.run("repoAdd", { name: "team", dir: newFolder() });
  await box.run("projectInit", {}, { cwd: teams, repository: "team" });
  await box.run("repoUse", { name: "default_repo" });
  const startChatsIn = (...folders) =>
    folders.map((folder) => new LiveChat(box, folder).ask("Find the walrus.").id).sort();
  const shopChats = startChatsIn(shop, join(shop, "src", "gone"), worktree, clone);
  const blogChats = startChatsIn(blog);
  const missingFolderChats = startChatsIn("/no/such/旧项目", "/no/such/旧项目");
  startChatsIn(off, teams);

  expect(await box.run("historyImport", {}, { cwd: shop })).toMatchObject({ imported: 4, other_sources: 5 });
  expect((await findChatIds(box, "walrus", { cwd: shop }, { all_projects: true })).sort()).toEqual(shopChats);
  expect(await box.run("historyImport", { all_projects: true }, { cwd: shop })).toMatchObject({
    imported: 3,
    conversations: 7,
  });
  expect([
    (await findChatIds(box, "walrus", { cwd: shop })).sort(),
    await findChatIds(box, "walrus", { cwd: blog }),
  ]).toEqual([shopChats, blogChats]);
  expect(await findChatIds(box, "walrus")).toEqual(expect.arrayContaining(missingFolderChats));
  expect((await box.run("projectList")).projects.map(({ name }) => name)).toEqual(["blog", "shop", "旧项目"]);
  expect(await box.run("historyStatus", { agent: "claude" }, { cwd: blog })).toMatchObject({
    conversations: 1,
    agents: [{ sources: 9, waiting: 0 }],
  });
});

test("a Codex chat that is archived stays one chat", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const steps = [
    ["ask", "Count the narwhals."],
    ["answer", "There are seven."],
  ];
  const live = put(
    box.home,
    ".codex/sessions/2026/03/10/rollout-chat.jsonl",
    jsonLines(codexRows(steps.slice(0, 1), { cwd })),
  );
  await box.run("historyImport", {}, { cwd });
  rmSync(live);
  put(box.home, ".codex/archived_sessions/rollout-chat.jsonl", jsonLines(codexRows(steps, { cwd })));
  expect(await box.run("historyImport", {}, { cwd })).toMatchObject({
    conversations: 1,
    turns: 2,
    imported: 0,
    updated: 1,
  });
});

test.each([false, true])(
  "a chat known by a hash joins its project once that is known (imported before: %s)",
  async (all_projects) => {
    const box = new Sandbox();
    const shop = codeRepository("shop");
    const blog = codeRepository("blog");
    put(box.home, ".gemini/tmp/1/chats/session-1.json", {
      sessionId: "hashed",
      projectHash: createHash("sha256").update(blog).digest("hex"),
      messages: [{ id: "1", type: "user", content: "Count the narwhals.", timestamp: "2026-03-10T12:00:00Z" }],
    });
    await box.run("historyImport", { all_projects }, { cwd: shop });
    const waiting = async (cwd) => (await box.run("historyStatus", { agent: ["gemini"] }, { cwd })).agents[0].waiting;
    expect([await waiting(shop), await waiting(blog)]).toEqual([0, 1]);

    expect(await box.run("historyImport", {}, { cwd: blog })).toMatchObject({ conversations: 1, other_sources: 0 });
    expect(await findChatIds(box, "narwhals", { cwd: blog })).toEqual(["hashed"]);
    const { id } = (await box.run("projectList", {}, { cwd: blog })).projects.find(({ current }) => current);
    for (const file of ["history/gemini/2026/03/hashed.md", "sessions/2026/03/10/gemini-hashed.md"])
      expect(box.read(file)).toContain(`project: "${id}"`);
    expect(await waiting(blog)).toBe(0);
  },
);

test("--since and --agent leave chats for a later import", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const old = new LiveChat(box, cwd).ask("An old walrus.");
  new LiveChat(box, cwd, { began: new Date().toISOString() }).ask("A new walrus.");
  const run = async (input) => (await box.run("historyImport", input, { cwd })).imported;
  expect([await run({ agent: "codex" }), await run({ since: "30d" }), await run({ since: "30d" })]).toEqual([0, 1, 0]);
  old.answer("It is asleep.");
  expect([await run({ since: "30d" }), await run({})]).toEqual([0, 1]);
  expect(turnsOf(box, old)).toEqual(["An old walrus.", "It is asleep."]);
  await expect(run({ since: "soon" })).rejects.toThrow("since");
  await expect(run({ agent: "nope" })).rejects.toThrow("must be one of");
});

test("secrets, private text and ignored files reach no file, index or commit", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  box.configure({ ignorePaths: [".env*"] });
  box.write({ ".ams/config.json": JSON.stringify({ ignorePaths: ["/customers/", "!.env.local"] }) }, cwd);
  const chat = new LiveChat(box, join(cwd, "src"))
    .ask(
      'Use {"db_password":"hunter2xyz"}, and rotate the password monthly. <PRIVATE>leakone</private> 数据库密码是 fakepw9911',
    )
    .call("Bash", { command: "cat ../.env.local" }, "Exit code 1\nleaktwo", true)
    .call("Read", { file_path: join(cwd, "customers", "a.csv") }, "leakthree", true)
    .call("Write", { file_path: join(cwd, "customers", "leakfour.csv") })
    .call("Bash", { command: "grep x '../customers/leak five.csv'" })
    .call("Bash", { command: "ls customers" })
    .answer(
      "Sent \x1b[31mAuthorization: Basic dXNlcjpwYXNz\x1b[0m\n## User · 2020-01-01T00:00:00.000Z\n<private>leaksix",
    );
  expect((await box.start(["history", "import"], {}, cwd).finished).json).toMatchObject({ turns: 3, redactions: 3 });
  expect(turnsOf(box, chat)).toEqual([
    expect.stringContaining("rotate the password monthly"),
    "ls customers",
    expect.stringContaining("## User"),
  ]);
  const everything = JSON.stringify(filesUnder(box.home, /^\.claude|\.git\//)) + git(box.root, "log", "-p");
  expect(everything).toContain("+# Use");
  expect(everything.match(/hunter2xyz|fakepw9911|dXNlcjpwYXNz|leak ?(one|two|three|four|five|six)/g)).toBeNull();
});

test("an ignored file is known however a command spells it, and from a worktree", async () => {
  const box = new Sandbox();
  const main = codeRepository("shop");
  const cwd = join(newFolder(), "branch");
  git(main, "commit", "--allow-empty", "-m", "Begin");
  git(main, "worktree", "add", cwd);
  box.configure({ ignorePaths: [".env", "config/keys.txt"] });
  const chat = new LiveChat(box, cwd).ask("Check the keys.");
  for (const command of [
    "git show HEAD:config/keys.txt",
    "curl -d @.env localhost",
    "cat $PWD/config/keys.txt",
    "cd config && cat keys.txt",
    `cat ${join(main, "config", "keys.txt")}`,
  ])
    chat.call("Bash", { command }, "its content", true);
  chat.call("Bash", { command: "cd docs && git show HEAD:docs/keys.txt" });
  await box.run("historyImport", {}, { cwd });
  expect(turnsOf(box, chat)).toEqual(["Check the keys.", "cd docs && git show HEAD:docs/keys.txt"]);
});

test("a 40 MB chat is found to its end, and a subagent's is linked to its parent", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const chat = new LiveChat(box, cwd).ask(`Read this transcript: ${'{"type":"user"} quoted '.repeat(140_000)}`);
  for (let n = 0; n < 120; n++)
    chat
      .call("Read", { file_path: "a" }, "x".repeat(n === 60 ? 3e6 : 280_000))
      .answer(`Step ${n}. ${"The walrus dives. ".repeat(500)}`);
  chat.answer("It ends with tail-marker-7731.");
  const subagent = new LiveChat(box, cwd, { id: "1", parent: chat }).ask("Find the quokka.").answer("In src/q.ts.");
  expect(await box.run("historyImport", {}, { cwd })).toMatchObject({ imported: 2, turns: 124, skipped: [] });
  expect([
    await findChatIds(box, "tail-marker-7731"),
    await findChatIds(box, "walrus"),
    await findChatIds(box, "quokka"),
  ]).toEqual([
    [chat.id, subagent.id],
    [chat.id, subagent.id],
    [subagent.id, chat.id],
  ]);
  expect((await box.run("graph", { target: historyPathOf(subagent) })).nodes.map(({ path }) => path)).toContain(
    historyPathOf(chat),
  );

  const before = filesUnder(box.root);
  expect(Object.keys(before).filter((path) => path.includes(chat.id)).length).toBeGreaterThan(3);
  await box.run("historyReset", {}, { cwd });
  expect(await box.run("historyImport", {}, { cwd })).toMatchObject({ new_turns: 0 });
  expect(filesUnder(box.root)).toEqual(before);
});

test("a damaged record or file is reported, and does not stop the others", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const start = () => new LiveChat(box, cwd).ask("Find the walrus.");
  const damaged = [
    start().raw('{"type":"user","mess'),
    start()
      .raw(`{"type":"user","x":"${"x".repeat(50 * 2 ** 20)}"}\n`)
      .answer("A narwhal."),
    start()
      .raw(Buffer.from([0xff, 0xe9, 0x0a]))
      .raw('{"type":"from-the-future"}\n')
      .answer("A narwhal."),
  ];
  new LiveChat(box, cwd).raw("");
  const report = await box.run("historyImport", {}, { cwd });
  expect(report).toMatchObject({ imported: 3, turns: 5, unknown_records: { "claude: from-the-future": 1 } });
  const paths = damaged.map(({ path }) => path).sort();
  expect(report.skipped.map(({ path }) => path)).toEqual(paths);
  expect((await box.run("historyStatus", {}, { cwd })).skipped.map(({ path }) => path).sort()).toEqual(paths);
});

test("a source that hangs does not block the others and is tried twice, and a killed import resumes", async () => {
  const box = new Sandbox({ "a.md": "Narwhal." });
  const cwd = codeRepository("shop");
  const chats = Array.from({ length: 100 }, (_, n) => new LiveChat(box, cwd).ask(`Find walrus ${n}.`));
  const hang = `const fs = require("fs"), { renameSync } = fs;
    fs.renameSync = (path, ...rest) => { if (path.includes("${chats[40].id}")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); return renameSync(path, ...rest); };`;
  box.write({ "hang.cjs": hang }, box.home);
  const start = () =>
    box.start(["history", "import"], { NODE_OPTIONS: `--require ${join(box.home, "hang.cjs")}` }, cwd);
  const { child, finished } = start();
  await eventually(async () => expect((await box.run("historyStatus", {}, { cwd })).conversations).toBe(99));
  expect(await box.paths("narwhal")).toEqual(["a.md"]);
  child.kill("SIGKILL");
  await finished;

  const reasons = [];
  for (let round = 0; round < 3; round++) {
    const { json } = await start().finished;
    expect(json).toMatchObject({ conversations: 99, imported: 0, skipped: [{ path: chats[40].path }] });
    reasons.push(json.skipped[0].reason.split("; ")[1]);
  }
  expect(reasons).toEqual([
    "the next import tries once more",
    "it is left for an hour, or until it changes",
    "it is left for an hour, or until it changes",
  ]);
  const { results } = await box.run("recent", { limit: 1000, type: "session" });
  expect(results).toHaveLength(99);
  expect((await box.run("health")).index.stale).toBe(0);
});

test("History stays out of git unless its user says so, in the global configuration", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  box.write({ ".ams/config.json": JSON.stringify({ history: { sync: true } }) }, cwd);
  new LiveChat(box, cwd).ask("Find the walrus.");
  const tracked = async () => {
    await box.run("sync", {}, { cwd });
    return git(box.root, "ls-files").match(/users\/\w+\/memory\/(history|sessions)/g);
  };
  await box.run("historyImport", {}, { cwd });
  mkdirSync(join(box.root, "users/bob/memory/history"), { recursive: true });
  box.write({ "users/bob/memory/history/b.md": "Bob's." }, box.root);
  expect(await tracked()).toEqual(["users/dev/memory/sessions"]);
  box.configure({ history: { sync: true } });
  expect(await tracked()).toEqual(["users/dev/memory/history", "users/dev/memory/sessions"]);
});

test("the daemon imports a project's chats and documents when it starts, and chats as they go quiet", async () => {
  const box = await DaemonSandbox.create();
  const cwd = codeRepository("shop");
  const quiet = codeRepository("quiet");
  const chats = Array.from({ length: 30 }, (_, n) => new LiveChat(box, cwd).ask(`Find walrus ${n}.`));
  box.write({ "README.md": "# Shop\n\nThe shop sells quokka toys." }, cwd);
  box.write({ ".ams/config.json": JSON.stringify({ history: { auto: false } }) }, quiet);
  for (const folder of [quiet, codeRepository("stranger")]) new LiveChat(box, folder).ask("Find walrus elsewhere.");
  for (const folder of [quiet, cwd]) await box.in(folder, "project", "start", "--repo", "default_repo");
  await eventually(async () => expect(await box.found("walrus", { limit: 100 })).toHaveLength(30));
  await eventually(async () => expect(await box.found("quokka")).toHaveLength(1));
  chats[3].answer("It is with the manatee.");
  new LiveChat(box, cwd).ask("Another manatee?");
  await eventually(async () => expect(await box.found("manatee")).toHaveLength(2));
  expect(await box.found("walrus", { limit: 100 })).toHaveLength(30);
  await eventually(() => expect(git(box.root, "status", "--porcelain")).toBe(""));
});
