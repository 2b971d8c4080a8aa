import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kinds } from "../../src/text/notes/kinds.ts";
import { codeRepository } from "../support/git.ts";
import { person, Sandbox } from "../support/sandbox.ts";
import { Shop } from "../support/shop.ts";

test("remember classifies, waits for review, and knows a repeat", async () => {
  const shop = new Shop();
  const proposal = await shop.ams("remember", "We decided to keep invoices in Postgres");
  expect(proposal).toMatchObject({ type: "decision", candidates: [{ target_path: "decisions/auto-decisions.md" }] });
  expect(await shop.search("invoices")).toEqual([]);
  expect((await shop.ams("remember", "we decided to keep the invoices in Postgres.")).id).toBe(proposal.id);

  await shop.ams("approve", proposal.id);
  expect(await shop.search("invoices")).toMatchObject([{ id: proposal.id, type: "decision" }]);
  expect(await shop.ams("remember", "We decided to keep all invoices in Postgres")).toMatchObject({
    id: null,
    duplicate_of: { id: proposal.id },
  });
  const [opposite] = (await shop.ams("remember", "We decided not to keep invoices in Postgres")).candidates;
  expect(opposite.similar).toMatchObject([{ id: proposal.id, relation: "may_conflict" }]);
});

test("each kind has its note, and is found by its type in any spelling", async () => {
  const shop = new Shop();
  for (const type of kinds) {
    const id = await shop.learn(`Walrus ${crypto.randomUUID()}`, { type });
    expect(await shop.search("walrus", { type: type.replace("_", " ").toUpperCase() })).toMatchObject([{ id, type }]);
  }
  await expect(shop.run("remember", { text: "x", type: "musing" })).rejects.toThrow("must be one of decision");
});

test("an experience keeps its outcome and evidence, and a belief its confidence and sources", async () => {
  const shop = new Shop();
  const tried = await shop.learn("We tried a larger pool, and it failed under load", { evidence: "load test 41" });
  const belief = await shop.learn("The pool is probably not the bottleneck", { confidence: 0.6, sources: [tried] });
  expect((await shop.search("test 41"))[0]).toMatchObject({ id: tried, type: "experience", outcome: "failure" });
  expect((await shop.search("bottleneck"))[0]).toMatchObject({ id: belief, type: "belief", confidence: 0.6 });
  expect(shop.box.read("beliefs.md")).toContain(`"sources":["${tried}"]`);
  await expect(shop.run("remember", { text: "x", sources: "nowhere" })).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(shop.run("remember", { text: "x", evidence: "API_KEY=sk9f8e7d6c5b4a" })).rejects.toMatchObject({
    code: "SECRET_DETECTED",
  });
});

test("a candidate whose details were edited on disk is not approved unseen", async () => {
  const shop = new Shop();
  const { id } = await shop.run("remember", { text: "Staging is frozen", expires_at: "2099-01-01" });
  const file = `proposals/candidates/${id}.json`;
  shop.box.write({ [file]: shop.box.read(file).replace("2099", "2199") });
  await expect(shop.run("approve", { id })).rejects.toMatchObject({ code: "CANDIDATE_CHANGED" });
});

test("a phase boosts its kinds", async () => {
  const note = (type, word) => `---\ntype: ${type}\n---\nThe export queue stalls near the ${word}.\n`;
  const box = new Sandbox({
    "a.md": note("note", "gate"),
    "b.md": note("experience", "wall"),
    "c.md": note("reflection", "pier"),
  });
  const first = async (phase) => (await box.paths("export queue stalls", { phase }))[0];
  expect([await first(undefined), await first("P3"), await first("P1")]).toEqual(["a.md", "b.md", "c.md"]);
});

test("a procedure is given only on request, and its absence is explained", async () => {
  const shop = new Shop();
  const id = await shop.learn("How to rotate certificates: 1. drain the node 2. run the renewer");
  const { results, why_empty } = await shop.ams("search", "rotate certificates");
  expect(results).toEqual([]);
  expect(why_empty).toMatchObject({ reason: "filtered_out", suggestions: ["Ask again with --include-procedure."] });
  expect((await shop.ams("begin", "rotate certificates")).context_pack.sections).toEqual([]);
  expect((await shop.ams("recent")).results).toEqual([]);
  for (const flags of [["--include-procedure"], ["--type", "procedures"]])
    expect((await shop.ams("search", "rotate certificates", ...flags)).results).toMatchObject([{ id }]);
  expect((await shop.ams("read", id)).text).toContain("drain the node");

  await shop.learn("The office plants need water, so rotate whose turn it is");
  const { notices } = await shop.run("search", { query: "rotate certificates renewer" });
  expect(notices).toContainEqual(expect.objectContaining({ fix: "Ask again with --include-procedure." }));
  const file = join(shop.folder, "all.md");
  await shop.ams("export", file);
  expect(shop.box.read("all.md", shop.folder)).toContain("drain the node");
});

test("promote moves an item outwards and back, each time through review, under one id", async () => {
  const shop = new Shop();
  const elsewhere = { cwd: codeRepository("blog") };
  const mate = { cwd: shop.folder, user: "mate" };
  const id = await shop.learn("Always squash before merging");
  const other = await shop.learn("Never rebase main");
  const seenBy = async (call) => (await shop.box.run("search", { query: "squash" }, call)).results.map((hit) => hit.id);
  const promote = async (...flags) => (await shop.ams("promote", id, ...flags)).id;

  const candidate = await promote();
  expect(await seenBy(elsewhere)).toEqual([]);
  await shop.undoing(["approve", candidate], async () => expect(await seenBy(elsewhere)).toEqual([id]));
  expect((await shop.run("review")).candidates).toMatchObject([{ id: candidate, recommended_decision: "approve" }]);
  await shop.ams("approve", candidate);
  expect(await seenBy(mate)).toEqual([]);

  await shop.undoing(["approve", await promote("--to", "shared")], async () => {
    expect(await seenBy(mate)).toEqual([id]);
    expect(await shop.search("squash")).toMatchObject([{ id, scope: "shared", type: "convention" }]);
    expect(shop.box.read("conventions.md")).not.toContain("squash");
    expect(await shop.ids("rebase")).toEqual([other]);
  });
  await shop.ams("approve", await promote("--to", "project"));
  expect([await seenBy(elsewhere), await shop.ids("squash")]).toEqual([[], [id]]);
  expect((await shop.ams("promote", id, "--to", "project")).error.message).toContain("already");
  expect((await shop.ams("promote", "conventions.md")).error.message).toContain("holds 2 items");
});

test("a whole note moves with its front matter, and reopening the decision brings it back", async () => {
  const shop = new Shop();
  const text = "---\r\ntags: [ops]\r\n---\r\n# Backups\r\n\r\nNightly, to tape.\r\n";
  await shop.notes({ "ops/backups.md": text });
  const { id } = await shop.run("promote", { target: "ops/backups.md" });
  await shop.run("approve", { id }, person);
  expect(await shop.search("tape", { tag: "ops" })).toMatchObject([{ path: "shared/memory/ops/backups.md" }]);
  expect(existsSync(join(shop.box.notes, "ops/backups.md"))).toBe(false);
  await shop.run("reopen", { id });
  expect(shop.box.read("ops/backups.md")).toBe(text);

  await shop.notes({ "ops/backups.md": `${text}And to the cloud.\r\n` });
  await expect(shop.run("approve", { id })).rejects.toMatchObject({ code: "CANDIDATE_CHANGED" });
  shop.box.write({ "shared/memory/ops/backups.md": "Ours." }, shop.box.root);
  await expect(shop.run("promote", { target: "ops/backups.md" })).rejects.toThrow("There is a note at");
});

test.each([
  ["Billing calls the ledger service", "The ledger service calls billing", {}],
  ["发布前必须先备份数据库再执行迁移", "发布前必须先执行迁移再备份数据库", {}],
  [
    "The timeout is 30 seconds for the payment gateway",
    "The timeout is 30 seconds for the staging payment gateway",
    {},
  ],
  ["Staging has two nodes", "Staging has two nodes", { global: true }],
  ["Staging has two nodes", "Staging has two nodes", { pinned: true }],
  ["Staging has two nodes", "Staging has two nodes", { expires_at: "60d" }],
])("beside %j, %j with %j is for a person to judge", async (known, text, options) => {
  const shop = new Shop();
  await shop.learn(known);
  expect((await shop.run("remember", { text, ...options })).candidates).toHaveLength(1);
});

test("a moved item takes along what it inherited, and no expiry from its new note", async () => {
  const shop = new Shop();
  await shop.notes({
    "old.md": "---\nstatus: deprecated\ntags: [billing]\ntitle: Old billing\n---\n",
    "frozen.md": "---\nexpires_at: 2020-01-01\n---\nFrozen\n",
  });
  const id = await shop.learn("Invoices are faxed", { target_path: "old.md" });
  await shop.run("approve", { id: (await shop.run("promote", { target: id, path: "frozen.md" })).id });
  expect(await shop.search("faxed", { tag: "billing" })).toMatchObject([
    { id, path: "frozen.md", status: "deprecated", title: "Old billing" },
  ]);
});
