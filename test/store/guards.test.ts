import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeRepository, git, machines } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

const leaks = {
  hunter2xyz: '{"db_password":"hunter2xyz"}',
  dXNlcjpwYXNz: "Authorization: Basic dXNlcjpwYXNz",
  k9Fq2LmZ7: "export API_KEY=k9Fq2LmZ7",
  fakepw9911: "数据库密码是 fakepw9911",
  colour77pw: "pass\x1b[1mword=\x1b[31mcolour77pw\x1b[0m",
};

/** Every byte that AMS has stored, with git's objects unpacked. */
function everythingIn(box, except) {
  const files = Object.entries(filesUnder(box.home, null)).filter(([path]) => !except?.test(path));
  return files.flat().join("\n") + git(box.root, "cat-file", "--batch-all-objects", "--batch");
}

test("no write path takes a secret, and none is echoed", async () => {
  const box = new Sandbox();
  const id = await box.suggest("A fact.");
  for (const [value, text] of Object.entries(leaks)) {
    for (const [name, input] of [
      ["addSession", { task: text }],
      ["addSession", { task: "t", failed_attempts: ["ok", text] }],
      ["addSession", { task: "t", suggested_candidates: [{ content: "c", reason: text }] }],
      ["proposeUpdate", { title: "t", proposed_changes: text }],
      ["approve", { id, decision: "edit", content: text }],
      ["write", { path: "a.md", body: text }],
      ["write", { path: "shared/memory/a.md", body: text }],
    ]) {
      const error = await box.run(name, input).catch((thrown) => thrown);
      expect([error.code, `${error.message} ${error.fix}`.includes(value)], `${name} ${value}`).toEqual([
        "SECRET_DETECTED",
        false,
      ]);
    }
    await box.run("beginTask", { task: text });
  }
  await box.run("write", { path: "a.md", body: "\x1b[31mrotate the password monthly\x1b[0m" });
  await box.run("sync");
  expect(box.read("a.md")).toBe("rotate the password monthly\n");
  expect(Object.keys(leaks).filter((value) => everythingIn(box).includes(value))).toEqual([]);
});

test("a person's own file with a secret is indexed redacted, left uncommitted and reported", async () => {
  const [box] = await machines("dev");
  const text = `# Walrus\n\n${Object.values(leaks).join("\n")}\n`;
  box.write({ "leaky.md": text, "clean.md": "Fine." });
  expect((await box.run("search", { query: "walrus" })).results[0].snippet).toContain("[REDACTED]");
  expect((await box.run("sync")).held).toEqual([
    { path: "users/dev/memory/leaky.md", reason: expect.stringContaining("line 3") },
  ]);
  expect(git(box.root, "ls-files", "*.md")).toBe("users/dev/memory/clean.md");
  expect((await box.run("health")).findings.map(({ check }) => check)).toEqual(["sync", "index"]);
  await box.run("exportMemory", { file: join(box.home, "out.json") });
  expect(Object.keys(leaks).filter((value) => everythingIn(box, /leaky/).includes(value))).toEqual([]);
  expect(box.read("leaky.md")).toBe(text);
});

test("a candidate that arrived with a secret cannot be approved as it is", async () => {
  const box = new Sandbox({ "proposals/candidates.json": JSON.stringify([{ id: "c", content: leaks.hunter2xyz }]) });
  await expect(box.run("approve", { id: "c" })).rejects.toMatchObject({ code: "SECRET_DETECTED" });
  expect(await box.run("approve", { id: "c", content: "It is in the vault." })).toMatchObject({ decision: "edit" });
});

test("the allow-list lets a value into writes, the index and git, but a project cannot set it", async () => {
  const box = new Sandbox({ "demo.md": "password=demo1234" });
  const cwd = codeRepository();
  const allowing = { secrets: { allow: ["demo*"] } };
  box.write({ ".ams/config.json": JSON.stringify(allowing) }, cwd);
  await expect(box.run("write", { path: "b.md", body: "password=demo5678" }, { cwd })).rejects.toMatchObject({
    code: "SECRET_DETECTED",
  });
  expect(await box.paths("1234")).toEqual([]);
  box.configure(allowing);
  await box.run("write", { path: "b.md", body: "password=demo5678" });
  expect([await box.paths("1234"), (await box.run("sync")).held]).toEqual([["demo.md"], []]);
});

test("no path leads out of the memory folder", async () => {
  const box = new Sandbox({ "inside.md": "Inside." });
  const outside = join(box.home, "outside");
  box.write({ "x.md": "Untouched walrus." }, outside);
  symlinkSync(join(outside, "x.md"), join(box.notes, "link.md"));
  symlinkSync(outside, join(box.notes, "folder"));
  symlinkSync(join(outside, "new.md"), join(box.notes, "dangling.md"));
  const escapes = [
    "../../../../../outside/x.md",
    ".memory/../x.md",
    "a\\..\\..\\x.md",
    join(outside, "x.md"),
    "~/x.md",
    "C:\\x.md",
  ];
  for (const path of [
    ...escapes,
    "link.md",
    "folder/x.md",
    "dangling.md",
    "users/bo/memory/x.md",
    "shared/memory/../../.git/x.md",
  ]) {
    for (const attempt of [
      () => box.suggest("Fact.", { target_path: path }),
      () => box.run("write", { path, body: "Fact." }),
      () => box.run("log", { path }),
      () => box.run("restore", { path, at: "HEAD" }),
    ])
      await expect(attempt(), path).rejects.toMatchObject({ code: "PATH_OUTSIDE_MEMORY" });
  }
  for (const path of ["proposals/x.md", "Sessions/x.md", "run.sh", "ab:c.md", "nul.md", "notes/"])
    await expect(box.run("write", { path, body: "Fact." }), path).rejects.toMatchObject({ code: "INVALID_INPUT" });

  // A link may also appear later, by a sync.
  const id = await box.suggest("Fact.", { target_path: "later/x.md" });
  symlinkSync(outside, join(box.notes, "later"));
  await expect(box.run("approve", { id })).rejects.toMatchObject({ code: "PATH_OUTSIDE_MEMORY" });
  await box.run("approve", { id, decision: "skip" });
  box.remove("sessions");
  symlinkSync(outside, join(box.notes, "sessions"));
  await expect(box.run("addSession", { task: "t" })).rejects.toMatchObject({ code: "PATH_OUTSIDE_MEMORY" });
  expect([filesUnder(outside), await box.paths("walrus")]).toEqual([{ "x.md": "Untouched walrus." }, []]);
});

test.each(["a new folder", "a folder of notes", "a folder whose .git is empty", "the code's own root"])(
  "a memory in %s inside a code repository never causes a commit there",
  async (place) => {
    const box = new Sandbox();
    const code = codeRepository();
    const dir = place === "the code's own root" ? code : join(code, "docs", "memory");
    if (place === "a folder of notes") box.write({ "old.md": "Old." }, dir);
    // As in a git hook, where these point at the code.
    const ams = (...args) =>
      box.start(args, { GIT_DIR: join(code, ".git"), GIT_INDEX_FILE: join(code, ".git", "index") }, code).finished;
    const before = filesUnder(join(code, ".git"), null);

    await ams("repo", "add", "inner", dir);
    if (place === "a folder whose .git is empty") {
      rmSync(join(dir, ".git"), { recursive: true });
      mkdirSync(join(dir, ".git"));
    }
    await ams("init", "--repo", "inner");
    const { json } = await ams("session", "add", '{"task":"t","decisions":["A fact."]}');
    expect(await ams("approve", json.candidates[0].id)).toMatchObject({ status: 0 });
    await ams("write", "decisions/auto-decisions.md", "--body", "Intro.");
    const synced = await ams("sync");

    expect(filesUnder(join(code, ".git"), null)).toEqual(before);
    if (dir === code)
      expect([synced.json.error.code, existsSync(join(code, "repo.json"))]).toEqual(["READ_ONLY", false]);
    else expect(git(dir, "ls-files")).toContain("users/dev/memory/decisions/auto-decisions.md");
  },
);
