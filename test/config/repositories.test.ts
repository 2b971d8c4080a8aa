import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, realpathSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkoutAt } from "../../src/config/projects/checkout.ts";
import { bindProject, findProjectUser, findRepository, resolveRepository } from "../../src/config/repositories.ts";
import { codeRepository } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

const readConfig = (box) => JSON.parse(readFileSync(join(box.home, "config.json"), "utf8"));

test("a new folder becomes a git repository of its own, on main, whatever GIT_DIR says", async () => {
  const box = new Sandbox({}, { GIT_DIR: join(process.env.HOME, "elsewhere.git") });
  expect((await box.ams("repo", "add", "team", "new/team")).json).toMatchObject({ name: "team", created: true });
  const git = (...args) =>
    execFileSync("git", ["-C", join(box.home, "new/team"), ...args], { encoding: "utf8" }).trim();
  expect([git("rev-parse", "--show-toplevel"), git("symbolic-ref", "--short", "HEAD")]).toEqual([
    realpathSync(join(box.home, "new/team")),
    "main",
  ]);
  expect(existsSync(box.env.GIT_DIR)).toBe(false);
});

test("an adopted folder is searched as shared notes and left exactly as it was", async () => {
  const box = new Sandbox({ "mine.md": "walrus" });
  const dir = join(box.home, "我的 notes");
  box.write({ "a.md": "walrus" }, dir);
  expect(await box.run("repoAdd", { name: "笔记", dir, index_dir: join(box.home, "idx") })).toMatchObject({
    created: false,
  });
  expect(await box.paths("walrus"), "adding does not switch").toEqual(["mine.md"]);
  await box.run("repoUse", { name: "笔记" });
  expect((await box.run("search", { query: "walrus" })).results).toMatchObject([{ path: "a.md", scope: "shared" }]);
  expect(readdirSync(dir)).toEqual(["a.md"]);
  expect(readdirSync(join(box.home, "idx", "dev"))).toContain("ams-1.sqlite");
  expect((await box.ams("--repo", "default_repo", "search", "walrus")).json.results).toMatchObject([
    { path: "mine.md" },
  ]);
});

test("a taken, unknown or unsafe name is refused and changes nothing", async () => {
  const box = new Sandbox();
  await box.run("repoAdd", { name: "team", dir: join(box.home, "a") });
  const before = readConfig(box);
  const dir = join(box.home, "b");
  await expect(box.run("repoAdd", { name: "Team", dir })).rejects.toMatchObject({
    code: "REPOSITORY_EXISTS",
    fix: expect.stringContaining("ams repo use team"),
  });
  await expect(box.run("repoAdd", { name: "../x", dir })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  await expect(box.run("repoUse", { name: "constructor" })).rejects.toMatchObject({ code: "UNKNOWN_REPOSITORY" });
  await expect(box.run("index", {}, { user: "../dev" })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  expect([readConfig(box), existsSync(dir)]).toEqual([before, false]);
});

test("changes made at once all land, and unknown keys survive them", async () => {
  const box = new Sandbox();
  box.write({ "config.json": '\uFEFF{"future": {"key": 1}, "activeRepository": "gone"}' }, box.home);
  await Promise.all(["a", "b", "c", "d"].map((name) => box.ams("repo", "add", name, name)));
  await box.run("repoUse", { name: "c" });
  expect(readConfig(box)).toMatchObject({
    future: { key: 1 },
    activeRepository: "c",
    repositories: { a: {}, b: {}, c: {}, d: {} },
  });
});

test.each([
  ["{oops", /config\.json: .*JSON/],
  ['{"repositories": {"a": {"memoryDir": 3}}}', /config\.json: repositories\.a\.memoryDir/],
])("the broken configuration %s is named", async (text, message) => {
  const box = new Sandbox();
  box.write({ "config.json": text }, box.home);
  expect((await box.ams("index")).json.error).toMatchObject({
    code: "INVALID_CONFIG",
    message: expect.stringMatching(message),
  });
});

test("an index folder is one repository's, and other files in it are left alone", async () => {
  const box = new Sandbox();
  const dir = join(box.home, "docs");
  const index_dir = join(box.home, "idx");
  box.write({ "docs/a.md": "A", "docs/users/guide.md": "B", "idx/dev/2024.sqlite": "mine" }, box.home);
  await box.run("repoAdd", { name: "a", dir, index_dir });
  const { skipped } = await box.run("index", {}, { repository: "a" });
  expect(skipped).toEqual([{ path: "users/guide.md", reason: expect.stringContaining("move it") }]);
  expect(readdirSync(join(index_dir, "dev"))).toContain("2024.sqlite");
  await expect(box.run("repoAdd", { name: "b", dir, index_dir })).rejects.toThrow("holds the index of a");
  await expect(box.run("repoAdd", { name: "b", dir, index_dir: join(dir, "a.md") })).rejects.toThrow("is a file");
});

test("a project that was moved behind a link keeps its user, and can be bound to another repository", () => {
  const { home } = new Sandbox();
  const before = codeRepository();
  renameSync(before, `${before}-moved`);
  symlinkSync(`${before}-moved`, before);
  const checkout = checkoutAt(realpathSync(before));
  const config = { repositories: { old: { memoryDir: "old", locations: [before] }, team: { memoryDir: "team" } } };
  config.projectUsers = { [before]: "work" };
  expect(resolveRepository(home, config, checkout).name).toBe("old");
  expect(findProjectUser(home, config, checkout)).toBe("work");
  bindProject(home, config, findRepository(home, config, "team"), checkout);
  expect(resolveRepository(home, config, checkout).name).toBe("team");
  expect(config.projectUsers).toEqual({ [checkout.mainFolder]: "work" });
});
