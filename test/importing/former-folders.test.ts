import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeRepository, git, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { codexRows, jsonLines, LiveChat, put } from "../support/transcripts.ts";

const remote = "https://example.invalid/team/shop.git";
const claudeChat = (box, cwd) => new LiveChat(box, cwd).ask("Fix the walrus export.").answer("It works now.");

function codexChat(box, cwd, origin) {
  const steps = [
    ["ask", "Fix the walrus export."],
    ["answer", "It works now."],
  ];
  const path = join(box.home, ".codex", "sessions", "2026", "03", "10");
  put(path, "rollout-2026-03-10T12-00-00-chat.jsonl", jsonLines(codexRows(steps, { cwd, git: origin })));
}

function hostedRepository(url = remote) {
  const cwd = codeRepository("shop");
  git(cwd, "remote", "add", "origin", url);
  return cwd;
}

function moveFolder(folder) {
  const to = join(newFolder(), "shop");
  renameSync(folder, to);
  return to;
}

/** Imports from `cwd`, and returns whether the chat is then found in that project. */
async function importsChat(box, cwd, input = {}) {
  await box.run("historyImport", input, { cwd });
  return (await box.paths("walrus", {}, { cwd })).length > 0;
}

test("a removed worktree's rollout joins the project whose remote it names, and no other", async () => {
  const box = new Sandbox();
  const cwd = hostedRepository();
  const other = hostedRepository("https://example.invalid/b/shop");
  codexChat(box, join(newFolder(), "gone"), { repository_url: "git@example.invalid:team/shop" });
  expect([await importsChat(box, other), await importsChat(box, cwd)]).toEqual([false, true]);
});

test("a rollout that was imported before its project was known joins it by its remote", async () => {
  const box = new Sandbox();
  codexChat(box, join(newFolder(), "gone"), { repository_url: remote });
  await box.run("historyImport", { all_projects: true });
  expect([await importsChat(box, codeRepository()), await importsChat(box, hostedRepository())]).toEqual([false, true]);
});

test("a moved project with no remote is known by a commit that was made in it", async () => {
  const box = new Sandbox();
  const former = codeRepository("app");
  codexChat(box, former, { commit_hash: git(former, "rev-parse", "HEAD") });
  const clone = newFolder("blog");
  git(former, "clone", former, clone);
  const cwd = moveFolder(former);
  expect([await importsChat(box, clone), await importsChat(box, cwd)]).toEqual([false, true]);
});

test("a chat with no remote follows a project that was set up and moved, under that project's ignorePaths", async () => {
  const box = new Sandbox();
  const former = codeRepository("shop");
  box.write({ ".ams/config.json": '{"ignorePaths":["/src/private.ts"]}' }, former);
  mkdirSync(join(former, "src"));
  await box.run("projectInit", {}, { cwd: former });
  claudeChat(box, join(former, "src"))
    .call("Edit", { file_path: join(former, "src", "private.ts") })
    .call("Edit", { file_path: join(former, "src", "public.ts") });
  const cwd = moveFolder(former);
  await box.run("projectInit", {}, { cwd });
  expect([await importsChat(box, codeRepository("shop")), await importsChat(box, cwd)]).toEqual([false, true]);
  expect(JSON.stringify(filesUnder(box.notes))).toContain("src/public.ts");
  expect(JSON.stringify(filesUnder(box.notes))).not.toContain("private.ts");
});

test.each([
  ["deleted", (main, worktree) => rmSync(worktree, { recursive: true }) ?? main],
  ["left behind by a move", (main) => moveFolder(main)],
])("git's own record identifies a worktree that was %s", async (_how, change) => {
  const box = new Sandbox();
  const main = codeRepository();
  const worktree = join(newFolder(), "branch");
  git(main, "worktree", "add", worktree);
  claudeChat(box, worktree);
  expect(await importsChat(box, change(main, worktree))).toBe(true);
});

test("a folder that two projects have had, or that only has a project's name, is neither's", async () => {
  const box = new Sandbox();
  const folder = codeRepository("shop");
  await box.run("projectInit", {}, { cwd: folder });
  const first = moveFolder(folder);
  renameSync(codeRepository(), folder);
  await box.run("projectInit", {}, { cwd: folder });
  const second = moveFolder(folder);
  for (const cwd of [folder, join(newFolder(), "shop")]) claudeChat(box, cwd);
  expect([await importsChat(box, first, { all_projects: true }), await importsChat(box, second)]).toEqual([
    false,
    false,
  ]);
});

test("a project that has memory off takes in no chat of its removed worktree", async () => {
  const box = new Sandbox();
  const cwd = hostedRepository();
  await box.run("projectDisable", {}, { cwd });
  codexChat(box, join(newFolder(), "gone"), { repository_url: remote });
  expect(await box.run("historyImport", { all_projects: true })).toMatchObject({ imported: 0 });
});

test("a project that was moved and given a new remote is known by its commit and name together", async () => {
  const box = new Sandbox();
  const former = hostedRepository("https://example.invalid/new/home");
  codexChat(box, former, { repository_url: remote, commit_hash: git(former, "rev-parse", "HEAD") });
  const namesake = newFolder("shop");
  git(former, "clone", former, namesake);
  git(namesake, "remote", "set-url", "origin", "https://example.invalid/other/shop");
  const cwd = moveFolder(former);
  expect([await importsChat(box, namesake), await importsChat(box, cwd)]).toEqual([false, true]);
});

test("once a missing folder is merged into a project, that project's import takes its other chats", async () => {
  const box = new Sandbox();
  const cwd = codeRepository();
  const gone = join(newFolder(), "gone");
  await box.run("projectInit", {}, { cwd });
  new LiveChat(box, gone).ask("Fix the narwhal export.").answer("Done.");
  await box.run("historyImport", { all_projects: true });
  await box.run("projectMerge", { project: "gone" }, { cwd });
  claudeChat(box, gone);
  expect(await importsChat(box, cwd)).toBe(true);
});
