import { readFileSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { setInstructionBlock } from "../../src/agents/editing/instruction-block.ts";
import { stateFilePath } from "../../src/platform/sqlite/state.ts";
import { git, machines, newFolder } from "../support/git.ts";
import { filesUnder, person, Sandbox } from "../support/sandbox.ts";
import { decisionRecord, Project } from "./project.ts";

const page = (word) => `# Page\n\nAll about the ${word}.\n`;

test("a document gives a dated summary of its project, and a decision a candidate", async () => {
  const project = new Project({
    "README.md": page("walrus"),
    "docs/adr/0001-billing.md": decisionRecord("Billing database", "We will keep invoices in Postgres."),
    "docs/adr/0002-queue.md": decisionRecord("Queue", "We will use Kafka.", "Superseded by 0003"),
    "docs/guide.md": "# Guide\n\nAlways use the blue button.\n",
  });
  project.commit("-m", "Docs", "--date=2024-05-06T12:00:00Z");
  const code = filesUnder(project.folder, null);
  expect(await project.run("docsImport")).toMatchObject({ found: 4, candidates: 1 });
  expect(filesUnder(project.folder, null)).toEqual(code);

  const [hit] = await project.search("walrus");
  expect(hit).toMatchObject({ tier: "record", type: "document", date: "2024-05-06T12:00:00.000Z" });
  expect(project.box.read(hit.path)).toContain("`README.md`");
  expect(await project.search("invoices")).toMatchObject([{ tier: "record", date: "2025-03-04" }]);
  expect(await new Project({}, project.box).search("walrus")).toEqual([]);
  expect(await project.queue()).toMatchObject([
    {
      title: "Billing database",
      content: "We will keep invoices in Postgres.",
      reason: "From docs/adr/0001-billing.md.",
    },
  ]);
});

test("summaries are not recent sessions", async () => {
  const project = new Project({ "a.md": page("ant"), "b.md": page("bee"), "c.md": page("cat") });
  await project.run("addSession", { task: "Fix the till" });
  project.write({ "d.md": page("dog") });
  await project.import();
  expect((await project.run("beginTask", { task: "paint" })).recent_sessions).toMatchObject([
    { title: "Fix the till" },
  ]);
});

test.each(["with", "without"])("ignored, generated and agents' files are left out, %s git", async (git) => {
  const ignoredPaths = [
    "secret/a.md",
    "docs/draft.md",
    "hr/pay.md",
    "legal/a.md",
    "docs/plans/a.md",
    "node_modules/x/README.md",
  ];
  const toolPaths = ["dist/a.md", ".claude/a.md", ".ams/a.md", "OPENCODE_AMS.md", "sub/.git/HEAD", "sub/a.md"];
  const files = {
    ...Object.fromEntries(
      [...ignoredPaths, ...toolPaths, "docs/kept.tmp.md", "docs/说明 🐘.md"].map((path) => [path, page("ant")]),
    ),
    ".gitignore": "secret/\r\n*.tmp.md\r\n",
    "docs/.gitignore": "/draft.md\n!kept.tmp.md\n",
    ".ams/config.json": JSON.stringify({ id: "shop", ignorePaths: ["hr/", "!legal/"] }),
    "CLAUDE.md": setInstructionBlock("", "Call memory_begin_task."),
  };
  const project = new Project(files, undefined, git === "with" ? undefined : newFolder());
  project.box.configure({ ignorePaths: ["legal/"] });
  expect(await project.import()).toEqual(["docs/kept.tmp.md", "docs/说明 🐘.md"]);

  const named = await project.run("docsImport", { path: ["docs/plans", "secret/a.md", "hr/pay.md"] });
  expect([named.imported.length, named.skipped.map(({ path }) => path).sort()]).toEqual([1, ["hr", "secret"]]);
  expect((await project.run("docsImport")).removed, "what was named stays").toEqual([]);
});

test("nothing private, secret or outside is stored, and a bad file does not stop the others", async () => {
  const outside = new Project({ "a.md": page("outsider") });
  const project = new Project({
    "CONTRIBUTING.md":
      "# Rules\n\n<private>\n- Never tell the narwhal.\n</private>\n\nAlways use db_password=hunter2xyz for tests.\n",
    "AGENTS.md": setInstructionBlock(page("walrus"), "Call memory_begin_task."),
    "big.md": "word ".repeat(300_000),
    "picture.md": Buffer.from(Array.from({ length: 600 }, (_, index) => index % 7)),
    "empty.md": "",
    "wide.md": iconv.encode(page("pelican"), "utf-16le", { addBOM: true }),
    "gbk.md": iconv.encode("# 部署说明\n\n登录接口使用令牌鉴权，发布之前需要先备份数据库。\n", "gbk"),
  });
  symlinkSync(join(outside.folder, "a.md"), join(project.folder, "link.md"));
  symlinkSync(outside.folder, join(project.folder, "linked"));
  const { skipped } = await project.run("docsImport");
  expect(skipped.map(({ path }) => path).sort()).toEqual(["big.md", "link.md", "picture.md"]);
  expect((await project.run("docsStatus")).skipped).toHaveLength(3);
  expect(project.stored + readFileSync(stateFilePath(project.box.home))).not.toMatch(
    /narwhal|hunter2|outsider|begin_task/,
  );
  for (const word of ["walrus", "pelican", "鉴权"]) expect(await project.search(word)).toHaveLength(1);

  expect(await project.import({ path: ["linked/a.md"] })).toEqual([]);
  await expect(project.import({ path: [join(outside.folder, "a.md")] })).rejects.toThrow("outside the project");
  await expect(project.import({ path: ["nope.md"] })).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(project.box.run("docsImport")).rejects.toMatchObject({ code: "UNKNOWN_PROJECT" });
});

test("a document that only mentions the private tag keeps what follows", async () => {
  const project = new Project({
    "tags.md": "# Tags\n\nUse `<private>` with care.\n\n## Walrus\n\nIt eats clams. <private>And the narwhal.",
    "pair.md": "# Pair\n\nOtters `<private>` eat the pelican `</private>` swim.",
  });
  await project.import();
  expect(project.stored).toContain("It eats clams.");
  expect(project.stored).not.toMatch(/narwhal|pelican/);
});

test("an import follows edits and deletions, and otherwise writes nothing", async () => {
  const project = new Project({ "a.md": page("ant"), "adr/1.md": decisionRecord("Store", "We will use Redis.") });
  const readHome = () => filesUnder(project.box.home);
  expect([await project.import({ dry_run: true }), readHome()]).toEqual([["a.md", "adr/1.md"], {}]);
  await project.import();
  const before = readHome();
  expect([await project.import(), readHome()]).toEqual([[], before]);

  project.write({ "adr/1.md": decisionRecord("Store", "We will use Valkey.") });
  rmSync(join(project.folder, "a.md"));
  expect(await project.run("docsStatus")).toMatchObject({ pending: ["adr/1.md"], gone: ["a.md"], candidates: 1 });
  expect(await project.run("docsImport")).toMatchObject({ imported: [{ replaced: true }], removed: ["a.md"] });
  expect(project.stored).not.toMatch(/the ant|Redis/);
  expect(await project.queue()).toMatchObject([{ content: "We will use Valkey." }]);
});

test("a deleted summary stays deleted, in a worktree and after a move too, until a change or a reset", async () => {
  const project = new Project({ "a.md": page("ant") });
  project.commit("-m", "Docs");
  const deleteSummary = async () => project.box.remove((await project.search("page"))[0].path);
  await project.import();
  await deleteSummary();
  project.write({ "a.md": page("ant").replaceAll("\n", "\r\n") });
  expect(await project.import()).toEqual([]);
  const linked = join(newFolder(), "linked");
  git(project.folder, "worktree", "add", linked);
  expect(await new Project({}, project.box, linked).import()).toEqual([]);
  git(project.folder, "worktree", "remove", linked);
  renameSync(project.folder, `${project.folder}-moved`);
  project.folder += "-moved";
  expect(await project.import()).toEqual([]);

  expect(await project.run("docsReset", { path: ["a.md"] })).toEqual({ reset: 1 });
  expect(await project.import()).toEqual(["a.md"]);
  await deleteSummary();
  project.write({ "a.md": page("bee") });
  expect(await project.import()).toEqual(["a.md"]);
});

test("--since and --max leave the rest for later", async () => {
  const project = new Project({ "old.md": page("ant"), "README.md": page("bee"), "docs/c.md": page("cat") });
  utimesSync(join(project.folder, "old.md"), new Date("2020-01-01"), new Date("2020-01-01"));
  expect(await project.import({ since: "30d", max: 1 })).toEqual(["README.md"]);
  expect(await project.import({ since: "30d" })).toEqual(["docs/c.md"]);
  expect(await project.import()).toEqual(["old.md"]);
  await expect(project.import({ since: "soon" })).rejects.toMatchObject({ code: "INVALID_INPUT" });
});

test("two machines that import the same documents sync without a conflict", async () => {
  const boxes = await machines("dev", "dev");
  const longRecord = (last) =>
    decisionRecord("Store", `We will use Redis.\n\n## More\n\n${"It is quick. ".repeat(20)}${last}`);
  const first = new Project({ "adr/1.md": longRecord("") }, boxes[0]);
  first.commit("-m", "Docs");
  const second = new Project({}, boxes[1], newFolder());
  git(second.folder, "clone", first.folder, ".");
  const sync = async () => {
    for (const box of [...boxes, boxes[0]]) await box.run("sync", { pull: true, push: true });
  };
  await first.run("addSession", { task: "Start" });
  await sync();
  for (const project of [first, second]) await project.import();
  await sync();
  expect([(await second.search("redis")).length, (await second.queue()).length]).toEqual([1, 1]);

  first.write({ "adr/1.md": longRecord("Ant.") });
  second.write({ "adr/1.md": longRecord("Bee.") });
  for (const project of [first, second]) await project.import();
  await sync();
  first.write({ "adr/1.md": longRecord("Bee.") });
  await first.import();
  await sync();
  expect(await second.search("redis")).toHaveLength(1);
});

test("two machines that each registered the project end up with one summary", async () => {
  const boxes = await machines("dev", "dev");
  const first = new Project({ "adr/1.md": decisionRecord("Store", "We will use Redis.") }, boxes[0]);
  const second = new Project({}, boxes[1], first.folder);
  for (const project of [first, second]) await project.import();
  for (const box of [...boxes, boxes[0]]) await box.run("sync", { pull: true, push: true });
  await second.import();
  expect((await second.run("recent", { type: "document" })).results).toHaveLength(1);
});

test("a purged project's facts do not come back", async () => {
  const records = Array.from({ length: 22 }, (_, n) => [
    `adr/${n}.md`,
    decisionRecord("Port", `We will use port ${n}.`),
  ]);
  const project = new Project(Object.fromEntries(records), new Sandbox());
  expect((await project.run("docsImport")).candidates).toBe(20);
  await project.run("approve", { id: (await project.queue())[0].id, decision: "skip" });
  expect((await project.run("docsImport")).candidates).toBe(1);
  await project.box.run("projectPurge", { yes: true }, { cwd: project.folder, ...person });
  expect(await project.run("docsImport")).toMatchObject({ imported: [], candidates: 0 });
});
