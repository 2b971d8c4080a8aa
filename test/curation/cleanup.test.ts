import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { git } from "../support/git.ts";
import { listOf, noteOf } from "../support/notes.ts";
import { filesUnder, person, Sandbox } from "../support/sandbox.ts";
import { Shop } from "../support/shop.ts";

const fact = "Run the database migrations before each deploy.";
const removedBy = ({ groups }) => groups.flatMap(({ removed }) => removed.map(({ id }) => id));
const commitsIn = (box) => Number(git(box.root, "rev-list", "--count", "HEAD"));

const encodings = {
  "UTF-8": (text) => text,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  BOM: (text) => `\uFEFF${text}`,
  "UTF-16": (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  GBK: (text) => iconv.encode(text, "gbk"),
};

test.each(Object.keys(encodings))(
  "each action on %s notes is one commit, and is undone byte for byte",
  async (name) => {
    const rule = "每次部署之前必须先运行数据库迁移，并且检查备份是否完整。";
    const notes = {
      "a.md": `${rule}\n`,
      "b.md": rule,
      "facts.md": `# 项目的事实\n\n${listOf({ copy: rule, ack: "好的，收到。", other: "日志统一写到标准输出，由平台负责收集。" })}`,
      "MEMORY.md": "这是我自己写的说明，请大家先阅读部署手册，然后再开始工作。",
    };
    const box = new Sandbox(
      Object.fromEntries(Object.entries(notes).map(([path, text]) => [path, encodings[name](text)])),
    );
    await box.run("sync");
    const states = [];
    for (const args of [["curate"], ["dedup", "--apply"], ["denoise", "--yes"]]) {
      const before = filesUnder(box.root);
      const commits = commitsIn(box);
      if (args[1]) expect(await box.run(args[0])).toMatchObject({ applied: false, commit: null });
      expect(filesUnder(box.root)).toEqual(before);
      expect((await box.ams(...args)).json.commit).toBe(git(box.root, "rev-parse", "HEAD"));
      expect([commitsIn(box), git(box.root, "status", "--porcelain")]).toEqual([commits + 1, ""]);
      states.unshift(before);
    }
    expect(await box.paths("数据库迁移")).toEqual(["a.md"]);
    expect(await box.run("lint")).toMatchObject({ findings: [], notices: [], checked: 3 });
    for (const before of states) {
      await box.run("undo");
      expect(filesUnder(box.root)).toEqual(before);
    }
  },
);

test("dedup keeps the best, and the removed one's names, tags and supersedes links pass to it", async () => {
  const box = new Sandbox({
    "old.md": "Deploy first and migrate afterwards.",
    "ops/migrate.md": noteOf({ tags: ["db"], supersedes: "../old.md" }, `Always r${fact.slice(1)}`),
    "facts.md": listOf({ best: { text: `${fact} It is quick.`, pinned: true }, again: fact }),
    "guide.md": "See [how](ops/migrate.md), [[migrate]] and [[again]].",
  });
  const { stdout } = await box.ams("dedup", "--text");
  expect(stdout).toMatch(/keep +facts.md +best\n +remove[\s\S]*Would remove 2 duplicates/);
  await box.run("dedup", { apply: true });
  for (const target of ["ops/migrate.md", "again", "migrate"])
    expect(await box.run("read", { target })).toMatchObject({ id: "best" });
  expect((await box.run("lint")).findings).toEqual([]);
  expect((await box.run("search", { query: "migrations", tag: ["db"] })).results).toMatchObject([{ id: "best" }]);
  expect(await box.run("read", { target: "old.md" })).toMatchObject({ status: "superseded" });
  expect(await box.run("dedup", { apply: true })).toMatchObject({ groups: [], commit: null });
});

test.each([
  ["a denial", fact, `Never r${fact.slice(1)}`],
  ["a restriction", "Admins can delete a customer's invoices.", "Only admins can delete a customer's invoices."],
  ["another order", "Copy rows from the primary to the replica.", "Copy rows to the primary from the replica."],
  ["another sign", "Alert when `free > limit` holds on a disk.", "Alert when `free < limit` holds on a disk."],
  ["another flag", "Delete merged branches with git branch -d", "Delete merged branches with git branch -D"],
  ["another title", `## Billing\n\n${fact}`, `## Search\n\n${fact}`],
  ["two projects", { text: fact, project: "web" }, { text: fact, project: "api" }],
  ["a pin in one project", { text: fact, project: "web", pinned: true }, fact],
  ["a pin that expires", { text: fact, pinned: true, expires_at: "2999-01-01" }, fact],
  ["fields of their own", { text: fact, owner: "ana" }, { text: fact, owner: "bo" }],
])("dedup removes neither of two items with %s", async (_, a, b) => {
  expect(removedBy(await new Sandbox({ "facts.md": listOf({ a, b }) }).run("dedup"))).toEqual([]);
});

test.each([
  ["the wider", { text: fact, project: "web" }, fact],
  ["the lasting", { text: fact, expires_at: "2999-01-01" }, fact],
  ["the one that search returns by default", { text: fact, type: "procedure" }, fact],
  ["the fuller", fact, `${fact} Be patient.`],
  ["the later verified", { text: fact, verified: "2025-01-01" }, { text: fact, verified: "2026-01-01" }],
])("dedup keeps %s", async (_, a, b) => {
  expect(removedBy(await new Sandbox({ "facts.md": listOf({ a, b }) }).run("dedup"))).toEqual(["a"]);
});

test("dedup says why it leaves an item, and can be limited to some", async () => {
  const box = new Sandbox({
    "facts.md": listOf({ a: fact, b: fact, c: fact }),
    "twice.md": `${listOf({ same: fact })}\n${listOf({ same: fact })}`,
  });
  box.write({ "outside.md": fact }, box.root);
  expect((await box.run("dedup")).left.map(({ reason }) => reason)).toEqual([
    expect.stringContaining("outside the memory folders"),
    ...Array(2).fill("another item in its file has the same id"),
  ]);
  expect(removedBy(await box.run("dedup", { items: ["a"], apply: true }))).toEqual(["a"]);
  await expect(box.run("dedup", { items: ["nothing"] })).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("a shared item outlives a private copy, and only a person's dedup touches it", async () => {
  const box = new Sandbox({ "facts.md": listOf({ mine: fact }) });
  box.write({ "shared/memory/team.md": listOf({ ours: fact }) }, box.root);
  expect(await box.run("dedup", { apply: true })).toMatchObject({ groups: [], left: [{ id: "ours" }] });
  expect(removedBy(await box.run("dedup", { apply: true }, person))).toEqual(["mine"]);
});

test("denoise removes what says nothing, and nothing else", async () => {
  const noise = ["OK, thanks!", "好的，谢谢", "[Request interrupted by user]", "Thinking…", "正在思考…", ""];
  const substance = ["No.", "OK to deploy on Fridays.", "## Do we use pnpm?\n\nYes", "继续使用 pnpm", "42", "`:wq`"];
  const byText = (name, texts) => Object.fromEntries(texts.map((text, at) => [name + at, text]));
  const box = new Sandbox({
    "facts.md": listOf({
      ...byText("noise", noise),
      ...byText("said", substance),
      pinned: { text: "ok", pinned: true },
      linked: "Done.",
      source: "Thanks",
      retires: { text: "ok", supersedes: "said0" },
      user: { text: "See [[linked]].", sources: ["source"] },
    }),
    "Untitled.md": "\n",
    "contact.md": noteOf({ phone: "555" }, ""),
    "list.md": noteOf({ project: "web" }, listOf({ inside: "Pages are cached." })),
    "heading.md": "# Never force-push\n",
    "never-deploy-on-friday.md": "",
  });
  const idle = await box.run("addSession", { task: "hello", summary: "Hello! How can I help you today?" });
  await box.run("addSession", { task: "continue", completed: ["Moved the parser into a worker"] });
  const { json } = await box.ams("denoise", "--apply");
  expect(json.removed.map(({ id, path }) => (path === "facts.md" ? id : path))).toEqual([
    "Untitled.md",
    ...Object.keys(byText("noise", noise)),
    idle.path,
  ]);
  expect(json.left.map(({ id }) => id)).toEqual(["pinned", "linked", "source"]);
  expect((await box.run("denoise")).removed).toEqual([]);
});

const rule = "Commit the generated protobuf client files to the repository.";
test.each([
  [{ "a.md": rule, "b.md": `# Never\n\n- ${rule}` }],
  [{ "a.md": rule, "b.md": `This is wrong. ${rule}` }],
  [{ "patterns/a.md": rule, "pitfalls/b.md": rule }],
  [{ "a.md": `# Shard 1\n\n${rule}`, "b.md": `# Shard 2\n\n${rule}` }],
  [{ "billing/deploy.md": rule, "search/deploy.md": rule }],
  [{ "use-pnpm.md": "", "周五不部署.md": "", "tls-enabled.md": "Yes" }],
])("neither dedup nor denoise takes any of %j", async (notes) => {
  const shop = new Shop();
  await shop.notes(notes);
  expect([(await shop.run("dedup")).groups, (await shop.run("denoise")).removed]).toEqual([[], []]);
});
