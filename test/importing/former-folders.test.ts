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

function moved(folder) {
  const to = join(newFolder(), "shop");
  renameSync(folder, to);
  return to;
}

async function joins(box, cwd, input = {}) {
  await box.run("historyImport", input, { cwd });
  return (await box.paths("walrus", {}, { cwd })).length > 0;
}

test("a removed worktree's rollout joins the project whose remote it names, and no other", async () => {
  const [box, cwd, other] = [new Sandbox(), hostedRepository(), hostedRepository("https://example.invalid/b/shop")];
  codexChat(box, join(newFolder(), "gone"), { repository_url: "git@example.invalid:team/shop" });
  expect([await joins(box, other), await joins(box, cwd)]).toEqual([false, true]);
});

test("so does one that was imported before the project was known", async () => {
  const box = new Sandbox();
  codexChat(box, join(newFolder(), "gone"), { repository_url: remote });
  await box.run("historyImport", { all_projects: true });
  expect([await joins(box, codeRepository()), await joins(box, hostedRepository())]).toEqual([false, true]);
});

test("a moved project with no remote is known by a commit that was made in it", async () => {
  const [box, former] = [new Sandbox(), codeRepository("app")];
  codexChat(box, former, { commit_hash: git(former, "rev-parse", "HEAD") });
  const clone = newFolder("blog");
  git(former, "clone", former, clone);
  const cwd = moved(former);
  expect([await joins(box, clone), await joins(box, cwd)]).toEqual([false, true]);
});

test("a chat with no remote follows a project that was set up and moved, under that project's ignorePaths", async () => {
  const [box, former] = [new Sandbox(), codeRepository("shop")];
  box.write({ ".ams/config.json": '{"ignorePaths":["/src/private.ts"]}' }, former);
  mkdirSync(join(former, "src"));
  await box.run("projectInit", {}, { cwd: former });
  claudeChat(box, join(former, "src"))
    .call("Edit", { file_path: join(former, "src", "private.ts") })
    .call("Edit", { file_path: join(former, "src", "public.ts") });
  const cwd = moved(former);
  await box.run("projectInit", {}, { cwd });
  expect([await joins(box, codeRepository("shop")), await joins(box, cwd)]).toEqual([false, true]);
  expect(JSON.stringify(filesUnder(box.notes))).toContain("src/public.ts");
  expect(JSON.stringify(filesUnder(box.notes))).not.toContain("private.ts");
});

test.each([
  ["deleted", (main, worktree) => rmSync(worktree, { recursive: true }) ?? main],
  ["left behind by a move", (main) => moved(main)],
])("git's own record places a worktree that was %s", async (_how, change) => {
  const [box, main, worktree] = [new Sandbox(), codeRepository(), join(newFolder(), "branch")];
  git(main, "worktree", "add", worktree);
  claudeChat(box, worktree);
  expect(await joins(box, change(main, worktree))).toBe(true);
});

test("a folder that two projects have had, or that only has a project's name, is neither's", async () => {
  const [box, folder] = [new Sandbox(), codeRepository("shop")];
  await box.run("projectInit", {}, { cwd: folder });
  const first = moved(folder);
  renameSync(codeRepository(), folder);
  await box.run("projectInit", {}, { cwd: folder });
  const second = moved(folder);
  for (const cwd of [folder, join(newFolder(), "shop")]) claudeChat(box, cwd);
  expect([await joins(box, first, { all_projects: true }), await joins(box, second)]).toEqual([false, false]);
});

test("a project that has memory off takes in no chat of its removed worktree", async () => {
  const [box, cwd] = [new Sandbox(), hostedRepository()];
  await box.run("projectDisable", {}, { cwd });
  codexChat(box, join(newFolder(), "gone"), { repository_url: remote });
  expect(await box.run("historyImport", { all_projects: true })).toMatchObject({ imported: 0 });
});

test("a project that was moved and given a new remote is known by its commit and name together", async () => {
  const [box, former] = [new Sandbox(), hostedRepository("https://example.invalid/new/home")];
  codexChat(box, former, { repository_url: remote, commit_hash: git(former, "rev-parse", "HEAD") });
  const namesake = newFolder("shop");
  git(former, "clone", former, namesake);
  git(namesake, "remote", "set-url", "origin", "https://example.invalid/other/shop");
  const cwd = moved(former);
  expect([await joins(box, namesake), await joins(box, cwd)]).toEqual([false, true]);
});

test("once a lost folder is merged into a project, that project's import takes its other chats", async () => {
  const [box, cwd, gone] = [new Sandbox(), codeRepository(), join(newFolder(), "gone")];
  await box.run("projectInit", {}, { cwd });
  new LiveChat(box, gone).ask("Fix the narwhal export.").answer("Done.");
  await box.run("historyImport", { all_projects: true });
  await box.run("projectMerge", { project: "gone" }, { cwd });
  claudeChat(box, gone);
  expect(await joins(box, cwd)).toBe(true);
});
