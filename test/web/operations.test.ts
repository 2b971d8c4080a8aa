import { chmodSync, existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { render } from "../../src/cli/views/all.ts";
import { chatFile, summaryFile } from "../support/chat-files.ts";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { git } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

const changedLines = ({ hunks }) =>
  hunks.flatMap(({ lines }) =>
    lines.filter(({ change }) => change !== "same").map(({ change, text }) => `${change} ${text}`),
  );

function commitAll(box) {
  git(box.root, "add", "--all");
  git(box.root, "commit", "-m", "By hand");
}

test("`ams web` starts the daemon and opens this project's address, unless told not to", async () => {
  const box = await DaemonSandbox.create();
  const cwd = await box.project();
  box.write({ browser: `#!/bin/sh\nprintf %s "$1" > "$HOME/opened"\n` }, box.home);
  chmodSync(join(box.home, "browser"), 0o755);
  const web = async (BROWSER, ...flags) => (await box.start(["web", ...flags], { BROWSER }, cwd).finished).json;

  const { url, opened } = await web(join(box.home, "browser"), "--no-open");
  const [{ id }] = (await box.rest("project_list")).projects;
  expect([url, opened]).toEqual([`${box.url}/web?repository=default_repo&user=dev&project=${id}`, false]);
  expect(existsSync(join(box.home, "opened"))).toBe(false);
  expect(await web(join(box.home, "no-such-browser"))).toEqual({ url, opened: false });
  expect(await web(join(box.home, "browser"))).toEqual({ url, opened: true });
  await eventually(() => expect(box.read("opened", box.home)).toBe(url));
});

test("no secret and nothing of another user is shown, now or from git", async () => {
  const box = new Sandbox();
  await box.run("write", { path: "first.md", body: "# First" });
  await box.run("sync");
  const common = "A line that stays as it is.\n".repeat(20);
  const others = {
    "draft.md": `${common}Private remark\n`,
    "own.md": "# Private\n\n[[first]]",
    "history/codex/a.md": chatFile("a", ["Private"]),
  };
  box.write(others, join(box.root, "users/other/memory"));
  box.write({ "users/other/loose.md": "Private" }, box.root);
  box.write({ "db.md": "# Database\n\nUse postgres://app:Zq8vT2mKp4Lw@db.internal/app" });
  commitAll(box);
  box.write({ "shared/memory/style.md": "" }, box.root);
  box.write({ "users/other/memory/draft.md": common }, box.root);
  renameSync(join(box.root, "users/other/memory/draft.md"), join(box.root, "shared/memory/style.md"));
  commitAll(box);
  await box.run("index");

  const id = await box.suggest("It has one replica.", { target_path: "db.md" });
  const allowed = [
    ["view", { target: "db.md" }, "[REDACTED]"],
    ["diff", { path: "db.md" }, "[REDACTED]"],
    ["preview", { id }, "[REDACTED]"],
    ["diff", { path: "shared/memory/style.md" }, "+ A line that stays"],
    ["view", { target: "first.md" }, "First"],
    ["tree", {}, "shared/"],
    ["tree", { folder: "users/other/memory" }, "no notes"],
    ["timeline", {}, "sessions/"],
    ["linkMap", {}, "No note links"],
  ];
  for (const [name, input, expected] of allowed) {
    const output = await box.run(name, input);
    expect(JSON.stringify(output), name).not.toMatch(/Private|Zq8vT2mKp4Lw/);
    expect(render(name, output, input), name).toContain(expected);
  }
  const refused = [
    ["view", { target: "users/other/memory/own.md" }],
    ["view", { target: "../../other/memory/own.md", from: "first.md" }],
    ["diff", { path: "users/other/memory/own.md" }],
    ["diff", { path: "users/other/loose.md" }],
    ["diff", { path: "shared/memory/style.md", rev: git(box.root, "rev-parse", "HEAD^") }],
  ];
  for (const [name, input] of refused)
    await expect(box.run(name, input), name).rejects.toMatchObject({
      code: expect.stringMatching(/NOT_FOUND|PATH_OUTSIDE/),
    });
});

test("a preview is the change that the approval then makes, markers aside", async () => {
  const box = new Sandbox({ "facts.md": "# Facts\n" });
  const id = await box.suggest("Coffee is free.");
  await box.run("sync");
  const { changes } = await box.run("preview", { id, content: "Tea is free." });
  expect(box.read("facts.md")).toBe("# Facts\n");
  await box.run("approve", { id, content: "Tea is free." });
  await box.run("sync");
  const made = changedLines(await box.run("diff", { path: "facts.md" })).filter((line) => !line.includes("ams:item"));
  expect(changes.map(changedLines)).toEqual([made]);
  expect(made).toContain("added Tea is free.");
});

test("lists say what they leave out, and a chat with a summary is one entry", async () => {
  const box = new Sandbox({
    "a/1.md": "# One\n\n[[2]]",
    "a/2.md": "# Two\n\n[[3]]",
    "a/b/3.md": "# Three",
    "ab.md": "# Beside",
    "history/codex/x.md": chatFile("x", ["Hello"]),
    "history/codex/y.md": chatFile("y", ["Earlier"], { date: "2023-01-01T12:00:00.000Z" }),
    "sessions/2024/03/05/x.md": summaryFile("x", "Said hello."),
  });
  await box.run("index");
  expect(await box.run("tree", { folder: "a/", limit: 1 })).toMatchObject({
    folders: [{ path: "a/b", files: 1 }],
    files: [{ path: "a/1.md" }],
    more_files: 1,
  });
  expect(await box.run("linkMap", { limit: 2 })).toMatchObject({ edges: [{ kind: "link" }], truncated: true });
  expect(await box.run("timeline", { limit: 1 })).toMatchObject({
    results: [{ path: "history/codex/x.md" }],
    has_more: true,
  });
  expect(await box.run("timeline", { limit: 2 })).toMatchObject({ has_more: false, agents: ["codex"] });
  expect((await box.run("view", { target: "x" })).conversation.map(({ tier }) => tier)).toEqual(["history", "record"]);
});

test("a peek finishes the last word, and is not counted where the same search is", async () => {
  const box = new Sandbox({ "a.md": "# Authentication\n\nBy token." });
  for (const query of ["au", "authe", "authentica"])
    expect((await box.run("peek", { query, complete: true })).results, query).toMatchObject([{ path: "a.md" }]);
  const peeked = await box.run("peek", { query: "token", phase: "P0" });
  expect(await box.run("search", { query: "token", phase: "P0" })).toEqual(peeked);
  const usage = await box.run("usageBreakdown", { days: 3 });
  expect(usage).toMatchObject({
    calls: 1,
    agents: [{ name: null, total_tokens: peeked.memory_prompt_overhead.tokens }],
  });
  expect(usage.days).toHaveLength(3);
});
