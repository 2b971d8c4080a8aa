import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { rememberTokenRequirement } from "../config/exposure.ts";
import { AmsError, deserializeError } from "../platform/errors.ts";
import { packageInfo, quoteForShell } from "../platform/fs/paths.ts";
import { ownerOnly } from "../platform/fs/permissions.ts";
import { isLocked, withLock } from "../platform/sqlite/lock.ts";
import { setState } from "../platform/sqlite/state.ts";
import {
  checkPort,
  type DaemonAddress,
  daemonEnvironment,
  daemonPortSetting,
  findDaemon,
  portInUseError,
  probePort,
  type RunningDaemon,
} from "./discovery.ts";
import { daemonFiles } from "./files.ts";
import { requestDaemon } from "./request.ts";
import { foregroundCommand, startService } from "./service.ts";
import { stopPath } from "./status.ts";

// Starts, stops and upgrades the daemon's process.

const startTimeoutMs = 30_000;
const stopTimeoutMs = 25_000;
const portTimeoutMs = 3000;

/** Returns the running daemon if it is of this version, and otherwise starts a new daemon. */
export function startDaemon(address: DaemonAddress): Promise<RunningDaemon & { started: boolean }> {
  return withStartLock(address.home, async () => {
    const running = await findSettledDaemon(address);
    if (!running) return { ...(await launch(address)), started: true };
    if (running.version === packageInfo().version) return { ...running, started: false };
    if (!recordVersionMismatch(address.home, running)) throw versionMismatchError(running);
    return { ...(await upgrade(address.home, running)), started: true };
  });
}

/** Returns false if no daemon was running. */
export function stopDaemon(address: DaemonAddress): Promise<boolean> {
  return withStartLock(address.home, async () => {
    const running = await findSettledDaemon(address);
    if (running) await stop(address.home, running);
    return running !== undefined;
  });
}

export function restartDaemon(address: DaemonAddress): Promise<RunningDaemon> {
  return withStartLock(address.home, async () => {
    const running = await findSettledDaemon(address);
    if (running) await stop(address.home, running);
    return launch(address);
  });
}

/** Replaces an older daemon with a daemon of this version, on the same port. */
export function upgradeDaemon(home: string, running: RunningDaemon): Promise<RunningDaemon> {
  return withStartLock(home, () => upgrade(home, running));
}

/**
 * Returns true only the first time that two versions meet, so that two installations do not keep restarting the daemon.
 */
export function recordVersionMismatch(home: string, { version }: RunningDaemon): boolean {
  return setState(home, `daemon ${version} met by ${packageInfo().version}`, true) === undefined;
}

/** When many commands run at once, the first starts or stops the daemon, and the others find that done. */
function withStartLock<T>(home: string, work: () => Promise<T>): Promise<T> {
  return withLock(join(home, "state", "daemon-start.lock"), { timeoutMs: 2 * startTimeoutMs }, work);
}

/** Returns the first truthy result of `check`, or undefined on time-out. */
async function poll<T>(check: () => Promise<T | undefined | false>, timeoutMs: number): Promise<T | undefined> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(25)) {
    const result = await check();
    if (result) return result;
  }
  return undefined;
}

/** A daemon that is starting or stopping holds the lock but does not answer, so this waits until it has finished. */
async function findSettledDaemon(address: DaemonAddress): Promise<RunningDaemon | undefined> {
  const files = daemonFiles(address.home);
  const check = async () => (await findDaemon(address)) ?? (!isLocked(files.lock) && "none");
  const daemon = await poll(check, stopTimeoutMs);
  if (daemon) return daemon === "none" ? undefined : daemon;
  // A pid in a file may belong to another process by now, so AMS never signals it.
  const fix = `End that process yourself. ${quoteForShell(files.info)} has the pid that it started with.`;
  throw new AmsError("DAEMON_UNAVAILABLE", `A daemon holds ${files.lock}, but does not answer.`, fix);
}

async function upgrade(home: string, running: RunningDaemon): Promise<RunningDaemon> {
  if (isNewer(running)) throw versionMismatchError(running);
  await stop(home, running).catch(() => Promise.reject(versionMismatchError(running)));
  return launch({ home, port: running.port }, running.environment);
}

const isNewer = ({ version }: RunningDaemon) =>
  version.localeCompare(packageInfo().version, "en", { numeric: true }) > 0;

async function stop(home: string, { port, pid }: RunningDaemon): Promise<void> {
  const signal = AbortSignal.timeout(portTimeoutMs);
  await requestDaemon(port, { path: stopPath, home, body: "{}", signal }).catch(() => {});
  const hasLeftPort = await poll(async () => typeof (await probePort(port)) === "string", portTimeoutMs);
  const hasExited = hasLeftPort && (await poll(async () => !isLocked(daemonFiles(home).lock), stopTimeoutMs));
  if (!hasExited)
    throw new AmsError("DAEMON_UNAVAILABLE", `The daemon on port ${port} did not stop.`, `End process ${pid}.`);
}

/**
 * Starts the daemon through the system's service manager if a service is installed, and otherwise as a detached child.
 */
async function launch(
  { home, port }: DaemonAddress,
  environment = daemonEnvironment(process.env),
): Promise<RunningDaemon> {
  const owner = await probePort(checkPort(port));
  if (owner !== "free") throw portInUseError(port, owner, daemonPortSetting);
  // A service would not see this shell's variables.
  await rememberTokenRequirement(home, process.env);
  const child = (await startService(home)) ? undefined : spawnDaemon({ home, port }, environment);
  const output = child && text(child.stdout).catch(() => "");
  const hasExited = () => child !== undefined && (child.exitCode ?? child.signalCode) !== null;
  try {
    const check = async () => (await findDaemon({ home, port })) ?? (hasExited() && "exited");
    const daemon = await poll(check, startTimeoutMs);
    if (!daemon) throw startFailureError(home);
    if (daemon === "exited") throw startFailureError(home, await output);
    if (daemon.version !== packageInfo().version) throw versionMismatchError(daemon);
    return daemon;
  } finally {
    child?.stdout.destroy();
    child?.unref();
  }
}

function spawnDaemon({ home, port }: DaemonAddress, environment: Record<string, string>) {
  mkdirSync(home, { recursive: true, mode: ownerOnly.folder });
  const inherited = { ...process.env, AMS_MODEL: undefined, AMS_MODEL_DIR: undefined };
  const [program, ...args] = foregroundCommand();
  return spawn(program, args, {
    cwd: home,
    env: { ...inherited, ...environment, AMS_HOME: home, AMS_PORT: String(port), AMS_HOOKS: "off" },
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
}

function versionMismatchError(daemon: RunningDaemon): AmsError {
  return new AmsError(
    "VERSION_MISMATCH",
    `The daemon on port ${daemon.port} is AMS ${daemon.version}, and this command is AMS ${packageInfo().version}.`,
    isNewer(daemon) ? "Upgrade this AMS, or run `ams daemon restart` to use its version." : "Run `ams daemon restart`.",
  );
}

function startFailureError(home: string, output = ""): AmsError {
  if (output.startsWith('{"error":')) return deserializeError(JSON.parse(output).error);
  const fix = `Run \`ams daemon start --foreground\` to see why, or read ${quoteForShell(daemonFiles(home).log)}.`;
  return new AmsError("DAEMON_UNAVAILABLE", "The daemon did not start.", fix);
}
