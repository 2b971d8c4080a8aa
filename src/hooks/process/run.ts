import type { Readable } from "node:stream";
import { hookDialects } from "../../agents/clients/hook-dialects.ts";
import { readHookTimeoutMs, runsAtUserLevel } from "../../agents/hooks/command.ts";
import type { ClientEvent, HookDialect } from "../../agents/hooks/dialect.ts";
import type { JsonObject } from "../../agents/json-values.ts";
import { parseJsonObject } from "../../daemon-client/request.ts";
import { askDaemon, type HookResponse, runningDaemonPort, wakeDaemon } from "./ask-daemon.ts";
import { logMiss, markRunning } from "./misses.ts";
import { type HookEvent, spoolEvent } from "./spool.ts";

// The hook's own process. The daemon's end is daemon-server/hook-service.ts.

export interface HookInvocation {
  readonly home: string;
  readonly agent: string;
  /** The client's own name for the event. */
  readonly event: string;
  /** The hook is configured in a project's file, and not in the user's. */
  readonly isProjectLevel?: boolean;
  readonly input: Readable;
  readonly workingFolder: string;
  readonly env: NodeJS.ProcessEnv;
  /** When the process began, in milliseconds since 1970. */
  readonly began: number;
  /** Returns false if the client has stopped listening. */
  print(text: string): boolean;
}

const maxInputBytes = 8 * 1024 * 1024;
/** The daemon keeps only the start and the end of a text anyway. */
const maxTextChars = 256_000;
const maxToolCallChars = 16_000;
/** Time for the shell that ran before this process, and for the exit. PowerShell takes about a second to start. */
const marginMs = process.platform === "win32" ? 1200 : 300;

/**
 * Reads the client's event and spools it for the daemon. If the client's model reads this event's output, the hook
 * also asks the daemon what to inject, prints that, and spools a receipt.
 */
export async function runHook(invocation: HookInvocation): Promise<void> {
  const { home, agent, event: eventName, env, began } = invocation;
  const dialect = hookDialects.find((candidate) => candidate.agent === agent);
  if (!dialect) return logMiss(home, "lost", "a hook named an unknown agent");
  markRunning(home, agent);
  const timeoutMs = readHookTimeoutMs(dialect, eventName, invocation);
  const deadline = computeDeadline(began, timeoutMs);

  const payload = await readPayload(invocation.input, deadline);
  if (dialect.isOtherClient?.(payload ?? {}, env)) return;
  if (invocation.isProjectLevel && runsAtUserLevel(home, dialect, eventName)) return;
  if (!payload) logMiss(home, "lost", `${agent} sent a payload that could not be read`);
  const clientEvent = parseClientEvent(dialect, eventName, payload);

  const event = clientEvent && toHookEvent(invocation, clientEvent);
  if (event) spoolEvent(home, event);
  const { id, context, missed } = event ? await contactDaemon(home, dialect, event, clientEvent, deadline) : {};

  const reply = dialect.formatReply(eventName, context);
  const isDelivered = (!reply || invocation.print(JSON.stringify(reply))) && Date.now() < began + timeoutMs;
  if (event && id) spoolEvent(home, { ...event, ...(isDelivered ? { delivered: id } : { undelivered: id }) });
  const cause = id && !isDelivered ? "killed" : missed;
  if (cause) logMiss(home, cause, agent);
}

/**
 * The margin grows with the time that start-up took, because a machine that was slow to start the process is slow to
 * end it.
 */
function computeDeadline(began: number, timeoutMs: number): number {
  const margin = Math.min(timeoutMs / 2, marginMs + (Date.now() - began) / 4);
  return Math.round(began + timeoutMs - margin);
}

function parseClientEvent(
  dialect: HookDialect,
  eventName: string,
  payload: JsonObject | undefined,
): ClientEvent | undefined {
  // Even without a payload, the daemon may have a transcript to import.
  if (!payload) return { moment: "progress" };
  const moment = Object.hasOwn(dialect.events, eventName) ? dialect.events[eventName] : undefined;
  return dialect.parsePayload(payload, moment ?? "progress");
}

/** Drops the prompt and the tool call, which must not be written to disk. */
function toHookEvent(
  { agent, workingFolder, env }: HookInvocation,
  { text: _text, call: _call, folder = workingFolder, ...fields }: ClientEvent,
): HookEvent {
  return { ...fields, agent, folder, server: env.AMS_URL || undefined, clientPid: process.ppid, at: Date.now() };
}

/** Starts the daemon if it is down. A connection is opened only for an event at which the client takes an injection. */
async function contactDaemon(
  home: string,
  { injectsAt }: HookDialect,
  { agent, session, folder, moment, origin, server }: HookEvent,
  clientEvent: ClientEvent,
  deadline: number,
): Promise<HookResponse> {
  const port = runningDaemonPort(home);
  if (port === undefined) wakeDaemon(home);
  if (session === undefined || !injectsAt.includes(moment)) return {};
  if (port === undefined) return { missed: "daemon_down" };

  const request = { agent, session, folder, moment, origin, server, expires: deadline, ...textIfShort(clientEvent) };
  const timeout = new Promise<HookResponse>((resolve) => atDeadline(deadline, () => resolve({ missed: "timeout" })));
  const response = await Promise.race([askDaemon(home, port, request), timeout]);
  if (response.missed === "daemon_down") wakeDaemon(home);
  return response;
}

/**
 * A text that is too long is left out whole, because cutting it could separate a secret or private passage from its
 * marker.
 */
function textIfShort({ text, call }: ClientEvent): Pick<ClientEvent, "text" | "call"> {
  const fits = (text?.length ?? 0) <= maxTextChars && JSON.stringify(call ?? null).length <= maxToolCallChars;
  return fits ? { text, call } : {};
}

/**
 * Returns undefined if no JSON object has arrived by the deadline. A client may leave the stream open, or send without
 * end.
 */
export function readPayload(stream: Readable, deadline: number): Promise<JsonObject | undefined> {
  return new Promise((resolve) => {
    const parts: Buffer[] = [];
    let bytes = 0;
    const parse = () =>
      bytes > maxInputBytes ? undefined : parseJsonObject(Buffer.concat(parts).toString().trimStart());
    const finish = () => resolve(parse());
    atDeadline(deadline, finish);
    stream.on("end", finish).on("error", finish);
    stream.on("data", (part: Buffer) => {
      bytes += part.length;
      if (bytes <= maxInputBytes) parts.push(part);
      const payload = part.subarray(-8).includes("}") ? parse() : undefined;
      if (payload) resolve(payload);
    });
  });
}

/** `setImmediate` lets the streams be read once more: on a busy machine, the awaited data may have arrived unread. */
function atDeadline(deadline: number, giveUp: () => void): void {
  setTimeout(() => setImmediate(giveUp), Math.max(0, deadline - Date.now()));
}
