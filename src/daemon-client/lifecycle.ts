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

const [startTimeoutMs, stopTimeoutMs, portTimeoutMs] = [30_000, 25_000, 3000];

/** Whatever `look` first finds, or undefined when the time is up. */
async function waitFor<T>(look: () => Promise<T | undefined | false>, timeoutMs: number): Promise<T | undefined> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(25)) {
    const found = await look();
    if (found) return found;
  }
  return undefined;
}

/** Of many commands at once, one starts or stops the daemon, and the others find it so. */
function withStartLock<T>({ home }: DaemonAddress, work: () => Promise<T>): Promise<T> {
  return withLock(join(home, "state", "daemon-start.lock"), { timeoutMs: 2 * startTimeoutMs }, work);
}

/** A daemon of this version: the one that is running, or a new one. */
export function startDaemon(address: DaemonAddress): Promise<RunningDaemon & { started: boolean }> {
  return withStartLock(address, async () => {
    const running = await findSettledDaemon(address);
    if (running?.version === packageInfo().version) return { ...running, started: false };
    if (running && !recordVersionMismatch(address.home, running)) throw versionMismatchError(running);
    return { ...(await (running ? upgrade(address.home, running) : launch(address))), started: true };
  });
}

/** False if none was running. */
export function stopDaemon(address: DaemonAddress): Promise<boolean> {
  return withStartLock(address, async () => {
    const running = await findSettledDaemon(address);
    if (running) await stop(address.home, running);
    return running !== undefined;
  });
}

export function restartDaemon(address: DaemonAddress): Promise<RunningDaemon> {
  return withStartLock(address, async () => {
    const running = await findSettledDaemon(address);
    if (running) await stop(address.home, running);
    return launch(address);
  });
}

/** Once for each pair of versions: two installations must not take turns at restarting it. */
export function recordVersionMismatch(home: string, { version }: RunningDaemon): boolean {
  return setState(home, `daemon ${version} met by ${packageInfo().version}`, true) === undefined;
}

/** Replaces an older daemon with one of this version, on the same port. */
export function upgradeDaemon(home: string, running: RunningDaemon): Promise<RunningDaemon> {
  return withStartLock({ home, port: running.port }, () => upgrade(home, running));
}

async function upgrade(home: string, running: RunningDaemon): Promise<RunningDaemon> {
  if (isNewer(running)) throw versionMismatchError(running);
  await stop(home, running).catch(() => Promise.reject(versionMismatchError(running)));
  return launch({ home, port: running.port }, running.environment);
}

const isNewer = ({ version }: RunningDaemon) =>
  version.localeCompare(packageInfo().version, "en", { numeric: true }) > 0;

function versionMismatchError(daemon: RunningDaemon): AmsError {
  return new AmsError(
    "VERSION_MISMATCH",
    `The daemon on port ${daemon.port} is AMS ${daemon.version}, and this command is AMS ${packageInfo().version}.`,
    isNewer(daemon) ? "Upgrade this AMS, or run `ams daemon restart` to use its version." : "Run `ams daemon restart`.",
  );
}

/** Waits out one that is starting or stopping, which holds the lock and does not answer. */
async function findSettledDaemon(address: DaemonAddress): Promise<RunningDaemon | undefined> {
  const { lock, hint } = daemonFiles(address.home);
  const found = await waitFor(async () => (await findDaemon(address)) ?? (!isLocked(lock) && "none"), stopTimeoutMs);
  if (found) return found === "none" ? undefined : found;
  // A pid in a file may be anyone's by now, so AMS never signals it.
  const fix = `End that process yourself. ${quoteForShell(hint)} has the pid that it started with.`;
  throw new AmsError("DAEMON_UNAVAILABLE", `A daemon holds ${lock}, but does not answer.`, fix);
}

async function stop(home: string, { port, pid }: RunningDaemon): Promise<void> {
  await requestDaemon(port, { path: stopPath, home, body: "{}", signal: AbortSignal.timeout(portTimeoutMs) }).catch(
    () => {},
  );
  const hasEnded =
    (await waitFor(async () => typeof (await probePort(port)) === "string", portTimeoutMs)) &&
    (await waitFor(async () => !isLocked(daemonFiles(home).lock), stopTimeoutMs));
  if (!hasEnded)
    throw new AmsError("DAEMON_UNAVAILABLE", `The daemon on port ${port} did not stop.`, `End process ${pid}.`);
}

async function launch(
  { home, port }: DaemonAddress,
  environment = daemonEnvironment(process.env),
): Promise<RunningDaemon> {
  const holder = await probePort(checkPort(port));
  if (holder !== "nobody") throw portInUseError(port, holder, daemonPortSetting);
  // A service would not see the variable.
  await rememberTokenRequirement(home, process.env);
  const child = (await startService(home)) ? undefined : spawnDaemon({ home, port }, environment);
  const lastWords = child && text(child.stdout).catch(() => "");
  const hasExited = () => child !== undefined && (child.exitCode ?? child.signalCode) !== null;
  try {
    const daemon = await waitFor(
      async () => (await findDaemon({ home, port })) ?? (hasExited() && "exited"),
      startTimeoutMs,
    );
    if (daemon === "exited" || !daemon) throw startFailureError(home, daemon && (await lastWords));
    if (daemon.version !== packageInfo().version) throw versionMismatchError(daemon);
    return daemon;
  } finally {
    child?.stdout.destroy();
    child?.unref();
  }
}

function spawnDaemon({ home, port }: DaemonAddress, environment: Record<string, string>) {
  mkdirSync(home, { recursive: true, mode: ownerOnly.folder });
  const unset = { AMS_MODEL: undefined, AMS_MODEL_DIR: undefined };
  const [program, ...args] = foregroundCommand();
  return spawn(program, args, {
    cwd: home,
    env: { ...process.env, ...unset, ...environment, AMS_HOME: home, AMS_PORT: String(port), AMS_HOOKS: "off" },
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
}

function startFailureError(home: string, printed = ""): AmsError {
  if (printed.startsWith('{"error":')) return deserializeError(JSON.parse(printed).error);
  const fix = `Run \`ams daemon start --foreground\` to see why, or read ${quoteForShell(daemonFiles(home).log)}.`;
  return new AmsError("DAEMON_UNAVAILABLE", "The daemon did not start.", fix);
}
