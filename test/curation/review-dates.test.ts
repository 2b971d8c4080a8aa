import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { git, machines } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";
import { inDays, Shop } from "../support/shop.ts";

const datedNote = (type, daysAgo, text = type) => `---\ntype: ${type}\ndate: ${inDays(-daysAgo)}\n---\n${text}\n`;

test("an item is hidden after its last day, pinned or not, and a sweep leaves it to git", async () => {
  const shop = new Shop();
  await shop.ams("write", "freeze.md", "--body", "Deploys are frozen", "--expires", inDays(-1), "--pinned");
  await shop.ams("write", "today.md", "--body", "Deploys need a buddy", "--expires", inDays(0));
  const gone = await shop.learn("Deploys go by hand this sprint", { expires_at: "2020-01-01T10:00Z" });
  const stays = await shop.learn("Staging has two nodes");
  expect((await shop.search("deploys")).map(({ path }) => path)).toEqual(["today.md"]);
  expect((await shop.ams("search", "deploys", "--include-expired")).results).toHaveLength(3);
  expect((await shop.ams("search", "frozen")).why_empty.suggestions).toEqual(["Ask again with --include-expired."]);
  expect(
    JSON.stringify([await shop.run("recent"), await shop.run("contextPack", { task: "frozen deploys" })]),
  ).not.toContain("freeze.md");

  const preview = await shop.ams("forget-sweep");
  expect(preview).toMatchObject({ applied: false, commit: null, expired: [{ path: "freeze.md" }, { id: gone }] });
  await shop.undoing(["forget-sweep", "--apply"], async ({ commit }) => {
    expect(await shop.search("deploys", { include_expired: true })).toHaveLength(1);
    expect(await shop.ids("staging")).toEqual([stays]);
    expect(git(shop.box.root, "show", `${commit}^:users/dev/memory/freeze.md`)).toContain("frozen");
  });
  expect((await shop.ams("undo")).error.code).toBe("NOT_FOUND");
});

test("a sweep takes nothing that git does not have, nor a shared note at an agent's request", async () => {
  const expired = (text) => `---\nexpires_at: 2020-01-01\n---\n${text}\n`;
  const shop = new Shop();
  await shop.learn("Staging has two nodes");
  await shop.notes({ "keys.md": expired("export API_KEY=sk9f8e7d6c5b4a3"), "new.md": expired("Never committed") });
  shop.box.write({ "shared/memory/team.md": expired("Ours"), "adopted.md": expired("Theirs") }, shop.box.root);
  const { expired: removed, kept, commit } = await shop.ams("forget-sweep", "--yes");
  expect(removed.map(({ path }) => path)).toEqual(["new.md"]);
  expect(kept.map(({ path }) => path)).toEqual(["adopted.md", "keys.md", "shared/memory/team.md"]);
  expect(git(shop.box.root, "show", `${commit}^:users/dev/memory/new.md`)).toContain("Never committed");
});

test("a rewrite keeps an expiry that is still to come, and a bad date is refused or reported", async () => {
  const box = new Sandbox({ "odd.md": "---\nexpiresAt: 01/02/2026\n---\nOdd" });
  const expiry = async (input) => {
    await box.run("write", { path: "a.md", body: `Walrus ${crypto.randomUUID()}`, ...input });
    return (await box.run("read", { target: "a.md" })).expires_at;
  };
  expect([await expiry({ expires: "14d" }), await expiry(), await expiry({ expires: "never" })]).toEqual([
    inDays(14),
    inDays(14),
    undefined,
  ]);
  expect([await expiry({ expires: "2020/1/1" }), await expiry()]).toEqual(["2020-01-01", undefined]);
  await expect(expiry({ expires: "soon" })).rejects.toThrow("expires: must be a date");
  expect((await box.run("index")).warnings).toMatchObject([
    { path: "odd.md", reason: expect.stringContaining("expires_at") },
  ]);
  expect(await box.paths("odd")).toEqual(["odd.md"]);
});

test("review dates follow the kind, and can be postponed or verified", async () => {
  const shop = new Shop();
  await shop.learn("Staging has two nodes");
  const periods = { pitfall: 180, pattern: 365, checklist: 365, decision: 730 };
  for (const [type, days] of Object.entries(periods))
    await shop.notes({ [`${type}-old.md`]: datedNote(type, days + 1), [`${type}-new.md`]: datedNote(type, days - 30) });
  await shop.notes({
    "event.md": datedNote("experience", 5000),
    "own.md": `---\nreview_after: ${inDays(3)}\n---\nOwn`,
  });
  const due = async (...flags) => (await shop.ams("review", "--due", ...flags)).due.map(({ path }) => path);
  const old = Object.keys(periods)
    .map((type) => `${type}-old.md`)
    .sort();
  expect([await due("--within", "0"), await due()]).toEqual([old, [...old, "own.md"]]);

  await shop.undoing(["review", "--postpone", "pitfall-old.md", "--days", "60"], async ({ items }) => {
    expect(items).toMatchObject([{ review_after: inDays(60) }]);
    expect(await due()).not.toContain("pitfall-old.md");
  });
  await shop.undoing(["review", "--verify", "decision-old.md", "own.md"], async ({ items }) => {
    expect(items.map(({ review_after }) => review_after)).toEqual([inDays(730), inDays(365)]);
    expect(await due()).toHaveLength(3);
  });
});

test("a pin changes one item, even of a pinned note", async () => {
  const shop = new Shop();
  const first = await shop.learn("Walruses eat clams");
  const second = await shop.learn("Walruses eat mussels");
  const pins = async () => (await shop.search("walruses eat")).map(({ id, pinned }) => [id, pinned]);
  await shop.undoing(["pin", second], async () =>
    expect(await pins()).toEqual([
      [second, true],
      [first, undefined],
    ]),
  );
  await shop.notes({ "world_knowledge.md": `---\npinned: yes\n---\n${shop.box.read("world_knowledge.md")}` });
  await shop.undoing(["unpin", second], async () =>
    expect(await pins()).toEqual([
      [first, true],
      [second, undefined],
    ]),
  );
  expect((await shop.run("pin", { targets: first })).commit).toBeNull();
});

const note =
  "---\r\ntitle: 数据库连接池\r\nReviewAfter: 2020-01-01\r\ntags:\r\n  - ops\r\n---\r\n连接池的大小必须小于数据库允许的最大连接数，否则高峰期会超时。\r\n";
test.each([
  ["UTF-8 with a mark", "utf8", true],
  ["UTF-16", "utf16le", true],
  ["GBK", "gbk", false],
])("a note in %s with CRLF keeps both, under autocrlf too", async (_name, encoding, addBOM) => {
  const shop = new Shop();
  await shop.learn("Staging has two nodes");
  await shop.run("sync");
  git(shop.box.root, "config", "core.autocrlf", "input");
  await shop.notes({ "pool.md": iconv.encode(note, encoding, { addBOM }) });
  await shop.undoing(["postpone", "pool.md"], () => {
    const expected = note
      .replace("ReviewAfter: 2020-01-01\r\n", "")
      .replace("title", `review_after: "${inDays(180)}"\r\ntitle`);
    expect(shop.bytes("pool.md")).toEqual(iconv.encode(expected, encoding, { addBOM }));
  });
});

test("two machines that both verify an item still sync", async () => {
  const [home, work] = await machines("dev", "dev");
  const id = await home.learn("Walruses eat clams");
  await home.run("write", { path: "seals.md", body: "Seals eat fish" });
  for (const box of [home, work]) await box.run("sync");
  await home.run("pin", { targets: [id, "seals.md"] });
  for (const box of [home, work]) await box.run("verify", { targets: [id, "seals.md"], days: box === home ? 10 : 20 });
  for (const box of [home, work, home]) await box.run("sync");
  for (const path of ["facts.md", "seals.md"]) {
    expect(home.read(path)).toBe(work.read(path));
    expect(home.read(path).match(/\d{4}-\d\d-\d\d"|pinned"?: ?true/g)).toEqual([
      `${inDays(20)}"`,
      expect.stringContaining("pinned"),
    ]);
  }
});

test("what an expired item superseded stays superseded after a sweep", async () => {
  const shop = new Shop();
  const old = await shop.learn("The queue is RabbitMQ");
  await shop.learn("The queue is Kafka", { supersedes: old, expires_at: "2020-01-01" });
  await shop.undoing(["forget-sweep", "--apply"], async () =>
    expect(await shop.search("queue")).toMatchObject([{ id: old, status: "superseded" }]),
  );
});

test.each(["  title: Walrus\n  type: procedure", "{title: Walrus, type: decision}"])(
  "front matter that an edit would break is refused: %j",
  async (fields) => {
    const text = `---\n${fields}\n---\nText\n`;
    const box = new Sandbox({ "a.md": text });
    await expect(box.run("verify", { targets: "a.md" })).rejects.toThrow("cannot be edited safely");
    expect(box.read("a.md")).toBe(text);
  },
);

test("a promotion on one machine and a verification on another still sync", async () => {
  const [home, work] = await machines("dev", "dev");
  const targets = [await home.learn("Walruses eat clams"), "seals.md"];
  await home.run("write", { path: "seals.md", body: "Seals eat fish" });
  for (const box of [home, work]) await box.run("sync");
  for (const target of targets) await home.run("approve", { id: (await home.run("promote", { target })).id });
  await work.run("verify", { targets });
  for (const box of [home, work]) await box.run("sync");
  expect((await work.paths("eat")).sort()).toEqual(["shared/memory/facts.md", "shared/memory/seals.md"]);
});

test("a sweep spares an item whose id another has, and leaves no expired front matter behind", async () => {
  const shop = new Shop();
  const item = (fields, text) => `<!-- ams:item ${JSON.stringify(fields)} -->\n${text}\n<!-- /ams:item -->\n\n`;
  await shop.learn("Staging has two nodes");
  await shop.notes({
    "copied.md": item({ id: "a1", expires_at: "2020-01-01" }, "Old") + item({ id: "a1" }, "New"),
    "mixed.md": `---\nproject: shop\nowner: ops\nexpires_at: 2020-01-01\n---\nOld prose\n\n${item({ id: "b1", expires_at: "2099-01-01" }, "Lasting")}`,
  });
  expect(await shop.ams("forget-sweep", "--apply")).toMatchObject({
    expired: [{ path: "mixed.md" }],
    kept: [{ id: "a1" }],
  });
  expect((await shop.ams("forget-sweep")).expired).toEqual([]);
  expect([await shop.ids("lasting"), await shop.ids("new")]).toEqual([["b1"], ["a1"]]);
});
