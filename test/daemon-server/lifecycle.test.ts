import { spawn } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { daemonFiles } from "../../src/daemon-client/files.ts";
import { openLog } from "../../src/daemon-server/log.ts";
import { packageInfo, realPath } from "../../src/platform/fs/paths.ts";
import { DaemonSandbox, eventually, freePort, liveProcesses } from "../support/daemon.ts";
import { newFolder } from "../support/git.ts";
import { serve } from "../support/server.ts";

const { version } = packageInfo();
const manyNotes = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`n${n}.md`, `Walrus ${n} dives for clams. `.repeat(25)]));

test("ten starts at once give one daemon, and stop leaves nothing", async () => {
  const box = await DaemonSandbox.create();
  expect((await box.ams("daemon", "status")).json).toMatchObject({ running: false, pid: null, port: box.port });
  const starts = (await Promise.all(Array.from({ length: 10 }, () => box.ams("daemon", "start")))).map(
    ({ json }) => json,
  );
  const [{ pid }] = starts;
  for (const start of starts)
    expect(start).toMatchObject({ running: true, pid, port: box.port, version, projects: [] });
  expect(starts.filter(({ started }) => started)).toHaveLength(1);
  expect((await box.ams("daemon", "start", "--foreground")).json.error.message).toContain("already running");

  // A browser opens connections that it never uses.
  const silent = connect(box.port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => silent.destroy());
  expect((await box.ams("daemon", "stop")).json).toMatchObject({ running: false, stopped: true });
  await eventually(() => expect(liveProcesses({ pid })).toEqual([]));
  expect(await box.ams("daemon", "stop")).toMatchObject({ status: 0, json: { stopped: false } });
});

test("killed ten times while it embeds, the daemon starts again and leaves no process behind", async () => {
  const box = await DaemonSandbox.create(manyNotes(1500), { AMS_MODEL: "english" });
  await box.run("index", { embed: false });
  const seen = [];
  for (let round = 0; round < 10; round++) {
    const { pid, started } = await box.startDaemon();
    expect(started).toBe(true);
    await eventually(async () => expect((await box.memoryStatus()).activity?.label).toBe("Embedding"));
    const children = liveProcesses({ parent: pid });
    expect(children).not.toEqual([]);
    seen.push(pid, ...children);
    if (round < 9) process.kill(pid, "SIGKILL");
  }
  await box.ams("daemon", "stop");
  await eventually(() => expect(seen.flatMap((pid) => liveProcesses({ pid }))).toEqual([]));
}, 400_000);

test("the daemon is identified by its handshake, not by daemon.json", async () => {
  const box = await DaemonSandbox.create();
  const { pid } = await box.startDaemon();
  const infoFile = daemonFiles(box.home).info;
  rmSync(infoFile);
  const { json: restarted } = await box.ams("daemon", "restart");
  expect(restarted.pid).not.toBe(pid);
  await eventually(() => expect(liveProcesses({ pid })).toEqual([]));
  // From a shell that does not know the port.
  const elsewhere = { AMS_PORT: `${await freePort()}` };
  expect((await box.start(["daemon", "start"], elsewhere).finished).json).toMatchObject({
    pid: restarted.pid,
    port: box.port,
  });

  const sleeper = spawn("sleep", ["300"]);
  onTestFinished(() => sleeper.kill());
  for (const stopped of [true, false]) {
    writeFileSync(infoFile, JSON.stringify({ pid: sleeper.pid, port: box.port }));
    expect((await box.ams("daemon", "stop")).json.stopped).toBe(stopped);
  }
  expect(liveProcesses({ pid: sleeper.pid })).toEqual([sleeper.pid]);
});

test("a taken port names its holder, which is left alone", async () => {
  const { server } = await serve((_request, response) => response.end("hello"));
  const box = await DaemonSandbox.create({}, { AMS_PORT: `${server.address().port}` });
  for (const flags of [[], ["--foreground"]])
    expect(await box.ams("daemon", "start", ...flags)).toMatchObject({
      status: 14,
      json: { error: { code: "PORT_IN_USE", message: expect.stringContaining("another program") } },
    });

  const owner = await DaemonSandbox.started();
  const other = await DaemonSandbox.create({}, { AMS_PORT: `${owner.port}` });
  expect((await other.ams("daemon", "start")).json.error.message).toContain(realPath(owner.home));
  expect((await other.ams("daemon", "stop")).json.stopped).toBe(false);
  expect((await owner.ams("rest")).json.error).toMatchObject({
    code: "PORT_IN_USE",
    fix: expect.stringContaining("rest.port"),
  });
  expect((await owner.ams("daemon", "status")).json.running).toBe(true);
  expect((await box.start(["daemon", "start"], { AMS_PORT: "http" }).finished).json.error.message).toContain(
    "AMS_PORT",
  );
});

/** A daemon of another version, which stops when asked only if it `obeys`. */
async function mockDaemon(daemonVersion, { obeys }) {
  const mock = { stops: 0 };
  const { server } = await serve(({ url }, response) => {
    if (url.endsWith("/stop") && ++mock.stops && obeys) server.close();
    const home = realPath(mock.box.home);
    response.end(
      JSON.stringify({
        service: "ams-daemon",
        version: daemonVersion,
        pid: process.pid,
        home,
        environment: { AMS_MODEL: "off" },
      }),
    );
  });
  const { port } = server.address();
  mock.box = await DaemonSandbox.create({ "a.md": "Walrus." }, { AMS_PORT: `${port}` });
  mock.box.write({ "state/daemon.json": JSON.stringify({ port }) }, mock.box.home);
  return mock;
}

test("an older daemon that stays gets one restart attempt, and one message with both versions", async () => {
  const mock = await mockDaemon("0.0.9", { obeys: false });
  const warnings = [];
  for (let call = 0; call < 20; call++) {
    const { json, stderr } = await mock.box.ams("search", "walrus");
    expect(json.results).toHaveLength(1);
    if (stderr) warnings.push(stderr);
  }
  const both = expect.stringMatching(new RegExp(`0\\.0\\.9.*${version}`));
  expect(warnings).toEqual([both]);
  expect((await mock.box.ams("daemon", "start")).json.error).toMatchObject({ code: "VERSION_MISMATCH", message: both });
  expect(mock.stops).toBe(1);
});

test("an older daemon is replaced, and a newer one never", async () => {
  const older = await mockDaemon("0.0.9", { obeys: true });
  expect((await older.box.ams("daemon", "start")).json).toMatchObject({ started: true, version });
  const newer = await mockDaemon("0.10.0", { obeys: true });
  expect((await newer.box.ams("daemon", "start")).json.error.fix).toContain("Upgrade");
  expect(newer.stops).toBe(0);
});

test.each([
  ["daemon start --foreground", 405],
  ["rest", 404],
])("`ams %s` serves until SIGTERM, and exits 0", async (command, statusOfMcp) => {
  const box = await DaemonSandbox.create({ "a.md": "Walrus." });
  if (command === "rest") {
    box.port = await freePort();
    box.configure({ rest: { port: box.port } });
  }
  const { child, finished } = box.start(command.split(" "));
  onTestFinished(() => child.kill("SIGKILL"));
  await eventually(async () => expect(await box.found("walrus")).toEqual(["a.md"]));
  expect((await box.http("/mcp")).status).toBe(statusOfMcp);
  child.kill("SIGTERM");
  expect((await finished).status).toBe(0);
});

test("`ams rest --user` answers as that user, unless a request names another", async () => {
  const box = await DaemonSandbox.create({ "a.md": "Walrus." });
  const { child } = box.start(["rest", "--user", "guest"]);
  onTestFinished(() => child.kill("SIGKILL"));
  await eventually(async () => expect(await box.found("walrus")).toEqual([]));
  const asDev = await box.http("/api/v1/memory/search?query=walrus", { headers: { "x-ams-user": "dev" } });
  expect(asDev.json.results).toHaveLength(1);
});

test("a mistake in the configuration is reported, and stops neither the daemon nor `stop`", async () => {
  const box = await DaemonSandbox.started({ "a.md": "Walrus." });
  writeFileSync(join(box.home, "config.json"), "{oops");
  expect((await box.rest("search", { query: "walrus" })).error.code).toBe("INVALID_CONFIG");
  box.configure({});
  expect(await box.found("walrus")).toEqual(["a.md"]);
  writeFileSync(join(box.home, "config.json"), "{oops");
  expect((await box.ams("daemon", "stop")).json.stopped).toBe(true);
});

test("the log rotates, and keeps no secret", async () => {
  const folder = newFolder("logs");
  const { log, close } = openLog(join(folder, "daemon.log"), {});
  for (let line = 0; line < 6000; line++) log(`${line} ${"word ".repeat(200)}`);
  log("fetch https://me:hunter2xyz@example.invalid/a failed\nforged line");
  await close();
  expect(readdirSync(folder).sort()).toEqual(["daemon.log", "daemon.log.1", "daemon.log.2", "daemon.log.3"]);
  for (const name of readdirSync(folder)) expect(statSync(join(folder, name)).size).toBeLessThan(1.1 * 2 ** 20);
  const last = readFileSync(join(folder, "daemon.log"), "utf8").trimEnd().split("\n").at(-1);
  expect(last).toMatch(/example\.invalid.* forged line$/);
  expect(last).not.toContain("hunter2xyz");
});

test("status does not claim to serve a project that was deleted", async () => {
  const box = await DaemonSandbox.create();
  const [kept, deleted] = [await box.project(), await box.project()];
  rmSync(deleted, { recursive: true });
  expect((await box.ams("daemon", "status")).json.projects).toEqual([kept]);
});

test("the log has a fault that only an agent was told of, and a crash", async () => {
  const box = await DaemonSandbox.create({ sessions: "A file where the folder belongs." });
  box.write({ "crash.cjs": 'process.on("SIGUSR2", () => { throw new Error("walrus"); });' }, box.home);
  const env = { NODE_OPTIONS: `--require ${join(box.home, "crash.cjs")}` };
  const { pid } = (await box.start(["daemon", "start"], env).finished).json;
  const logs = (text) => eventually(() => expect(box.read("logs/daemon.log", box.home)).toMatch(text));
  const { error } = await (await box.connect()).call("finish_task", { task: "Walrus" });
  expect(error.code).toBe("STORAGE_FAILED");
  await logs(`failed: ${error.message}`);
  process.kill(pid, "SIGUSR2");
  await logs("Crashed: Error: walrus");
});

test("--host localhost is the loopback address, also where tokens are asked for", async () => {
  const box = await DaemonSandbox.create({}, { AMS_REQUIRE_TOKEN: "1" });
  const { json } = await box.ams("daemon", "start", "--host", "localhost");
  expect(json).toMatchObject({ started: true, host: "127.0.0.1", token_required: true });
});

test("a daemon that is started without AMS_REQUIRE_TOKEN still asks for tokens, until the variable says no", async () => {
  const box = await DaemonSandbox.create();
  const restartWith = async (AMS_REQUIRE_TOKEN) =>
    JSON.parse((await box.start(["daemon", "restart"], { AMS_REQUIRE_TOKEN }).finished).stdout).token_required;
  for (const [value, isRequired] of [
    ["1", true],
    ["", true],
    ["0", false],
    ["", false],
  ])
    expect(Boolean(await restartWith(value)), value).toBe(isRequired);
});
