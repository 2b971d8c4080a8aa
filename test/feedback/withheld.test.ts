import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lookUpForHook } from "../../src/hooks/recall.ts";
import { withReadContext } from "../../src/transactions/read-context.ts";
import { chatFile, summaryFile } from "../support/chat-files.ts";
import { codeRepository, git } from "../support/git.ts";
import { listOf, noteOf } from "../support/notes.ts";
import { Sandbox } from "../support/sandbox.ts";
import { Shop } from "../support/shop.ts";

const task = "How are mooncake orders rounded to trays?";
const rule = "Mooncake orders are rounded up to whole trays of twelve.";

const hook = (shop, text, call = {}) =>
  withReadContext(shop.box.context({ cwd: shop.folder, ...call }), (readContext) =>
    lookUpForHook(readContext, { wantsPinned: !text, given: [], occasion: text && { moment: "prompt", text } }),
  );

/** Returns the channels through which an agent is given text that contains `words`. */
async function channelsWith(shop, words, call = {}) {
  const channels = {
    brief: await hook(shop, undefined, call),
    prompt: await hook(shop, task, call),
    begin: await shop.run("beginTask", { task }, call),
    pack: await shop.run("contextPack", { task }, call),
  };
  return Object.keys(channels).filter((channel) => JSON.stringify(channels[channel]).includes(words));
}
const allChannels = ["brief", "prompt", "begin", "pack"];

test("what was rated wrong is handed to no agent until it is verified, though it is pinned or renamed", async () => {
  const shop = new Shop();
  await shop.notes({ "trays.md": noteOf({ pinned: true }, rule), "other.md": "Staging has two nodes." });
  await shop.run("feedback", { target: "trays.md", signal: "stale" });
  expect(await channelsWith(shop, "twelve")).toEqual(allChannels);
  await shop.run("feedback", { target: "trays.md", signal: "wrong" });
  expect(await channelsWith(shop, "twelve")).toEqual([]);
  expect((await shop.run("contextPack", { task })).why_empty.message).toContain("1 rated wrong");

  renameSync(join(shop.box.notes, "trays.md"), join(shop.box.notes, "moved.md"));
  expect(await channelsWith(shop, "twelve")).toEqual([]);
  expect(await shop.search(task)).toMatchObject([{ path: "moved.md", flagged: "wrong" }]);
  await shop.run("verify", { targets: "moved.md" });
  expect(await channelsWith(shop, "twelve")).toEqual(allChannels);
});

test("an agent's rating withholds an item only from its own user in its own project", async () => {
  const shop = new Shop();
  await shop.learn("Staging has two nodes");
  shop.box.write({ "shared/memory/trays.md": noteOf({ pinned: true }, rule) }, shop.box.root);
  const others = [{ cwd: codeRepository("blog") }, { user: "other" }];
  await shop.search(task);
  await shop.run("feedback", { target: "trays", signal: "wrong" }, { channel: "mcp" });
  expect(await channelsWith(shop, "twelve")).toEqual([]);
  for (const call of others) expect(await channelsWith(shop, "twelve", call)).toEqual(allChannels);
  await shop.run("feedback", { target: "trays", signal: "wrong" });
  for (const call of others) expect(await channelsWith(shop, "twelve", call)).toEqual([]);
});

test("a chat that was rated wrong is withheld with its summary, until a person verifies it", async () => {
  const shop = new Shop();
  await shop.notes({
    "history/codex/chat.md": chatFile("chat", [`${task} By twelve?`, rule]),
    "sessions/chat.md": summaryFile("chat", rule),
  });
  const target = "history/codex/chat.md";
  for (let round = 0; round < 2; round++) {
    await shop.run("feedback", { target, signal: "wrong" });
    expect(await channelsWith(shop, "twelve")).toEqual([]);
    await expect(shop.run("verify", { targets: target, agent: "codex" })).rejects.toMatchObject({ code: "FORBIDDEN" });
    await shop.run("verify", { targets: target });
    expect(await channelsWith(shop, "twelve")).toContain("pack");
  }
});

test("an answer that has other items says which procedure it left out", async () => {
  const shop = new Shop();
  const query = "release okapi service";
  const id = await shop.learn("To release the okapi service, tag it and then run make ship", { type: "procedure" });
  await shop.notes({ "owner.md": "The release of the okapi service belongs to the zoo team.", "far.md": "Curry." });
  const notice = { code: "procedure_omitted", message: `Left out 1 matching procedure: ${id} in procedures.md.` };
  const omissions = async (name, input) =>
    ((await shop.run(name, input)).notices ?? []).filter(({ code }) => code === notice.code);
  for (const input of [{ query }, { query, phase: "P1" }])
    expect(await omissions("search", input)).toMatchObject([notice]);
  for (const name of ["contextPack", "beginTask"])
    expect(await omissions(name, { task: query })).toMatchObject([notice]);
  expect(await omissions("recent", {})).toMatchObject([notice]);
  for (const input of [{ query: "curry" }, { query, include_procedure: true }, { query, type: "note" }])
    expect(await omissions("search", input)).toEqual([]);

  const lines = (await hook(shop, query)).recalled.map(({ line }) => line).join("\n");
  expect(lines).toContain("zoo team");
  expect(lines).toContain(`ams read ${id}`);
  expect(lines).not.toContain("make ship");
});

test("a procedure is found by its meaning among many notes, and one that matches worse than they do is not named", async () => {
  const shop = new Shop({}, Sandbox.withModel());
  const notes = Array.from({ length: 12 }, (_, n) => [`${n}.md`, `The okapi service has ${n} replicas in staging.`]);
  const steps = "To deploy a new version of the okapi service, tag it and then run make ship.";
  await shop.notes({ ...Object.fromEntries(notes), "steps.md": noteOf({ type: "procedure" }, steps) });
  await shop.run("index");
  const codesFor = async (query) => ((await shop.run("search", { query })).notices ?? []).map(({ code }) => code);
  expect(await codesFor("how do I release okapi")).toEqual(["procedure_omitted"]);
  expect(await codesFor("okapi service replicas in staging")).toEqual([]);
});

test("--last rates nothing after an empty answer, and is the project's from any of its checkouts", async () => {
  const shop = new Shop();
  await shop.learn(rule);
  const last = (call) => shop.run("feedback", { last: true, signal: "helpful", dry_run: true }, call);
  const empty = { search: { query: "zygote" }, contextPack: { task: "zygote" }, beginTask: { task: "zygote" } };
  for (const [name, input] of Object.entries(empty)) {
    await shop.search(task);
    await shop.run(name, input);
    await expect(last()).rejects.toThrow("gave no item, so nothing was rated");
  }
  const worktree = `${shop.folder}-second`;
  git(shop.folder, "worktree", "add", worktree);
  await shop.search(task);
  expect((await last({ cwd: worktree })).rated).toHaveLength(1);
  for (const cwd of [codeRepository("blog"), undefined])
    await expect(last({ cwd })).rejects.toThrow("no recent search");
});

test("verify gives a renamed file its new path, in the text and under files, and in no other item", async () => {
  const shop = new Shop({ "src/auth.ts": "export const token = 1;\n", "src/db.ts": "export const pool = 2;\n" });
  const id = await shop.learn("Walrus tokens are checked in `src/auth.ts:12`, not `src/db.ts`", {
    target_path: "a.md",
  });
  await shop.learn("Narwhal sessions end in `src/auth.ts`", { target_path: "a.md" });
  await shop.notes({ "b.md": noteOf({ files: ["src/auth.ts", "src/db.ts"] }, "Walrus logins: `./src/auth.ts`.") });
  git(shop.folder, "mv", "src/auth.ts", "src/login.ts");
  const drifts = async () => (await shop.search("walrus")).map(({ drift_files }) => drift_files?.[0].state);
  expect(await drifts()).toEqual(["moved", "moved"]);

  await shop.run("verify", { targets: [id, "b.md"] });
  expect(await drifts()).toEqual([undefined, undefined]);
  expect(shop.box.read("a.md")).toMatch(/in `src\/login.ts:12`, not `src\/db.ts`.*end in `src\/auth.ts`/s);
  expect(shop.box.read("b.md")).toMatch(/files: \["src\/login.ts","src\/db.ts"\].*logins: `src\/login.ts`/s);
  shop.code({ "src/login.ts": "changed" });
  expect(await drifts()).toEqual(["changed", "changed"]);
});

test("view and read mark the items of a note that no longer hold", async () => {
  const shop = new Shop();
  const items = { old: "We use npm.", now: { text: "We use pnpm.", supersedes: "old" }, bad: "We use Make." };
  await shop.notes({ "tools.md": listOf(items) });
  await shop.run("feedback", { target: "bad", signal: "wrong" });
  const marks = [
    { id: "old", status: "superseded", superseded_by: "now" },
    { id: "bad", flagged: "wrong" },
  ];
  expect((await shop.run("view", { target: "tools.md" })).passages).toMatchObject([marks[0], { id: "now" }, marks[1]]);
  expect((await shop.run("read", { target: "tools.md" })).doubtful_items).toMatchObject(marks);
  expect((await shop.run("read", { target: "now" })).doubtful_items).toBeUndefined();
  const shown = await shop.ams("view", "tools.md", "--text");
  expect(shown).toMatch(/! superseded by now\n.*We use npm.\n\n.*We use pnpm.\n\n! reported as wrong\n.*Make/);
});

test("a hook says that a cited file is missing, even with no time to ask where it went", async () => {
  const shop = new Shop({ "src/a.ts": "one", "src/b.ts": "two" });
  await shop.learn("Walruses are counted in `src/a.ts` and `src/b.ts`", { pinned: true });
  git(shop.folder, "rm", "src/a.ts", "src/b.ts");
  expect((await hook(shop)).pinned[0].text).toContain("[check it: src/a.ts is gone; src/b.ts is missing]");
});
