import { isDeepStrictEqual } from "node:util";
import { withDeadline } from "../platform/async.ts";
import { toAmsError } from "../platform/errors.ts";
import { packageInfo } from "../platform/fs/paths.ts";
import type { Monitor } from "../platform/progress.ts";
import { daemonEnvironment, findDaemonOnPort, lastKnownPort, type RunningDaemon } from "./discovery.ts";
import { type CallerIdentity, requestDaemon, toIdentityHeaders } from "./request.ts";

const handshakeTimeoutMs = 500;
const answerTimeoutMs = 20_000;

/**
 * Sends a command's read to the running daemon, whose model is already loaded. Returns undefined if no daemon runs, if
 * the daemon would answer differently, or if the call fails. The caller then does the work, and meets any error itself.
 */
export async function delegateToDaemon(
  home: string,
  call: { operation: string; input: unknown; identity: CallerIdentity },
  monitor: Monitor,
): Promise<object | undefined> {
  const port = lastKnownPort(home);
  const running = port === undefined ? undefined : await findDaemonOnPort(port, home, handshakeTimeoutMs);
  const daemon = running && (await ensureSameVersion(home, running, monitor));
  if (!daemon || !isDeepStrictEqual(daemon.environment, daemonEnvironment(process.env))) return undefined;
  const reply = await requestDaemon(daemon.port, {
    path: `/api/v1/memory/${call.operation}`,
    home,
    body: JSON.stringify(call.input),
    // A note that was saved a moment ago must be found, as it is with no daemon.
    headers: { ...toIdentityHeaders(call.identity), "cache-control": "no-cache" },
    signal: withDeadline(monitor.signal, answerTimeoutMs),
  }).catch(() => monitor.signal?.throwIfAborted());
  return reply?.status === 200 ? JSON.parse(reply.text) : undefined;
}

/** Tries once to replace a daemon of another version. Returns undefined if the versions still differ. */
async function ensureSameVersion(
  home: string,
  daemon: RunningDaemon,
  monitor: Monitor,
): Promise<RunningDaemon | undefined> {
  if (daemon.version === packageInfo().version) return daemon;
  const { recordVersionMismatch, upgradeDaemon } = await import("./lifecycle.ts");
  try {
    const isFirstMismatch = recordVersionMismatch(home, daemon);
    return isFirstMismatch ? await upgradeDaemon(home, daemon) : undefined;
  } catch (error) {
    const { message, fix } = toAmsError(error);
    monitor.say?.(`${message} ${fix} Until then, commands work without it.`);
    return undefined;
  }
}
