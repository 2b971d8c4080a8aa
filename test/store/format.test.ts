import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { codeRepository, git, machines } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

// The fixture is what a release wrote. It is never regenerated: a later format gets a folder of its own.
function withFixture(format) {
  const box = new Sandbox();
  cpSync(packagePath("test", "fixtures", `format-${format}`), box.root, { recursive: true });
  return box;
}

test("a repository in format 1 opens whole, and takes writes", async () => {
  const box = withFixture(1);
  const call = { cwd: codeRepository() };
  git(call.cwd, "remote", "add", "origin", "git@example.invalid:team/shop");
  const before = filesUnder(box.root);
  const { items } = await box.run("exportMemory");
  expect(items).toMatchObject([
    { path: "architecture.md", text: "登录接口使用令牌鉴权", project: "store" },
    { path: "conventions.md", text: "Commit subjects are imperative.", pinned: true },
    { type: "decision", text: "We use npm", status: "superseded" },
    { type: "decision", title: "Package manager" },
    { type: "session", title: "Choose a package manager", project: "store" },
    { path: "shared/memory/style.md", scope: "shared", text: "Errors name their cause." },
  ]);
  expect(await box.run("review", {}, call)).toMatchObject({
    candidates: [{ content: "Invoices are kept for ten years" }],
    unreadable: [],
  });
  expect(await box.run("usage", { month: "2026-12" })).toMatchObject({
    calls: 1,
    top_tasks: [{ task: "package manager" }],
  });
  expect(await box.run("approve", { id: items[0].id, content: items[0].text })).toMatchObject({
    repeated: true,
    by: "dev",
    agent: "codex",
  });
  expect(filesUnder(box.root)).toEqual(before);

  expect(await box.suggest("We indent with tabs", {}, call), "its `never` holds").toBeUndefined();
  await box.run("approve", { id: (await box.run("review")).candidates[0].id });
  expect(await box.paths("invoices", {}, call)).toEqual(["decisions/auto-decisions.md"]);
  expect((await box.run("projectList", {}, call)).projects).toMatchObject([{ name: "store", current: true }]);
});

test("a repository in a newer format is read, with a message, and never written", async () => {
  const box = withFixture(1);
  const [{ id }] = (await box.run("review")).candidates;
  box.write({ "repo.json": '{"format": 2, "users": "reshaped"}' }, box.root);
  const before = filesUnder(box.root, null);
  const call = { cwd: codeRepository() };
  const message = expect.stringContaining("format 2");
  expect(await box.run("search", { query: "imperative" }, call)).toMatchObject({
    results: [{ path: "conventions.md" }],
    notices: expect.arrayContaining([{ code: "read_only", message, fix: "Upgrade AMS." }]),
  });
  await box.run("beginTask", { task: "imperative" }, call);
  expect((await box.run("health")).findings).toMatchObject([{ check: "repository", message }]);
  for (const [name, input] of [
    ["addSession", { task: "t" }],
    ["approve", { id }],
    ["write", { path: "a.md", body: "A" }],
    ["sync", {}],
    ["repoPolicy", { shared: "direct" }],
  ])
    await expect(box.run(name, input, call), name).rejects.toMatchObject({ code: "READ_ONLY", message });
  expect(filesUnder(box.root, null)).toEqual(before);
});

test("a remote that has moved to a newer format is not merged into", async () => {
  const [a, b] = await machines("dev", "dev");
  a.write({ "repo.json": a.read("repo.json", a.root).replace('"format": 1', '"format": 2') }, a.root);
  git(a.root, "commit", "-am", "Migrate");
  git(a.root, "push");
  await b.learn("Walrus.");
  await expect(b.run("sync")).rejects.toMatchObject({ code: "READ_ONLY" });
  expect(git(a.root, "ls-remote", "origin", "main")).toContain(git(a.root, "rev-parse", "HEAD"));
});
