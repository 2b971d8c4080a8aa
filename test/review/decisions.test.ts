import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { codeRepository, git } from "../support/git.ts";
import { filesUnder, person, Sandbox } from "../support/sandbox.ts";

const hashOf = (text) => `sha256:${createHash("sha256").update(text).digest("hex")}`;
const decisionsIn = (box) =>
  Object.values(filesUnder(join(box.notes, "proposals", "decisions"))).map((text) => JSON.parse(text));
const pendingTexts = async (box) => (await box.run("review")).candidates.map(({ content }) => content);

test("an approval makes one item, found at once, and records who decided on which text", async () => {
  const box = new Sandbox({ "conventions.md": "# Rules\n\nMy own words." });
  const id = await box.suggest("Walruses use tabs.", { target_path: "conventions" });
  const decision = await box.run("approve", { id }, person);
  expect(decision).toMatchObject({
    by: "dev",
    through: "terminal",
    relayed: false,
    content_hash: hashOf("Walruses use tabs."),
  });
  expect(box.read("conventions.md")).toMatch(
    /^# Rules\n\nMy own words.\n\n<!-- ams:item \{.*\} -->\nWalruses use tabs.\n<!-- \/ams:item -->\n$/,
  );
  expect((await box.run("search", { query: "walruses" })).results).toMatchObject([
    { id, tier: "knowledge", type: "convention", lines: [6, 6] },
  ]);

  expect(await box.run("approve", { id })).toEqual({ ...decision, repeated: true });
  await expect(box.run("approve", { id, decision: "never" })).rejects.toMatchObject({ code: "ALREADY_DECIDED" });
  expect([await pendingTexts(box), decisionsIn(box).length]).toEqual([[], 1]);
  expect(await box.suggest("Walruses use tabs.", { target_path: "conventions" }), "while it stands").toBeUndefined();
  box.remove("conventions.md");
  await box.run("index");
  expect(await box.suggest("Walruses use tabs.", { target_path: "conventions" })).toBeDefined();
});

test("an edit keeps the person's text, and a skipped candidate may come again", async () => {
  const box = new Sandbox();
  const edited = await box.run(
    "approve",
    { id: await box.suggest("Old words."), decision: "edit", content: "New words." },
    { channel: "mcp", agent: "codex" },
  );
  expect(edited).toMatchObject({
    through: "mcp",
    relayed: true,
    agent: "codex",
    content_hash: hashOf("New words."),
  });
  expect([await box.paths("new"), await box.paths("old")]).toEqual([["facts.md"], []]);

  const id = await box.suggest("Maybe later.");
  await expect(box.run("approve", { id }, { channel: "mcp" }), "a tool must say what was chosen").rejects.toThrow(
    "the user chose",
  );
  await box.run("approve", { id, decision: "skip" });
  expect(await pendingTexts(box)).toEqual([]);
  expect(await box.suggest("Maybe later.")).not.toBe(id);
  expect(await pendingTexts(box)).toEqual(["Maybe later."]);
});

test("a proposal goes to each of its targets under its title", async () => {
  const box = new Sandbox();
  const { id } = await box.run("proposeUpdate", {
    title: "排序策略",
    reason: "r",
    impact: "i",
    target_paths: ["a.md", "shared/memory/b.md"],
    proposed_changes: "Rank by walrus.",
  });
  expect(await box.paths("walrus")).toEqual([]);
  await box.run("approve", { id: id.slice(0, 8) });
  expect((await box.run("search", { query: "walrus" })).results).toMatchObject([
    { id, path: "a.md", title: "排序策略" },
    { path: "shared/memory/b.md", scope: "shared" },
  ]);
});

test("a replacement shows what it contradicts, and then ranks above it", async () => {
  const box = new Sandbox({ "style.md": "# Style\n\nLines are short. Never commit lock files. Tests come first." });
  const npm = await box.learn("We use npm");
  const pnpm = await box.suggest("We use pnpm");
  await box.suggest("Lock files must not be committed.");
  await box.suggest("Always commit lock files.");
  await box.suggest("Walruses eat clams.");
  expect((await box.run("review")).candidates).toMatchObject([
    {
      similar: [{ id: npm, partial: false, relation: "may_conflict", snippet: "We use npm" }],
      recommended_decision: "edit",
    },
    {
      similar: [{ path: "style.md", relation: "duplicate", snippet: "Never commit lock files." }],
      recommended_decision: "skip",
    },
    { similar: [{ path: "style.md", relation: "may_conflict", partial: true }] },
    { similar: [], recommended_decision: "approve" },
  ]);

  await box.run("approve", { id: pnpm, supersedes: npm });
  for (const search of [{ query: "what do we use" }, { query: "We use npm" }, { query: "npm", phase: "P2" }]) {
    expect((await box.run("search", search)).results).toMatchObject([
      { id: pnpm, snippet: "We use pnpm" },
      { id: npm, status: "superseded", superseded_by: pnpm },
    ]);
  }
  expect((await box.run("graph", { target: npm })).edges).toEqual([{ from: pnpm, to: npm, kind: "supersedes" }]);
  expect(await box.suggest("We use npm"), "a team may go back").toBeDefined();
});

describe("never", () => {
  async function listSilenced(box, rejected, others) {
    await box.run("approve", { id: await box.suggest(rejected), decision: "never" });
    const silenced = [];
    for (const content of others)
      if ((await box.suggest(content, { target_path: "elsewhere.md" })) === undefined) silenced.push(content);
    return silenced;
  }

  test.each([
    [
      "Always use tabs for indentation.",
      ["We use tabs for indenting", "For indentation, use tabs!"],
      ["Always use spaces for indentation.", "Never use tabs for indentation."],
    ],
    ["Use pnpm instead of npm.", ["We should use pnpm rather than npm"], ["Use npm instead of pnpm."]],
    ["Retry a failed job 3 times.", ["Failed jobs are retried three times"], ["Retry a failed job 5 times."]],
    [
      "The user prefers tabs over spaces.",
      ["User prefers tabs to spaces for indentation."],
      ["User prefers spaces to tabs."],
    ],
    ["Never deploy on Fridays.", ["No Friday deployments."], ["Deploy on Fridays."]],
    [
      "The gateway calls the auth service.",
      ["The auth service is called by the gateway."],
      ["The auth service calls the gateway."],
    ],
    ["提交代码前必须运行全部测试", ["提交代码之前必须运行所有测试"], []],
    ["提交代码前必须运行测试", ["在提交代码之前要运行测试。"], ["提交代码前不要运行测试", "发布前必须备份数据库"]],
  ])("silences rewordings of %j, and not what differs", async (rejected, same, different) => {
    expect(await listSilenced(new Sandbox(), rejected, [...same, ...different])).toEqual(same);
  });

  test("with a model, also silences other words for the same thing, and finds them in review", async () => {
    const box = Sandbox.withModel({ "db.md": "Invoices are kept in PostgreSQL." });
    await box.run("index");
    const same = ["Execute the full test suite prior to pushing commits."];
    const different = [
      "Run the whole linter before pushing commits.",
      "Run the whole test suite after every deployment.",
    ];
    expect(
      await listSilenced(box, "Run the whole test suite before pushing commits.", [...same, ...different]),
    ).toEqual(same);
    await box.suggest("We store bills in a Postgres database.");
    expect((await box.run("review")).candidates.at(-1).similar).toMatchObject([{ path: "db.md" }]);
  });

  test("reaches the rewordings that were already waiting", async () => {
    const box = new Sandbox();
    const id = await box.suggest("Use tabs for indentation.");
    await box.suggest("For indentation we use tabs");
    await box.run("approve", { id, decision: "never" });
    expect(await box.run("review")).toMatchObject({ candidates: [], silenced: 1 });
  });
});

test("a decision is bound to the text that was shown", async () => {
  const box = new Sandbox();
  const id = await box.suggest("Deploy on Monday.");
  const [{ hash }] = (await box.run("review")).candidates;
  const file = `proposals/candidates/${id}.json`;
  const original = box.read(file);
  for (const changed of [original.replace("facts.md", "shared/memory/a.md"), original.replace("Monday", "Friday")]) {
    box.write({ [file]: changed });
    for (const input of [{ id }, { id, hash }])
      await expect(box.run("approve", input)).rejects.toMatchObject({ code: "CANDIDATE_CHANGED" });
  }
  expect(await box.run("approve", { id, hash: (await box.run("review")).candidates[0].hash })).toMatchObject({
    content_hash: hashOf("Deploy on Friday."),
  });
});

test("under the strict policy, only a person at a terminal changes Knowledge", async () => {
  const box = new Sandbox();
  await box.run("write", { path: "old.md", body: "Old." });
  await box.run("repoPolicy", { relayed: "refuse" });
  const id = await box.suggest("A fact.");
  const archive = (await box.run("backup")).path;
  for (const call of [{}, { channel: "mcp" }, { ...person, agent: "claude" }]) {
    for (const [name, input] of [
      ["approve", { id, decision: "approve" }],
      ["approve", { id, decision: "never" }],
      ["repoPolicy", { relayed: "accept" }],
      ["projectMerge", { project: "a", into: "b" }],
      ["restore", { path: "old.md", at: "HEAD" }],
      ["backupRestore", { file: archive, yes: true }],
    ])
      await expect(box.run(name, input, call), name).rejects.toMatchObject({ code: "PERSON_REQUIRED" });
  }
  expect(await box.run("write", { path: "new.md", body: "Walrus." })).toMatchObject({ status: "pending_review" });
  expect([await box.paths("walrus fact"), await pendingTexts(box)]).toEqual([[], ["A fact.", "Walrus."]]);

  expect((await box.onTerminal(["approve", id], [], { env: { CLAUDECODE: "1" } })).screen).toContain("PERSON_REQUIRED");
  expect(await box.onTerminal(["approve", id])).toMatchObject({ status: 0 });
  expect(await box.paths("fact")).toEqual(["facts.md"]);
});

test("on a terminal, one key decides each candidate", async () => {
  const box = new Sandbox();
  const npm = await box.learn("We use npm");
  for (const content of [
    "Apples are red.",
    "Bananas are blue",
    "Cherries bounce.",
    "Dates explode.",
    "Figs wait.",
    "We use pnpm",
    "Grapes stay.",
  ])
    await box.suggest(content);
  const prompt = "[q]uit";
  const keys = [
    [prompt, "n"],
    [prompt, "never\r"],
    [prompt, "u"],
    [prompt, "a"],
    [prompt, "e"],
    ["Bananas are blue", "\x7f\x7f\x7f\x7fyellow\r"],
    [prompt, "s"],
    [prompt, "n"],
    [prompt, "l"],
    [prompt, "1"],
    [prompt, "\x03"],
  ];
  const { status, screen } = await box.onTerminal(["review"], keys);
  expect([status, screen.includes("5 candidates decided"), await pendingTexts(box)]).toEqual([
    0,
    true,
    ["Figs wait.", "Grapes stay."],
  ]);
  expect(box.read("facts.md").match(/^[A-Z].*/gm)).toEqual([
    "We use npm",
    "Apples are red.",
    "Bananas are yellow",
    "We use pnpm",
  ]);
  const byHand = decisionsIn(box)
    .filter(({ through }) => through === "terminal")
    .sort((a, b) => a.at.localeCompare(b.at));
  expect(byHand).toMatchObject([
    { decision: "approve" },
    { decision: "edit" },
    { decision: "skip" },
    { decision: "never" },
    { supersedes: npm },
  ]);
  expect(git(box.root, "status", "--short")).toBe("");
});

test("a list of candidates from another tool is read, and a broken file does not hide the others", async () => {
  const list = [
    { id: "cand-1", content: "Walrus.", target_path: ".memory/a.md", status: "pending" },
    { id: "c2", content: "Done.", status: "approved" },
  ];
  const box = new Sandbox({
    "proposals/candidates.json": `\uFEFF${JSON.stringify({ candidates: list })}`,
    "proposals/candidates/bad.json": "{",
  });
  const before = box.read("proposals/candidates.json");
  expect(await box.run("review")).toMatchObject({
    candidates: [{ id: "cand-1" }],
    unreadable: [{ path: "proposals/candidates/bad.json" }],
  });
  await box.run("approve", { id: "cand-1" });
  expect([await box.paths("walrus"), await pendingTexts(box), box.read("proposals/candidates.json")]).toEqual([
    ["a.md"],
    [],
    before,
  ]);
});

test.each(["utf-8", "utf-16le", "gbk"])("a target in %s with CRLF keeps every byte that it had", async (encoding) => {
  const bytes = iconv.encode("# 约定\r\n\r\n提交之前必须运行全部测试。", encoding, { addBOM: true });
  const box = new Sandbox({ "facts.md": bytes });
  await box.learn("登录使用令牌\n第二行");
  const after = readFileSync(join(box.notes, "facts.md"));
  expect(after.subarray(0, bytes.length)).toEqual(bytes);
  expect(iconv.decode(after, encoding)).toMatch(/。\r\n\r\n<!-- ams:item .* -->\r\n登录使用令牌\r\n第二行\r\n/);
  expect(await box.paths("令牌", { type: "note" })).toEqual(["facts.md"]);
});

test("a code block that was left open does not swallow the item, and a target that cannot take it stops them all", async () => {
  const box = new Sandbox({ "facts.md": "````ts\nopen", "latin.md": iconv.encode("caf\u00e9 au lait", "latin1") });
  const id = await box.learn("Walrus.");
  expect((await box.run("search", { query: "walrus" })).results).toMatchObject([{ id, snippet: "Walrus." }]);
  const proposal = await box.run("proposeUpdate", {
    title: "t",
    proposed_changes: "海象",
    target_paths: ["a.md", "latin.md"],
  });
  await expect(box.run("approve", { id: proposal.id })).rejects.toThrow("encoding of users/dev/memory/latin.md");
  expect([existsSync(join(box.notes, "a.md")), await pendingTexts(box)]).toEqual([false, ["海象"]]);
});

test("approving again puts back an item that is gone, and a project cannot supersede another's", async () => {
  const box = new Sandbox();
  const id = await box.learn("Walrus.", {}, { cwd: codeRepository() });
  box.remove("facts.md");
  await box.run("index");
  await box.run("approve", { id });
  expect(await box.paths("walrus")).toEqual(["facts.md"]);
  const other = await box.suggest("Narwhal.", {}, { cwd: codeRepository() });
  await expect(box.run("approve", { id: other, supersedes: id })).rejects.toThrow("this project's Knowledge");
});

test("approving again is no retry if it supersedes another item", async () => {
  const box = new Sandbox();
  const npm = await box.learn("We use npm");
  const yarn = await box.learn("Yarn builds the docs");
  const id = await box.suggest("We use pnpm");
  await box.run("approve", { id, supersedes: npm });
  for (const supersedes of [npm, "facts.md"])
    expect(await box.run("approve", { id, supersedes })).toMatchObject({ repeated: true });
  await expect(box.run("approve", { id, supersedes: yarn })).rejects.toMatchObject({ code: "ALREADY_DECIDED" });
});

test("a retry is known even if the approval cleaned the text", async () => {
  const list = [{ id: "cand-1", content: "A \u001b[31mred\u001b[0m walrus.", target_path: "a.md" }];
  const box = new Sandbox({ "proposals/candidates.json": JSON.stringify({ candidates: list }) });
  await box.run("approve", { id: "cand-1" });
  expect(await box.run("approve", { id: "cand-1" })).toMatchObject({ repeated: true });
});

test("killed at each step of an approval and retried, the fact is there once", async () => {
  const box = new Sandbox({ "facts.md": "# Facts\n" });
  await box.run("sync");
  const killedAt = (step, ...args) =>
    box.start(args, { KILL_AT: `${step}`, NODE_OPTIONS: `--require "${packagePath("test/support/kill-at.cjs")}"` })
      .finished;
  const states = new Set();
  for (let step = 1; ; step++) {
    const fact = `Fact number${step}x holds.`;
    const id = await box.suggest(fact);
    if ((await killedAt(step, "approve", id)).signal !== "SIGKILL") break;
    const isWritten = box.read("facts.md").includes(fact);
    const isWaiting = (await pendingTexts(box)).includes(fact);
    states.add(`${isWritten} ${isWaiting}`);

    expect(await box.ams("approve", id), `step ${step}`).toMatchObject({ status: 0 });
    expect(box.read("facts.md").split(fact)).toHaveLength(2);
    expect(decisionsIn(box).filter((decision) => decision.id === id)).toHaveLength(1);
    expect((await box.run("search", { query: `number${step}x` })).results[0].id).toBe(id);

    // Whoever finds it in the queue again may also change their mind.
    if (!isWritten || !isWaiting) continue;
    const other = await box.suggest(`Regret ${step}.`);
    await killedAt(step, "approve", other);
    await box.run("approve", { id: other, decision: "skip" });
    expect(box.read("facts.md")).not.toContain("Regret");
  }
  expect([...states], "before the fact, between it and its decision, and after both").toEqual([
    "false true",
    "true true",
    "true false",
  ]);
  expect([existsSync(join(box.notes, "facts.md.ams.tmp")), (await box.run("health")).findings]).toEqual([false, []]);
});

test("a decision can be taken back, and candidates are also compared with one another", async () => {
  const box = new Sandbox();
  const approved = await box.learn("Cache TTL is 5 minutes");
  const rejected = await box.suggest("Cache TTL is 60 minutes");
  await box.run("approve", { id: rejected, decision: "never" });
  for (const id of [approved, rejected]) await box.run("reopen", { id });
  await box.suggest("Cache TTL is 5 minutes.");
  expect(await box.paths("cache")).toEqual([]);
  expect((await box.run("review")).candidates.map(({ recommended_decision }) => recommended_decision)).toEqual([
    "approve",
    "edit",
    "skip",
  ]);
});
