import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setInstructionBlock } from "../../src/agents/editing/instruction-block.ts";
import { codeRepository } from "../support/git.ts";
import { filesUnder } from "../support/sandbox.ts";
import { decisionRecord, Project } from "./project.ts";

const fence = "```";
const readme = `# Shop

[![build](https://example.invalid/badge.svg)](https://example.invalid)

Shop is a till for small bakeries.

## Install

${fence}sh
npm install shop
${fence}

## Development

${fence}sh
$ pnpm install
$ pnpm test   # needs Docker
${fence}
`;

const claudeFolder = ({ box, folder }) => join(box.home, ".claude", "projects", folder.replace(/[^a-zA-Z\d]/g, "-"));
const memoryFile =
  "---\nname: real_database\ndescription: No mocks\ntype: feedback\n---\n\nTests must use a real database.\n";

test("a project is seeded as one batch, and once", async () => {
  const project = new Project({
    "README.md": readme,
    "docs/adr/0001-billing.md": decisionRecord("Billing database", "We will keep invoices in Postgres."),
    "AGENTS.md": setInstructionBlock(
      "# Agents\n\n- Never edit generated files.\n- `src/` the code\n",
      "- Never skip memory_begin_task.",
    ),
    "CLAUDE.md": "- Never ever edit generated files.\n\nWhen writing SQL:\n\n- Prefer joins over subqueries.\n",
    ".cursorrules": "You are an expert in React.\nUse named exports only.\n",
    ".cursor/rules/api.mdc": "---\nglobs: src/api/*.ts\n---\n- 接口必须校验输入参数。\n",
  });
  project.box.write(
    { "memory/db.md": memoryFile, "memory/MEMORY.md": "- [Real database](db.md) — no mocks" },
    claudeFolder(project),
  );
  for (let number = 0; number < 10; number++) {
    project.write({ "main.ts": String(number) });
    project.commit("-m", `fix: round the walrus price ${number}`);
  }
  project.write({ "main.ts": "" });
  project.commit(
    "-m",
    'Revert "feat: cache prices"',
    "-m",
    "This reverts commit abc123.",
    "-m",
    "The cache served stale prices after midnight.",
  );

  const before = [filesUnder(project.box.home), filesUnder(project.folder, null)];
  const preview = await project.run("bootstrap", { dry_run: true });
  expect(filesUnder(project.box.home)).toEqual(before[0]);
  const { batch, added, history } = await project.run("bootstrap");
  expect(filesUnder(project.folder, null)).toEqual(before[1]);
  expect(batch.map(({ title, content }) => [title, content])).toEqual([
    ["About Shop", "Shop is a till for small bakeries."],
    ["How to build and test", `${fence}sh\npnpm install\npnpm test # needs Docker\n${fence}`],
    [undefined, "Commit subjects follow Conventional Commits: `type(scope): summary`."],
    ["Billing database", "We will keep invoices in Postgres."],
    ["real database", "Tests must use a real database."],
    [undefined, "Never edit generated files."],
    ["In `src/api/*.ts`", "接口必须校验输入参数。"],
    [undefined, '"feat: cache prices" was reverted. The cache served stale prices after midnight.'],
    ["When writing SQL", "Prefer joins over subqueries."],
    [undefined, "Use named exports only."],
  ]);
  expect(preview.batch).toEqual(batch.map(({ id, ...rest }) => rest));
  expect([added, (await project.queue()).map(({ id }) => id)]).toEqual([batch.length, batch.map(({ id }) => id)]);
  expect(await project.search("walrus")).toMatchObject([{ path: history, tier: "record" }]);

  for (const { id } of batch.slice(0, 2)) await project.run("approve", { id });
  await project.run("approve", { id: batch[2].id, decision: "skip" });
  const { results } = await project.run("search", { query: "docker pnpm", include_procedure: true });
  expect(results).toContainEqual(expect.objectContaining({ path: "procedures.md" }));
  const { stored } = project;
  expect(await project.run("bootstrap")).toMatchObject({ added: 0, batch: batch.slice(3) });
  expect(project.stored).toBe(stored);
});

test("a subfolder's rules say which folder they are for, and a dependency's are not the project's", async () => {
  const project = new Project({
    "packages/web/AGENTS.md": "- Never fetch data in a component.",
    "node_modules/lib/AGENTS.md": "- Never feed the pelican.",
    "scratch/CLAUDE.md": "- Never feed the narwhal.",
    ".gitignore": "scratch/",
  });
  expect(await project.run("bootstrap")).toMatchObject({
    agent_files: ["packages/web/AGENTS.md"],
    batch: [{ title: "In `packages/web/`", content: "Never fetch data in a component." }],
  });
});

test("the batch is at most twenty, and gets its places in a full queue", async () => {
  const numbered = (count, line) => Array.from({ length: count }, (_, number) => line(number));
  const project = new Project({
    ...Object.fromEntries(numbered(25, (n) => [`adr/${n}.md`, decisionRecord("Port", `We will use port ${n}.`)])),
    "README.md": readme,
    "AGENTS.md": numbered(50, (n) => `- Never call endpoint ${n} directly.`).join("\n"),
  });
  await project.import();
  const { batch } = await project.run("bootstrap");
  expect([batch.length, (await project.queue()).length]).toEqual([20, 20]);
  expect(new Set(batch.map(({ target_path }) => target_path)).size).toBe(4);
});

test("bootstrap takes nothing private, secret, ignored, linked or of another project", async () => {
  const outside = new Project({ "rules.md": "- Never feed the outsider." });
  const files = {
    "GEMINI.md":
      "- Never feed the <private>narwhal or the</private> ducks.\n- Always use db_password=hunter2xyz in tests.\n",
    ".cursorrules": "- Never feed the pelican.",
  };
  const project = new Project(files, undefined, codeRepository("商店"));
  project.box.configure({ ignorePaths: [".cursorrules"] });
  project.commit("-m", "Add a pelican rule");
  project.write({ "main.ts": "" });
  project.commit("-m", "Set db_password=hunter2xyz", "-m", "<private>For the narwhal.</private>");
  symlinkSync(join(outside.folder, "rules.md"), join(project.folder, "AGENTS.md"));
  const transcript = JSON.stringify({ cwd: project.folder.replace("商店", "博客") });
  project.box.write({ "memory/db.md": memoryFile, "a.jsonl": transcript }, claudeFolder(project));
  expect((await project.run("bootstrap")).batch).toHaveLength(1);
  expect(project.stored).not.toMatch(/narwhal|hunter2|pelican|outsider|real database/);
});

test("an empty project gives no seeds", async () => {
  const project = new Project({}, undefined, codeRepository("new", { empty: true }));
  expect(await project.run("bootstrap")).toMatchObject({ batch: [], commits: 0, history: null });
});
