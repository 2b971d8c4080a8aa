import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hookDialects } from "../../../src/agents/clients/hook-dialects.ts";
import { buildHookCommand, isHookCommand, shimPath } from "../../../src/agents/hooks/command.ts";
import { findShimProblem, renderPosixShim, renderWindowsShim } from "../../../src/agents/install/shim.ts";
import { logMiss } from "../../../src/hooks/process/misses.ts";
import { listSpooled, spoolEvent } from "../../../src/hooks/process/spool.ts";
import { newFolder } from "../../support/git.ts";
import { Project } from "../project.ts";

const files = {
  claude: ".claude/settings.local.json",
  codex: ".codex/hooks.json",
  cursor: ".cursor/hooks.json",
  gemini: ".gemini/settings.json",
};
const plugin = ".opencode/plugins/ams.js";
const handlersAt = (list) => list.flatMap((entry) => entry.hooks ?? entry);
const runShell = (command, env = {}) => spawnSync("/bin/sh", ["-c", command], { env, encoding: "utf8" });
const stopHook = { agent: "claude", event: "Stop", level: "user", windowsShell: "powershell" } as const;
const awkwardFolder = () => newFolder(`我的 it's "a" $HOME \`b\` \\c`);

const doctorFindings = async (project) =>
  (await project.run("health")).findings.filter(({ check }) => check !== "daemon");

function writeProgram(path, text) {
  new Project().write({ [path]: text }, "/");
  chmodSync(path, 0o755);
}

test("each client gets one hook for each of its events, with a time-out in its own unit", async () => {
  const project = new Project();
  await project.install("all");
  for (const { agent, events } of hookDialects.filter(({ agent }) => agent in files)) {
    const { hooks } = project.config(files[agent]);
    expect(Object.keys(hooks)).toEqual(Object.keys(events));
    for (const [event, list] of Object.entries(hooks))
      expect(handlersAt(list)).toMatchObject([
        { command: expect.stringContaining(` hook ${agent} ${event} `), timeout: agent === "gemini" ? 3000 : 3 },
      ]);
  }
  expect(project.config(files.gemini).hooks.AfterTool[0].matcher).toBe("run_shell_command");
  expect(project.config(files.cursor).version).toBe(1);
  expect(project.read(plugin)).toContain(project.box.home);
});

test("other hooks keep their places and comments, AMS's are updated in place, and uninstall leaves the rest", async () => {
  const usersHook =
    '{ "hooks": [/* mine */ { "type": "command", "command": "make lint && ams hook gemini AfterAgent" }] }';
  const handTypedHook =
    '{ "hooks": [{ "type": "command", "command": "ams hook gemini AfterAgent", "timeout": 9000 }] }';
  const settingsWith = (...entries) => `{\n  // Mine\n  "hooks": { "AfterAgent": [${entries.join(", ")}] }\n}\n`;
  const project = new Project({ [files.gemini]: settingsWith(handTypedHook, usersHook) });
  await project.install("gemini");
  expect(project.read(files.gemini)).toContain(usersHook);
  expect(handlersAt(project.config(files.gemini).hooks.AfterAgent)).toMatchObject([
    { command: expect.stringContaining(project.box.home), timeout: 9000 },
    { command: expect.stringContaining("make lint") },
  ]);
  await project.run("uninstallAgent");
  expect(project.read(files.gemini).replace("[ ", "[")).toBe(settingsWith(usersHook));
});

test("--no-hooks removes AMS's hooks and is remembered, for the named clients or for all, until --hooks", async () => {
  const project = new Project();
  const agentsWithHooks = () =>
    Object.entries({ ...files, opencode: plugin }).flatMap(([agent, path]) =>
      existsSync(join(project.folder, path)) && /hook/.test(project.read(path)) ? agent : [],
    );
  await project.install("all");
  await project.ams("install-agent", "--agent", "codex", "--no-hooks");
  await project.install("all");
  expect(agentsWithHooks()).toEqual(["claude", "cursor", "gemini", "opencode"]);
  await project.ams("install-agent", "--no-hooks");
  await project.install("all");
  expect(agentsWithHooks()).toEqual([]);
  expect(await doctorFindings(project)).toEqual([]);
  await project.ams("install-agent", "--hooks");
  expect(agentsWithHooks()).toHaveLength(5);
  expect(project.config(".ams/config.json")).toEqual({ enabled: true });
});

test.each([
  ["codex", files.codex, "{broken"],
  ["cursor", files.cursor, '{"hooks":{"stop":"mine"}}'],
  ["opencode", plugin, "export const Mine = () => ({});"],
])("what %s has in %s and AMS cannot edit is left as it is, and reported", async (agent, path, text) => {
  const project = new Project({ [path]: text });
  const { passed, agents } = await project.install(agent);
  expect([passed, agents[0].files.at(-1)]).toMatchObject([false, { path, action: "skipped" }]);
  expect(await doctorFindings(project)).toMatchObject([{ fix: expect.stringContaining(path) }]);
  await project.run("uninstallAgent");
  expect(project.read(path)).toBe(text);
});

test("a command reaches its own home whatever that is called, and is silent where there is no AMS", () => {
  const [home, script] = [awkwardFolder(), join(awkwardFolder(), "ams.cjs")];
  const command = buildHookCommand({ ...stopHook, home });
  expect(runShell(command)).toMatchObject({ status: 0, stdout: "", stderr: "" });
  writeProgram(
    script,
    "console.log(JSON.stringify([process.env.AMS_HOME, process.env.AMS_PORT, ...process.argv.slice(2)]))",
  );
  writeProgram(shimPath(home), renderPosixShim({ home, node: process.execPath, script, defaults: { AMS_PORT: "9" } }));
  expect(JSON.parse(runShell(command).stdout)).toEqual([home, "9", "hook", "claude", "Stop"]);
  expect(JSON.parse(runShell(command, { AMS_PORT: "7" }).stdout)[1]).toBe("7");
  expect([isHookCommand(command), findShimProblem(home)]).toEqual([true, undefined]);
  expect(command).not.toMatch(/\$[\w{]/); // Gemini CLI would expand a variable.
  expect(buildHookCommand({ ...stopHook, home: join(process.env.HOME, ".ams") })).toBe(
    "[ ! -x ~/.ams/bin/ams ] || exec ~/.ams/bin/ams hook claude Stop",
  );
});

test("with its Node gone the shim uses what is on PATH, and with nothing there a hook still exits 0", () => {
  const [home, bin, script] = [newFolder("home"), newFolder("bin"), join(newFolder("dist"), "ams.cjs")];
  writeProgram(script, "console.log('recorded')");
  writeProgram(shimPath(home), renderPosixShim({ home, node: join(bin, "gone"), script, defaults: {} }));
  const hook = (PATH = bin) => runShell(buildHookCommand({ ...stopHook, home }), { PATH });
  expect(hook()).toMatchObject({ status: 0, stdout: "", stderr: "" });
  expect(runShell(`${shimPath(home)} mcp-proxy`, { PATH: bin })).toMatchObject({ status: 127, stdout: "" });
  symlinkSync(process.execPath, join(bin, "node"));
  expect(hook(`${home}/bin:${bin}`).stdout).toBe("recorded\n"); // The shim must not run itself in a loop.
  writeProgram(join(bin, "ams"), "#!/bin/sh\necho installed since");
  expect(hook().stdout).toBe("installed since\n");
});

test("on Windows a path stays text in PowerShell, in Git Bash and in the batch file", () => {
  const home = "C:\\Users\\王 O'Neil\\100% ams";
  const path = "'C:\\Users\\王 O''Neil\\100% ams\\bin\\ams.cmd'";
  const command = buildHookCommand({ ...stopHook, home }, "win32");
  expect(command).toBe(`if (Test-Path -LiteralPath ${path}) { & ${path} hook claude Stop }`);
  expect(isHookCommand(command)).toBe(true);
  expect(isHookCommand(buildHookCommand({ ...stopHook, home: join(process.env.HOME, ".ams") }, "win32"))).toBe(true);
  expect(buildHookCommand({ ...stopHook, home, windowsShell: "posix" }, "win32")).toContain(
    "exec 'C:/Users/王 O'\\''Neil/100% ams/bin/ams' hook",
  );
  expect(renderWindowsShim({ home, node: "C:\\node.exe", script: "C:\\ams.cjs", defaults: {} })).toContain(
    `chcp 65001 >nul <nul\r\nset "AMS_HOME=C:\\Users\\王 O'Neil\\100%% ams"\r\n`,
  );
});

test("doctor names missing, outdated and doubled hooks and a missing shim, and its command fixes each", async () => {
  const project = new Project();
  await project.install("all");
  const edit = (path, change) => () => {
    const config = project.config(path);
    change(config.hooks);
    project.write({ [path]: config });
  };
  for (const [damage, expectedMessage] of [
    [() => rmSync(join(project.folder, files.codex)), "has no hooks"],
    [edit(files.claude, (hooks) => delete hooks.Stop), "out of date"],
    [edit(files.codex, (hooks) => Object.assign(hooks, { PostToolUse: hooks.Stop })), "out of date"],
    [edit(files.cursor, ({ stop }) => stop.push({ command: "ams hook cursor stop" })), "twice"],
    [() => project.write({ [plugin]: `${project.read(plugin)}// older` }), "out of date"],
    [() => rmSync(shimPath(project.box.home)), "Capture has stopped"],
  ]) {
    damage();
    const findings = await doctorFindings(project);
    expect(findings).toMatchObject([{ message: expect.stringContaining(expectedMessage) }]);
    expect((await project.ams(...findings[0].fix.split(" ").slice(1))).status).toBe(0);
    expect(await doctorFindings(project), expectedMessage).toEqual([]);
  }
});

test("doctor reports events that were lost in the last day, and spooled events that no daemon handles", async () => {
  const project = new Project();
  const { home } = project.box;
  mkdirSync(join(home, "state", "hooks"), { recursive: true });
  project.write({ "state/hooks/lost.log": "2020-01-01T00:00:00.000Z long ago\n" }, home);
  spoolEvent(home, { agent: "codex", moment: "end", folder: project.folder, at: Date.now() });
  expect(await doctorFindings(project)).toEqual([]);
  logMiss(home, "lost", "codex sent a payload that could not be read");
  utimesSync(listSpooled(home)[0], 1, 1);
  expect(await doctorFindings(project)).toMatchObject([
    { check: "capture", message: expect.stringContaining("not taken up 1 hook event"), fix: "ams daemon start" },
    { check: "capture", message: expect.stringContaining("lost 1 hook event: codex sent") },
  ]);
});
