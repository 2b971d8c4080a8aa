import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkRemote } from "../../src/platform/git-url.ts";
import { bareRemote, codeRepository, git, machines, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

test.each([
  "https://example.invalid/a/b.git",
  "git@example.invalid:a/b.git",
  "ssh://git@example.invalid:2222/a",
  "work-alias:a/b",
  "/srv/我的 memory.git",
])("%s is a remote", (url) => expect(checkRemote(url)).toBe(url));

test("a URL with credentials, a query or a command is refused and never echoed", async () => {
  const box = new Sandbox();
  const urls = [
    "https://ana:s3cr3t@example.invalid/a.git",
    "https://s3cr3t@example.invalid/a.git",
    "https://ana:s3/cr3t@example.invalid/s3cr3t.git",
    "https://example.invalid/a.git?token=s3cr3t",
    "ssh://git:s3cr3t@example.invalid/a",
    "ana:s3cr3t@example.invalid:a.git",
    "ext::true s3cr3t",
    "git://example.invalid/s3cr3t",
    "ssh://-s3cr3t/a",
  ];
  const commands = urls.flatMap((url) => [
    ["repo", "import", "x", url, "--dry-run"],
    ["sync", "--remote", url],
  ]);
  for (const args of [
    ...commands,
    ["repo", "import", urls[0], "x"],
    ["repo", "use", urls[3]],
    ["repo", "add", "x", urls[0]],
  ]) {
    const { status, stdout, stderr } = await box.ams(...args);
    expect([status > 0, (stdout + stderr).includes("s3cr3t")], args.join(" ")).toEqual([true, false]);
  }
  expect(filesUnder(box.home, /\.lock$/)).toEqual({});
});

test("an import clones and registers; a dry run, a taken name and a failure write nothing", async () => {
  const boxes = await machines("bo");
  await boxes[0].learn("Walrus.", { target_path: "shared/memory/a.md" });
  await boxes[0].run("sync");
  const box = new Sandbox();
  const input = { name: "team", url: boxes.remote };
  expect(await box.run("repoImport", { ...input, dry_run: true })).toMatchObject({
    actions: ["clone", "add_user", "register"],
  });
  await expect(box.run("repoImport", { ...input, url: join(box.home, "nowhere") })).rejects.toMatchObject({
    code: "SYNC_FAILED",
  });
  await expect(box.run("repoImport", { ...input, dir: codeRepository(), force: true })).rejects.toThrow("is not empty");
  expect(filesUnder(box.home, null)).toEqual({});

  const { memory_dir } = await box.run("repoImport", input, { user: "ana" });
  expect(JSON.parse(box.read("config.json", box.home)).repositories.team).toMatchObject({
    githubUrl: boxes.remote,
    source: { type: "git", url: boxes.remote, importCommand: `ams repo import team ${boxes.remote} --user ana` },
  });
  expect([
    await box.paths("walrus", {}, { repository: "team" }),
    existsSync(join(memory_dir, "users/ana/memory")),
  ]).toEqual([["shared/memory/a.md"], true]);
  expect((await box.ams("repo", "import", "team", boxes.remote)).json.error).toMatchObject({
    code: "REPOSITORY_EXISTS",
    repository: { memory_dir, github_url: boxes.remote },
  });
  const url = bareRemote();
  await box.run("repoImport", { ...input, url, force: true });
  expect(git(memory_dir, "remote", "get-url", "origin")).toBe(url);
});

test("an attached repository adds its shared notes, kept fresh by sync, and takes no writes", async () => {
  const boxes = await machines("dev");
  const [team] = boxes;
  const cwd = codeRepository();
  const elsewhere = codeRepository();
  await team.learn("Team walrus.", { target_path: "shared/memory/a.md" }, { cwd });
  await team.learn("Private walrus.");
  await team.run("sync");
  const box = new Sandbox();
  await box.learn("My walrus.", { target_path: "shared/memory/a.md" });
  await box.run("repoImport", { name: "crew", url: boxes.remote });
  await box.run("repoAttach", { name: "crew" });
  await box.run("repoRename", { name: "crew", new_name: "team" });
  const found = async (query, call) =>
    (await box.run("search", { query }, call)).results.map(({ snippet, repository }) => [snippet, repository]).sort();
  expect(await found("walrus", { cwd })).toEqual([
    ["My walrus.", undefined],
    ["Team walrus.", "team"],
  ]);
  expect(await found("walrus", { cwd: elsewhere })).toHaveLength(1);

  await team.learn("Team narwhal.", { target_path: "shared/memory/b.md" });
  await team.run("sync");
  await box.learn("My otter.");
  expect((await box.run("sync")).attached).toMatchObject([{ repository: "team" }]);
  expect(await found("narwhal")).toHaveLength(1);
  expect(JSON.stringify(filesUnder(join(box.home, "repositories", "crew")))).not.toContain("otter");
  await expect(box.run("repoAttach", { name: "default_repo" })).rejects.toThrow("in use");
  await box.run("repoDetach", { name: "team" });
  expect(await found("narwhal")).toEqual([]);
});

test("a GitHub remote is made only on a yes or --github, and without gh the reason is given", async () => {
  const box = new Sandbox();
  const bin = newFolder("bin");
  box.write(
    { gh: `#!/bin/sh\n[ "$1" = repo ] && echo "$*" >> ${bin}/calls && echo https://example.invalid/dev/$3\nexit 0\n` },
    bin,
  );
  chmodSync(join(bin, "gh"), 0o755);
  const env = { PATH: `${bin}:${process.env.PATH}` };
  await box.start(["repo", "add", "a", "a"], env).finished;
  await box.onTerminal(["repo", "add", "b", "b"], [["[y/N]", "\r"]], { env });
  await box.onTerminal(["repo", "add", "c", "c"], [["[y/N]", "y\r"]], { env });
  const { json } = await box.start(["repo", "add", "d", "d", "--github"], env).finished;
  expect(box.read("calls", bin)).toBe("repo create ams-dev-c --private\nrepo create ams-dev-d --private\n");
  expect([json.github_url, git(json.memory_dir, "remote", "get-url", "origin")]).toEqual(
    Array(2).fill("https://example.invalid/dev/ams-dev-d.git"),
  );

  const without = await box.start(["repo", "add", "e", "e", "--github"], { PATH: newFolder() }).finished;
  expect(without.json).toMatchObject({
    created: true,
    github: { created: false, reason: "the GitHub CLI (gh) is not installed" },
  });
});
