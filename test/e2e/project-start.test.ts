import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { callTool, DaemonSandbox } from "../support/daemon.ts";
import { bareRemote, codeRepository } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

test("one command connects an agent, through exactly what it wrote; a second changes nothing", async () => {
  const box = await DaemonSandbox.create({ "db.md": "Billing uses Postgres." });
  const project = codeRepository("我的 项目");
  box.write({ "AGENTS.md": "# Ours\n\nKeep this.\n" }, project);
  const { json } = await box.in(project, "project", "start", "--repo", "default_repo");
  expect(json).toMatchObject({ passed: true, user: "dev", daemon: { running: true, projects: [project] } });

  const { url, headers } = JSON.parse(readFileSync(join(project, ".cursor", "mcp.json"))).mcpServers.ams;
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  expect((await callTool(client, "begin_task", { task: "billing" })).sources).toEqual(["db.md"]);

  const written = filesUnder(project);
  await callTool(client, "finish_task", { task: "Bill" });
  expect((await box.in(project, "project", "start")).json.daemon.pid).toBe(json.daemon.pid);
  expect(filesUnder(project)).toEqual(written);
  expect(written["AGENTS.md"]).toMatch(/^# Ours\n\nKeep this.\n/);
  expect((await box.in(project, "doctor")).json).toMatchObject({ findings: [], daemon: { running: true } });
  await box.ams("daemon", "stop");
  expect((await box.in(project, "doctor")).json.findings).toMatchObject([{ check: "daemon", fix: "ams daemon start" }]);
});

test.each([
  [[], "START_REPOSITORY_REQUIRED"],
  [["--repository", "nope"], "UNKNOWN_REPOSITORY"],
  [["--repo", "default_repo", "--agent", "nope"], "INVALID_INPUT"],
])("with no terminal, %j is refused before anything is done", async (flags, code) => {
  const [box, project] = [await DaemonSandbox.create(), codeRepository("app")];
  expect((await box.in(project, "project", "start", ...flags)).json.error.code).toBe(code);
  expect(Object.keys(filesUnder(project))).toEqual(["main.ts"]);
  expect((await box.ams("daemon", "status")).json).toMatchObject({ running: false, projects: [] });
});

test("a repository inside the project is used unasked, as the user that the variable names", async () => {
  const [box, project] = [await DaemonSandbox.started({}, {}, { activeUser: "dev" }), codeRepository("app")];
  box.write({ ".ams/repositories/own/users/rudy/memory/a.md": "Walrus." }, project);
  const { json } = await box.start(["project", "start"], { AMS_USER: "rudy" }, project).finished;
  expect(json.memory_dir).toBe(join(project, ".ams", "repositories", "own"));
  expect((await box.rest("search", { query: "walrus" }, project)).results).toHaveLength(1);
  const plain = (...args) => box.start(args, { AMS_USER: undefined }, project).finished;
  expect((await plain("user", "current")).json).toEqual({ user: "rudy", source: "project" });
  await plain("user", "use", "dev");
  expect((await box.rest("search", { query: "walrus" }, project)).results).toEqual([]);
});

test("on a terminal it asks for a user, and creates, reuses or imports a repository", async () => {
  const box = await DaemonSandbox.create({}, { AMS_USER: undefined });
  const remote = bareRemote();
  await new Sandbox({ "a.md": "Walrus." }).run("sync", { remote, push: true });
  const menu = "memory live";
  const dialogues = {
    shop: [
      ["username", "rudy\r"],
      [menu, "1\r"],
      ["Its name", "no good\r"],
      [menu, "\r"],
      ["Its name [shop]", "\r"],
    ],
    default_repo: [
      [menu, "9\r"],
      [menu, "2\r"],
      ["Which one", "1\r"],
    ],
    team: [
      [menu, "3\r"],
      ["Its URL", `${remote}\r`],
      ["A name", "team\r"],
    ],
  };
  for (const [repository, dialogue] of Object.entries(dialogues)) {
    const cwd = codeRepository("shop");
    const { status, screen } = await box.onTerminal(["project", "start", "--no-github"], dialogue, { cwd });
    expect([status, screen]).toEqual([0, expect.stringContaining(`${box.url}/mcp`)]);
    expect((await box.rest("begin_task", { task: "x" }, cwd)).health).toMatchObject({ repository, user: "rudy" });
  }
  const cwd = codeRepository("left");
  expect((await box.onTerminal(["project", "start"], [[menu, "\x04"]], { cwd })).status).toBe(2);
  expect(existsSync(join(cwd, ".ams"))).toBe(false);
});

test.each(["start", "install-agent"])("after a move, `project %s` keeps its repository and its user", async (verb) => {
  const [box, project] = [await DaemonSandbox.create({}, { AMS_USER: undefined }), codeRepository("app")];
  await box.run("userUse", { name: "dev" });
  await box.run("repoAdd", { name: "work", dir: join(box.home, "work") });
  await box.in(project, "project", "start", "--repo", "work", "--user", "rudy");
  await box.run("repoUse", { name: "default_repo" });
  const moved = `${project}-moved`;
  renameSync(project, moved);
  expect((await box.in(moved, "project", verb)).status).toBe(0);
  expect((await box.rest("begin_task", { task: "x" }, moved)).health).toMatchObject({
    repository: "work",
    user: "rudy",
  });
  expect((await box.run("repoList")).repositories).toMatchObject([{ locations: [] }, { locations: [moved] }]);
});
