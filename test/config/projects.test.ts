import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeRepository, commitCode, git, machines, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

const findsNote = async (box, cwd, word = "walrus") => (await box.paths(word, {}, { cwd })).length > 0;

function cloneRepository(source, remote) {
  const folder = newFolder("copy");
  git(source, "clone", source, folder);
  git(folder, "remote", ...(remote ? ["set-url", "origin", remote] : ["remove", "origin"]));
  return folder;
}

test("a project keeps its memory through a move, a first commit, a remote, subfolders, worktrees and clones", async () => {
  const box = new Sandbox();
  const first = codeRepository("app", { empty: true });
  await box.learn("Walrus.", {}, { cwd: first });
  const cwd = `${first} 移动`;
  renameSync(first, cwd);
  commitCode(cwd);
  git(cwd, "remote", "add", "origin", "git@example.invalid:Team/App.git");
  mkdirSync(join(cwd, "src"));
  git(cwd, "worktree", "add", "--detach", `${cwd}-tree`);
  for (const place of [cwd, join(cwd, "src"), `${cwd}-tree`]) expect(await findsNote(box, place), place).toBe(true);

  await box.run("beginTask", { task: "x" }, { cwd });
  const sameRemote = codeRepository();
  git(sameRemote, "remote", "add", "origin", "https://ana:t0ken@example.invalid/team/app/");
  for (const place of [cloneRepository(cwd), cloneRepository(cwd, "git@work-alias:team/app"), sameRemote])
    expect(await findsNote(box, place)).toBe(true);
  await box.run("addSession", { task: "t" }, { cwd: sameRemote });
  expect((await box.run("projectList")).projects).toMatchObject([
    { name: "app", remotes: ["example.invalid/team/app"] },
  ]);
  expect(JSON.stringify(filesUnder(box.root))).not.toMatch(/t0ken|work-/);
});

test("a folder's name or path is no identity", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("api");
  const sameName = codeRepository("api");
  await box.learn("Walrus.", {}, { cwd });
  await box.suggest("Narwhal.", {}, { cwd });
  expect((await box.run("search", { query: "walrus" }, { cwd: sameName })).why_empty.reason).toBe("other_projects");
  expect(await box.run("review", {}, { cwd: sameName })).toMatchObject({ pending: 0, in_other_projects: 1 });
  expect((await box.run("beginTask", { task: "walrus" }, { cwd: sameName })).recent_sessions).toEqual([]);
  expect(await box.paths("walrus", { all_projects: true }, { cwd: sameName })).toEqual(["facts.md"]);
  expect([await findsNote(box, newFolder()), await findsNote(box, box.root)], "outside any project").toEqual([
    true,
    true,
  ]);
  rmSync(cwd, { recursive: true });
  renameSync(codeRepository("api"), cwd);
  expect(await findsNote(box, cwd)).toBe(false);
});

test("checkouts with one pinned name are one project, but a package or a separate fork is its own", async () => {
  const box = new Sandbox();
  const cwd = codeRepository();
  const plain = newFolder();
  for (const folder of [cwd, plain]) await box.run("projectInit", { name: "shop" }, { cwd: folder });
  await box.learn("Walrus.", {}, { cwd });
  box.write({ "by-hand.md": "---\nproject: Shop\n---\nNarwhal." });
  const fork = cloneRepository(cwd);
  const inner = join(cwd, "packages", "x");
  mkdirSync(inner, { recursive: true });
  await box.run("projectInit", { separate: true }, { cwd: fork });
  await box.run("projectInit", { here: true }, { cwd: inner });
  for (const word of ["walrus", "narwhal"])
    expect([
      await findsNote(box, plain, word),
      await findsNote(box, fork, word),
      await findsNote(box, inner, word),
    ]).toEqual([true, false, false]);
});

test("two machines that each create an id end up with one project", async () => {
  const [a, b] = await machines("dev", "dev");
  const here = codeRepository();
  const there = cloneRepository(here);
  await a.learn("Walrus.", {}, { cwd: here });
  await b.learn("Narwhal.", {}, { cwd: there });
  for (const box of [a, b, a]) await box.run("sync");
  expect([await findsNote(a, here, "narwhal"), await findsNote(b, there, "walrus")]).toEqual([true, true]);
  const { projects } = await a.run("projectList");
  expect([projects.length, (await b.run("projectList")).projects]).toEqual([1, projects]);
});

test("rename and merge rewrite no note, and purge takes one project's alone", async () => {
  const box = new Sandbox();
  const [shop, blog, wiki] = ["shop", "blog", "wiki"].map((name) => ({ cwd: codeRepository(name) }));
  await box.learn("Walrus.", {}, shop);
  await box.learn("Narwhal.", {}, blog);
  await box.learn("Otter.", {}, wiki);
  await box.run("write", { path: "facts.md", body: "Walrus prose." }, shop);
  await box.run("beginTask", { task: "walrus" }, shop);
  const notes = filesUnder(box.notes);

  await box.run("projectRename", { project: "store" }, shop);
  await expect(box.run("projectRename", { project: "blog", new_name: "store" })).rejects.toThrow("Another project");
  await expect(box.run("projectMerge", { project: "nope" }, shop)).rejects.toMatchObject({ code: "UNKNOWN_PROJECT" });
  expect(await box.run("projectMerge", { project: "store", into: "blog" })).toMatchObject({ name: "blog" });
  expect([
    await findsNote(box, blog.cwd),
    await findsNote(box, shop.cwd, "narwhal"),
    await findsNote(box, wiki.cwd),
  ]).toEqual([true, true, false]);
  expect(await box.run("projectPurge", { project: "blog" })).toMatchObject({
    applied: false,
    items: 5,
    candidates: 2,
    usage_events: 1,
  });
  expect(filesUnder(box.notes)).toEqual(notes);

  await box.run("projectDisable", {}, shop);
  await box.run("projectPurge", { yes: true }, shop);
  expect(JSON.stringify(filesUnder(box.notes))).not.toMatch(/walrus|narwhal/i);
  expect([await findsNote(box, wiki.cwd, "otter"), git(box.root, "show", "HEAD:users/dev/memory/facts.md")]).toEqual([
    true,
    expect.stringContaining("Walrus"),
  ]);
});

test("where memory is disabled, nothing is read or written until it is enabled", async () => {
  const box = new Sandbox({ "a.md": "Walrus." });
  const cwd = codeRepository();
  git(cwd, "worktree", "add", `${cwd}-tree`);
  const ams = (...args) => box.start(args, {}, `${cwd}-tree`).finished;
  await box.start(["disable"], {}, cwd).finished;
  const before = filesUnder(box.home, null);
  for (const args of [
    ["search", "a"],
    ["project", "begin", "a"],
    ["recent"],
    ["index"],
    ["session", "add", '{"task":"t"}'],
    ["write", "b.md", "--body", "b"],
    ["review"],
    ["sync"],
    ["usage"],
    ["export"],
  ])
    expect(await ams(...args), args[0]).toMatchObject({ status: 3, json: { error: { code: "MEMORY_DISABLED" } } });
  expect(await ams("status")).toMatchObject({ status: 0, json: { status: "disabled", enabled: false } });
  expect(filesUnder(box.root, null)).toEqual({
    "users/dev/memory/a.md": before["repositories/default/users/dev/memory/a.md"],
  });
  expect(existsSync(join(box.home, "index"))).toBe(false);
  await ams("project", "enable");
  expect((await ams("search", "walrus")).json.results).toHaveLength(1);
});

test("each project stays with its own repository, and one inside it is found", async () => {
  const box = new Sandbox();
  const a = codeRepository();
  const b = codeRepository();
  const c = codeRepository();
  const current = async (cwd) => (await box.run("repoCurrent", {}, { cwd })).memory_dir;
  const work = newFolder();
  const home = newFolder();
  await expect(box.run("projectInit", {}, { cwd: a, repository: "work" })).rejects.toMatchObject({
    code: "UNKNOWN_REPOSITORY",
  });
  expect(existsSync(join(a, ".ams"))).toBe(false);
  for (const [name, dir, cwd] of [
    ["work", work, a],
    ["home", home, b],
  ]) {
    await box.run("repoAdd", { name, dir });
    await box.run("projectInit", {}, { cwd, repository: name });
  }
  expect([await current(a), await current(b), await current(c), JSON.parse(box.read(".ams/config.json", a))]).toEqual([
    work,
    home,
    home,
    { enabled: true },
  ]);
  await box.run("repoUse", { name: "work" }, { cwd: b });
  expect((await box.run("repoList")).repositories).toMatchObject([
    {},
    { active: true, locations: [a, b] },
    { locations: [] },
  ]);
  box.write({ ".ams/repositories/default/users/dev/memory/a.md": "Walrus." }, c);
  expect(await findsNote(box, c)).toBe(true);
});

test("a project's configuration overrides the global one, and a mistake names its file and key", async () => {
  const box = new Sandbox();
  const cwd = newFolder();
  box.configure({ phases: { P2: { items: 9, chars: 900 } } });
  box.write({ ".ams/config.json": '\uFEFF{"phases":{"P2":{"items":1}},"activeUser":"eve"}' }, cwd);
  expect((await box.run("phases", {}, { cwd })).phases[2]).toMatchObject({ items: 1, chars: 900 });
  expect(await box.run("health", {}, { cwd })).toMatchObject({
    user: "dev",
    findings: [{ message: expect.stringContaining("activeUser counts only in the global") }],
  });
  box.write({ ".ams/config.json": '{"usageStats":{"enabled":"no"}}' }, cwd);
  await expect(box.run("phases", {}, { cwd })).rejects.toThrow(
    `${join(cwd, ".ams", "config.json")}: usageStats.enabled:`,
  );
});

test("on a terminal, init asks for a user once", async () => {
  const box = new Sandbox({}, { AMS_USER: undefined });
  const cwd = codeRepository();
  expect(
    await box.onTerminal(["project", "init"], [["Choose an AMS memory username", "小王\r"]], { cwd }),
  ).toMatchObject({ status: 0 });
  expect(await box.run("userCurrent")).toEqual({ user: "小王", source: "configuration" });
  expect((await box.onTerminal(["init"], [], { cwd })).screen).not.toContain("Choose");
  expect(Object.keys(JSON.parse(box.read("repo.json", box.root)).users)).toEqual(["小王"]);
});

test("setting a worktree up keeps what the main one's uncommitted configuration says", async () => {
  const box = new Sandbox();
  const main = codeRepository();
  const worktree = join(newFolder(), "branch");
  const { project } = await box.run("projectInit", { name: "fork", separate: true }, { cwd: main });
  await box.run("projectDisable", {}, { cwd: main });
  git(main, "worktree", "add", worktree);
  expect(await box.run("projectInit", {}, { cwd: worktree })).toMatchObject({
    enabled: false,
    project: { id: project.id, name: "fork" },
  });
});

test("a file remote may have a % that escapes nothing", async () => {
  const box = new Sandbox();
  const cwd = codeRepository();
  git(cwd, "remote", "add", "origin", "file:///srv/100%/app.git");
  await box.learn("Walrus.", {}, { cwd });
  expect(await findsNote(box, cwd)).toBe(true);
});
