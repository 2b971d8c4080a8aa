import { isDeepStrictEqual } from "node:util";
import { withDeadline } from "../platform/deadline.ts";
import { toAmsError } from "../platform/errors.ts";
import { packageInfo } from "../platform/paths.ts";
import type { Monitor } from "../platform/progress.ts";
import { type Daemon, daemonAt, environmentOf, hintedPort } from "./find.ts";
import { headersOf, type Identity, request } from "./request.ts";

const [greetingTimeoutMs, answerTimeoutMs] = [500, 20_000];

/**
 * Has a running daemon answer a read, for its warm model. Undefined if there is none, if it would answer
 * differently, or if it fails: the caller then does the work itself, and meets any error for itself.
 */
export async function askDaemon(
  home: string,
  call: { operation: string; input: unknown; identity: Identity },
  monitor: Monitor,
): Promise<object | undefined> {
  const port = hintedPort(home);
  const found = port === undefined ? undefined : await daemonAt(port, home, greetingTimeoutMs);
  const daemon = found && (await ofThisVersion(home, found, monitor));
  if (!daemon || !isDeepStrictEqual(daemon.environment, environmentOf(process.env))) return undefined;
  const reply = await request(daemon.port, {
    path: `/api/v1/memory/${call.operation}`,
    home,
    body: JSON.stringify(call.input),
    // A note that was saved a moment ago must be found, as it is with no daemon.
    headers: { ...headersOf(call.identity), "cache-control": "no-cache" },
    signal: withDeadline(monitor.signal, answerTimeoutMs),
  }).catch(() => monitor.signal?.throwIfAborted());
  return reply?.status === 200 ? JSON.parse(reply.text) : undefined;
}

async function ofThisVersion(home: string, daemon: Daemon, monitor: Monitor): Promise<Daemon | undefined> {
  if (daemon.version === packageInfo().version) return daemon;
  const { isNewMismatch, upgradeDaemon } = await import("./lifecycle.ts");
  try {
    return isNewMismatch(home, daemon) ? await upgradeDaemon(home, daemon) : undefined;
  } catch (error) {
    const { message, fix } = toAmsError(error);
    monitor.say?.(`${message} ${fix} Until then, commands work without it.`);
    return undefined;
  }
}
