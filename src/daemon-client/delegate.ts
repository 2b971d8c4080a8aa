import { isDeepStrictEqual } from "node:util";
import { withDeadline } from "../platform/async.ts";
import { toAmsError } from "../platform/errors.ts";
import { packageInfo } from "../platform/fs/paths.ts";
import type { Monitor } from "../platform/progress.ts";
import { daemonEnvironment, findDaemonOnPort, lastKnownPort, type RunningDaemon } from "./discovery.ts";
import { type CallerIdentity, requestDaemon, toIdentityHeaders } from "./request.ts";

const [handshakeTimeoutMs, answerTimeoutMs] = [500, 20_000];

/**
 * Has a running daemon answer a read, for its warm model. Undefined if there is none, if it would answer
 * differently, or if it fails: the caller then does the work itself, and meets any error for itself.
 */
export async function delegateToDaemon(
  home: string,
  call: { operation: string; input: unknown; identity: CallerIdentity },
  monitor: Monitor,
): Promise<object | undefined> {
  const port = lastKnownPort(home);
  const found = port === undefined ? undefined : await findDaemonOnPort(port, home, handshakeTimeoutMs);
  const daemon = found && (await ensureSameVersion(home, found, monitor));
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

async function ensureSameVersion(
  home: string,
  daemon: RunningDaemon,
  monitor: Monitor,
): Promise<RunningDaemon | undefined> {
  if (daemon.version === packageInfo().version) return daemon;
  const { recordVersionMismatch, upgradeDaemon } = await import("./lifecycle.ts");
  try {
    return recordVersionMismatch(home, daemon) ? await upgradeDaemon(home, daemon) : undefined;
  } catch (error) {
    const { message, fix } = toAmsError(error);
    monitor.say?.(`${message} ${fix} Until then, commands work without it.`);
    return undefined;
  }
}
