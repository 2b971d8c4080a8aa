import { spawnSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { parse as parseToml } from "smol-toml";
import { expect, onTestFinished, test } from "vitest";
import { listSpooled } from "../../src/hooks/process/spool.ts";
import { callTool, DaemonSandbox } from "../support/daemon.ts";
import { codeRepository, git, newFolder } from "../support/git.ts";
import { killedChat, projectWithDaemon } from "../support/hooks.ts";
import { filesUnder } from "../support/sandbox.ts";
import { LiveChat } from "../support/transcripts.ts";

const handWritten = {
  ".claude.json": '{\n  "numStartups": 3\n}',
  ".claude/settings.json": '{ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }] } }',
  ".codex/config.toml": '# Mine\nmodel = "m"\n',
  ".config/opencode/opencode.jsonc": '{\n  // Mine\n  "model": "m"\n}\n',
  ".cursor/mcp.json": '{ "mcpServers": {} }',
  ".gemini/settings.json": '{\n  // Mine\n  "ui": {}\n}\n',
};

/** A user whose home holds `files`, and whose PATH has no client on it. */
async function machine(files = handWritten) {
  const [HOME, PATH] = [newFolder("home"), newFolder("bin")];
  symlinkSync(spawnSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).stdout.trim(), join(PATH, "git"));
  const box = await DaemonSandbox.create({}, { HOME, PATH });
  box.write(files, HOME);
  const chat = (folder, text) => new LiveChat({ home: HOME }, folder).ask(text).answer("Done.");
  const config = (path, folder = HOME) => (path.endsWith("toml") ? parseToml : JSON.parse)(box.read(path, folder));
  return Object.assign(box, { HOME, chat, config });
}

const filesOf = ({ agents }) => agents.flatMap(({ files }) => files);

test("it connects the installed clients, imports the projects of their chats, and ends on a hit", async () => {
  const box = await machine();
  const [shop, blog, off] = ["月饼 shop", "blog", "off"].map((name) => codeRepository(name));
  box.write({ ".ams/config.json": '{"enabled":false}' }, off);
  box.write({ "src/a.ts": "" }, shop);
  box.chat(shop, "Round the mooncake orders up to whole trays");
  box.chat(join(shop, "src"), "Print the tray labels");
  box.chat(blog, "Fix the feed");
  box.chat(off, "Something private");
  box.chat("/gone/for/good", "Old work");
  const before = filesUnder(shop);

  const { json: unasked } = await box.ams("setup");
  expect(unasked).toMatchObject({ passed: true, conversations: 0, other_chats: 1, search: null });
  expect(unasked.agents.map(({ agent }) => agent)).toEqual(["claude", "codex", "cursor", "opencode", "gemini"]);
  expect(unasked.projects).toEqual([
    { folder: shop, chats: 2, agents: ["claude"], chosen: false },
    { folder: blog, chats: 1, agents: ["claude"], chosen: false },
  ]);
  expect((await box.ams("setup", "--project", blog)).json).toMatchObject({
    conversations: 1,
    daemon: { running: true, projects: [blog] },
  });
  const { json } = await box.ams("setup", "--yes");
  expect(filesOf(json).filter(({ action }) => action !== "unchanged")).toEqual([]);
  expect(json).toMatchObject({ conversations: 3, search: { folder: shop, result: { source: { agent: "claude" } } } });
  const { results } = (await box.in(shop, "search", json.search.query)).json;
  expect(results.map(({ id }) => id)).toContain(json.search.result.id);
  expect(filesUnder(shop)).toEqual(before);
  expect((await box.in(shop, "doctor")).json.findings).toEqual([]);

  const allowed = box.config(".claude/settings.json").permissions.allow;
  expect([allowed.includes("mcp__ams__memory_search"), /confirm|approve/.test(allowed)]).toEqual([true, false]);
  expect(box.config(".codex/config.toml").mcp_servers.ams_user.tools.memory_confirm_candidate.approval_mode).toBe(
    "prompt",
  );
});

test("on a terminal it asks which projects to take", async () => {
  const box = await machine({});
  box.chat(codeRepository("a"), "Round the mooncake orders");
  box.chat(codeRepository("b"), "Fix the feed");
  const dialogue = [
    ["Import which", "7\r"],
    ["Import which", "2\r"],
  ];
  const env = { PATH: process.env.PATH };
  const { status, screen } = await box.onTerminal(["setup", "--agent", "claude"], dialogue, { env });
  expect([status, screen]).toEqual([
    0,
    expect.stringMatching(/from 1 to 2.*not imported.*Imported 1 chat.*ams search '.*\nNext: restart/s),
  ]);
});

test("with no client and no chat it says so, and bad input changes nothing", async () => {
  const box = await machine({});
  for (const [flags, code] of [
    [["--agent", "zed"], "INVALID_INPUT"],
    [["--project", newFolder("plain")], "UNKNOWN_PROJECT"],
    [["--project", codeRepository("app"), "--no-import"], "INVALID_INPUT"],
    [["--repo", "nope"], "UNKNOWN_REPOSITORY"],
  ])
    expect((await box.ams("setup", ...flags)).json.error.code).toBe(code);
  expect(existsSync(join(box.home, "config.json"))).toBe(false);
  expect((await box.ams("setup", "--yes", "--text")).stdout).toMatch(
    /No coding agent was found.*No chats were found.*Next: install/s,
  );
  expect(filesUnder(box.HOME)).toEqual({});
});

test("a user's file that is invalid stays where it is, and --no-hooks is remembered", async () => {
  const box = await machine({ ...handWritten, ".claude.json": '{"oauthAccount":' });
  const { status, json } = await box.ams("setup", "--no-hooks");
  expect([status, filesOf(json)[0].action]).toEqual([1, "skipped"]);
  await box.ams("setup");
  expect(box.read(".claude.json", box.HOME)).toBe('{"oauthAccount":');
  expect(Object.values(filesUnder(box.HOME)).join()).not.toContain(" hook ");
  await box.ams("setup", "--hooks");
  expect(box.read(".codex/hooks.json", box.HOME)).toContain(" hook codex Stop");
});

test("the user-level server makes a project of a new repository, and starts the daemon on its port", async () => {
  const box = await machine();
  await box.ams("setup");
  await box.ams("daemon", "stop");
  const [cwd, client] = [codeRepository("new"), new Client({ name: "test", version: "1" })];
  const { command, args } = box.config(".claude.json").mcpServers.ams;
  await client.connect(new StdioClientTransport({ command, args, cwd, env: { HOME: box.HOME } }));
  onTestFinished(() => client.close());
  expect((await callTool(client, "begin_task", { task: "x" })).health).toMatchObject({ user: "dev" });
  expect((await box.http("/api/v1/daemon")).json.projects).toEqual([cwd]);
  expect(Object.keys(filesUnder(cwd))).toEqual(["main.ts"]);
});

test.each(["before", "after"])(
  "with `project start` %s it nothing doubles, and uninstall undoes both",
  async (order) => {
    const box = await machine();
    const [project, worktree] = [codeRepository("app"), join(newFolder("trees"), "branch")];
    git(project, "worktree", "add", worktree);
    const snapshot = () => [box.HOME, project, worktree].map((folder) => filesUnder(folder, /^\.(git|ams)\b/));
    const before = snapshot();
    const start = async () => {
      for (const folder of [project, worktree]) await box.in(folder, "project", "start", "--repo", "default_repo");
    };
    const steps = [start, () => box.ams("setup")];
    for (const step of order === "before" ? steps : steps.reverse()) await step();
    for (const folder of [project, worktree]) {
      expect((await box.in(folder, "doctor")).json.findings).toEqual([]);
      expect(box.config(".codex/config.toml", folder).mcp_servers.ams_user.enabled).toBe(false);
    }

    await box.ams("daemon", "stop");
    box.write({ "state/hooks/woken": "" }, box.home); // so that no daemon comes and takes the events
    const commands = [box.config(".claude/settings.json"), box.config(".claude/settings.local.json", project)].flatMap(
      ({ hooks }) => hooks?.SessionEnd[0].hooks[0].command ?? [],
    );
    const fire = (command, session_id, env = {}) =>
      spawnSync("/bin/sh", ["-c", command], { env: { HOME: box.HOME, ...env }, input: JSON.stringify({ session_id }) });
    for (const [index, command] of commands.entries()) fire(command, `chat${index}`);
    expect([commands.length, listSpooled(box.home).length]).toEqual([order === "before" ? 2 : 1, 1]);
    // Started with another settings folder, the client runs the project's hook alone.
    fire(commands.at(-1), "other", { CLAUDE_CONFIG_DIR: newFolder("other") });
    expect(listSpooled(box.home)).toHaveLength(2);

    await box.startDaemon();
    await box.in(project, "write", "kept.md", "--body", "Walrus.");
    const { json } = await box.ams("uninstall");
    expect(json).toMatchObject({
      passed: true,
      daemon_stopped: true,
      kept: { repositories: [{ memory_dir: box.root }] },
    });
    expect(snapshot()).toEqual(before);
    expect([existsSync(join(box.home, "bin")), box.config("config.json", box.home).everyProject]).toEqual([
      false,
      undefined,
    ]);
    expect(box.read("kept.md")).toContain("Walrus.");
    expect((await box.ams("uninstall", "--text")).stdout).toMatch(/nothing to remove.*notes of default_repo stay/s);
  },
);

test.runIf(process.platform === "linux").each([
  ["CURSOR_CONFIG_DIR", "cli-config.json"],
  ["XDG_CONFIG_HOME", "cursor/cli-config.json"],
])("Cursor's allowed tools go where %s says, and come out again", async (variable, file) => {
  const [box, folder] = [await machine({}), newFolder("config")];
  const ams = (...args) => box.start(args, { [variable]: folder }).finished;
  await ams("setup", "--agent", "cursor", "--no-import");
  expect(box.config(file, folder).permissions.allow).toContain("Mcp(ams:memory_search)");
  await ams("uninstall");
  expect([filesUnder(folder), filesUnder(box.HOME)]).toEqual([{}, {}]);
});

test("doctor says when capture has stopped, and its command fixes it; another home's uninstall leaves the clients connected", async () => {
  const box = await machine();
  await box.ams("setup");
  const launcher = box.read("bin/ams", box.home);
  for (const [harm, words] of [
    [() => box.write({ "bin/ams": launcher.replace(process.execPath, "/gone/node") }, box.home), "Capture has stopped"],
    [() => rmSync(join(box.HOME, ".codex", "hooks.json")), "has no hooks"],
    [() => box.write({ ".claude.json": "{}" }, box.HOME), "no longer has the entry"],
  ]) {
    harm();
    const { findings } = (await box.ams("doctor")).json;
    expect(findings).toMatchObject([{ check: "capture", message: expect.stringContaining(words) }]);
    await box.ams(...findings[0].fix.split(" ").slice(1));
    expect((await box.ams("doctor")).json.findings).toEqual([]);
  }
  const wired = filesUnder(box.HOME);
  await box.start(["uninstall"], { AMS_HOME: newFolder("other") }).finished;
  expect(filesUnder(box.HOME)).toEqual(wired);
});

test("a project's --no-hooks also silences hooks that come from elsewhere, for that client alone", async () => {
  const { box, cwd, sendHookEvent, run } = await projectWithDaemon();
  killedChat(box, cwd);
  await run("installAgent", { agent: "codex", hooks: false });
  expect(await sendHookEvent("first", "start", { agent: "codex" })).toBeUndefined();
  expect(await sendHookEvent("second", "start", { agent: "cursor" })).toContain("mooncake orders");
});
