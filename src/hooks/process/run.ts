import type { Readable } from "node:stream";
import { hookDialects } from "../../agents/clients/hook-dialects.ts";
import { readHookTimeoutMs, runsAtUserLevel } from "../../agents/hooks/command.ts";
import type { ClientEvent, HookDialect } from "../../agents/hooks/dialect.ts";
import type { JsonObject } from "../../agents/json-values.ts";
import { isRecord } from "../../platform/collections.ts";
import { askDaemon, type HookResponse, runningDaemonPort, wakeDaemon } from "./ask-daemon.ts";
import { logMiss, markRunning } from "./misses.ts";
import { type HookEvent, spoolEvent } from "./spool.ts";

export interface HookInvocation {
  readonly home: string;
  readonly agent: string;
  readonly event: string;
  /** It comes from a project's file. */
  readonly isProjectLevel?: boolean;
  readonly input: Readable;
  readonly workingFolder: string;
  readonly env: NodeJS.ProcessEnv;
  /** When the process began, in milliseconds since 1970. */
  readonly began: number;
  /** False if the client has stopped listening. */
  print(text: string): boolean;
}

/** In characters. The daemon keeps only the start and the end of what it is sent. */
const [longestText, longestInput] = [256_000, 16_000];
/** For the shell that ran before the process, and for its exit. PowerShell takes about a second to start. */
const marginMs = process.platform === "win32" ? 1200 : 300;

/** Leaves a cue for the daemon and, where the model would read it, prints what the daemon has to say. */
export async function runHook(call: HookInvocation): Promise<void> {
  const { home, agent, event, env, began } = call;
  const dialect = hookDialects.find((one) => one.agent === agent);
  if (!dialect) return logMiss(home, "lost", "a hook named an unknown agent");
  markRunning(home, agent);
  const timeoutMs = readHookTimeoutMs(dialect, event, call);
  // A machine that was slow to start the process will be slow to end it.
  const deadline = Math.round(began + timeoutMs - Math.min(timeoutMs / 2, marginMs + (Date.now() - began) / 4));
  const payload = await readPayload(call.input, deadline);
  if (dialect.isOtherClient?.(payload ?? {}, env)) return;
  if (call.isProjectLevel && runsAtUserLevel(home, dialect, event)) return;
  if (!payload) logMiss(home, "lost", `${agent} sent a payload that could not be read`);

  const moment = Object.hasOwn(dialect.events, event) ? dialect.events[event] : undefined;
  // With no payload there may still be a transcript to read.
  const happening = payload ? dialect.parsePayload(payload, moment ?? "progress") : { moment: "progress" as const };
  const { cue, id, context, missed } = happening ? await tell(call, dialect, happening, deadline) : ({} as Told);
  const reply = dialect.formatReply(event, context);
  const isDelivered = (!reply || call.print(JSON.stringify(reply))) && Date.now() < began + timeoutMs;
  if (cue && id) spoolEvent(home, { ...cue, ...(isDelivered ? { delivered: id } : { undelivered: id }) });
  const cause = id && !isDelivered ? "killed" : missed;
  if (cause) logMiss(home, cause, agent);
}

type Told = HookResponse & { readonly cue?: HookEvent };

async function tell(
  { home, agent, workingFolder, env }: HookInvocation,
  { injectsAt }: HookDialect,
  { text, call, folder = workingFolder, ...happening }: ClientEvent,
  deadline: number,
): Promise<Told> {
  const server = env.AMS_URL || undefined;
  const cue = { ...happening, agent, folder, server, clientPid: process.ppid, at: Date.now() };
  spoolEvent(home, cue);
  const { moment, session, origin } = happening;
  const asks = session !== undefined && injectsAt.includes(moment);
  const port = runningDaemonPort(home);
  if (port === undefined) wakeDaemon(home);
  if (!asks) return {};
  if (port === undefined) return { missed: "daemon_down" };

  const question = { agent, session, folder, moment, origin, server, expires: deadline, ...withinLimits(text, call) };
  const timeUp = new Promise<HookResponse>((resolve) => atDeadline(deadline, () => resolve({ missed: "timeout" })));
  const answer = await Promise.race([askDaemon(home, port, question), timeUp]);
  if (answer.missed === "daemon_down") wakeDaemon(home);
  return { ...answer, cue };
}

/** Cutting a text here could part a secret or a private passage from what marks it, so one that is too long is left out. */
function withinLimits(text: string | undefined, call: ClientEvent["call"]): Pick<ClientEvent, "text" | "call"> {
  const fits = (text?.length ?? 0) <= longestText && JSON.stringify(call ?? null).length <= longestInput;
  return fits ? { text, call } : {};
}

const maxInputBytes = 8 * 1024 * 1024;

/** Undefined if no JSON object has arrived by the deadline. A client may leave the stream open, or send without end. */
export function readPayload(stream: Readable, deadline: number): Promise<JsonObject | undefined> {
  return new Promise((resolve) => {
    const parts: Buffer[] = [];
    let bytes = 0;
    const parsed = () => (bytes > maxInputBytes ? undefined : payloadIn(Buffer.concat(parts).toString()));
    const finish = () => resolve(parsed());
    atDeadline(deadline, finish);
    stream.on("end", finish).on("error", finish);
    stream.on("data", (part: Buffer) => {
      bytes += part.length;
      if (bytes <= maxInputBytes) parts.push(part);
      const payload = part.subarray(-8).includes("}") ? parsed() : undefined;
      if (payload) resolve(payload);
    });
  });
}

/** After one more look at the streams: on a busy machine, what was waited for may be there unread. */
export const atDeadline = (deadline: number, giveUp: () => void) =>
  setTimeout(() => setImmediate(giveUp), Math.max(0, deadline - Date.now()));

function payloadIn(input: string): JsonObject | undefined {
  try {
    const payload = JSON.parse(input.trimStart());
    return isRecord(payload) ? payload : undefined;
  } catch {
    return undefined;
  }
}
