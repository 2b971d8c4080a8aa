import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { renderLaunchdAgent, renderSystemdUnit } from "../../src/daemon-client/service.ts";
import { DaemonSandbox } from "../support/daemon.ts";
import { newFolder } from "../support/git.ts";

const hardToQuote = {
  name: "ams",
  command: ["/my node/node", '/a "b"/100% $HOME <&>.js'],
  variables: { AMS_HOME: "/家/50% $x\nExecStart=/evil" },
};

test("a path stays one word in a unit, and text in a property list", () => {
  const unit = renderSystemdUnit(hardToQuote).split("\n");
  expect(unit.filter((line) => /^(ExecStart|Environment)=/.test(line))).toEqual([
    String.raw`ExecStart="/my node/node" "/a \"b\"/100%% $$HOME <&>.js"`,
    String.raw`Environment="AMS_HOME=/家/50%% $x\nExecStart=/evil"`,
  ]);
  expect(renderLaunchdAgent(hardToQuote)).toContain('<string>/a "b"/100% $HOME &#60;&#38;&#62;.js</string>');
});

/** A box whose `systemctl` runs `script`, and notes how it was called. */
async function withManager(script) {
  const bin = newFolder("bin");
  const box = await DaemonSandbox.create(
    {},
    { PATH: `${bin}${delimiter}${process.env.PATH}`, HTTPS_PROXY: "http://me:hunter2xyz@127.0.0.1:9" },
  );
  box.write({ systemctl: `#!/bin/sh\necho "$2" >> "$HOME/calls"\n${script}\n` }, bin);
  chmodSync(join(bin, "systemctl"), 0o755);
  return box;
}

test.runIf(process.platform === "linux")(
  "install hands a running daemon to the manager, which then starts it",
  async () => {
    const runUnit = `eval "exec $(sed -n 's/^ExecStart=//p' "$HOME/.config/systemd/user/$3")"`;
    const box = await withManager(`[ "$2" = start ] && (${runUnit}) >/dev/null 2>&1 </dev/null &\nexit 0`);
    const { pid } = await box.startDaemon();
    const { json } = await box.ams("daemon", "install");
    expect(json).toMatchObject({ manager: "systemd", written: true, enabled: true });
    const unit = readFileSync(json.path, "utf8");
    expect(unit).toContain(`Environment="AMS_PORT=${box.port}"`);
    expect(unit).not.toContain("hunter2xyz");
    expect((await box.ams("daemon", "status")).json).toMatchObject({ running: true, pid: expect.not.toBeOneOf([pid]) });
    expect((await box.ams("daemon", "restart")).json.running).toBe(true);
    expect((await box.ams("daemon", "uninstall")).json.removed).toBe(true);
    expect(box.read("calls", box.home).trim().split("\n")).toEqual([
      "daemon-reload",
      "enable",
      "start",
      "start",
      "disable",
    ]);
    expect(existsSync(json.path)).toBe(false);
  },
);

test.runIf(process.platform === "linux")(
  "where the manager refuses, the file is written and the daemon still starts",
  async () => {
    const box = await withManager("echo 'Failed to connect to bus' >&2; exit 1");
    const { json: printed } = await box.ams("daemon", "install", "--print", "--manager", "launchd");
    expect([printed.content, existsSync(printed.path)]).toEqual([expect.stringContaining("RunAtLoad"), false]);
    expect((await box.ams("daemon", "install")).json).toMatchObject({
      written: true,
      enabled: false,
      problem: { message: expect.stringContaining("bus"), fix: expect.stringContaining("systemctl --user enable") },
    });
    await box.startDaemon();
  },
);

test.runIf(process.platform === "linux")(
  "doctor reports a service whose Node is gone, its suggested command repairs it, and `ams uninstall` removes it",
  async () => {
    const box = await withManager('[ "$2" != start ]');
    const { path } = (await box.ams("daemon", "install")).json;
    const warnings = async () => (await box.ams("doctor")).json.findings.filter(({ check }) => check === "capture");
    expect(await warnings()).toEqual([]);
    writeFileSync(path, readFileSync(path, "utf8").replace(process.execPath, "/gone/node"));
    expect(await warnings()).toMatchObject([{ message: expect.stringContaining(path), fix: "ams daemon install" }]);
    await box.ams("daemon", "install");
    expect(await warnings()).toEqual([]);

    expect((await box.ams("uninstall")).json).toMatchObject({ passed: true, service_removed: true });
    expect([existsSync(path), box.read("calls", box.home).trim().split("\n").at(-1)]).toEqual([false, "disable"]);
    expect((await box.ams("uninstall")).json.service_removed).toBe(false);
  },
);
