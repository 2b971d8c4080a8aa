import type { Readable } from "node:stream";
import type { Happening, HookDialect } from "../../agents/hook-dialect.ts";
import { hookDialects } from "../../agents/hook-dialects.ts";
import { hookTimeoutMs } from "../../agents/wiring/hook-timeout.ts";
import { runsAtUserLevel } from "../../agents/wiring/yielding.ts";
import { type Answer, ask, likelyPort, wake } from "./daemon.ts";
import { atDeadline, readPayload } from "./input.ts";
import { countMiss, markRunning } from "./misses.ts";
import { type Cue, spool } from "./spool.ts";

export interface HookCall {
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
export async function runHook(call: HookCall): Promise<void> {
  const { home, agent, event, env, began } = call;
  const dialect = hookDialects.find((one) => one.agent === agent);
  if (!dialect) return countMiss(home, "lost", "a hook named an unknown agent");
  markRunning(home, agent);
  const timeoutMs = hookTimeoutMs(dialect, event, call);
  // A machine that was slow to start the process will be slow to end it.
  const deadline = Math.round(began + timeoutMs - Math.min(timeoutMs / 2, marginMs + (Date.now() - began) / 4));
  const payload = await readPayload(call.input, deadline);
  if (dialect.isOtherClient?.(payload ?? {}, env)) return;
  if (call.isProjectLevel && runsAtUserLevel(home, dialect, event)) return;
  if (!payload) countMiss(home, "lost", `${agent} sent a payload that could not be read`);

  const moment = Object.hasOwn(dialect.events, event) ? dialect.events[event] : undefined;
  // With no payload there may still be a transcript to read.
  const happening = payload ? dialect.read(payload, moment ?? "progress") : { moment: "progress" as const };
  const { cue, id, context, missed } = happening ? await tell(call, dialect, happening, deadline) : ({} as Told);
  const reply = dialect.reply(event, context);
  const isDelivered = (!reply || call.print(JSON.stringify(reply))) && Date.now() < began + timeoutMs;
  if (cue && id) spool(home, { ...cue, ...(isDelivered ? { delivered: id } : { undelivered: id }) });
  const cause = id && !isDelivered ? "killed" : missed;
  if (cause) countMiss(home, cause, agent);
}

type Told = Answer & { readonly cue?: Cue };

async function tell(
  { home, agent, workingFolder, env }: HookCall,
  { injectsAt }: HookDialect,
  { text, call, folder = workingFolder, ...happening }: Happening,
  deadline: number,
): Promise<Told> {
  const server = env.AMS_URL || undefined;
  const cue = { ...happening, agent, folder, server, clientPid: process.ppid, at: Date.now() };
  spool(home, cue);
  const { moment, session, origin } = happening;
  const asks = session !== undefined && injectsAt.includes(moment);
  const port = likelyPort(home);
  if (port === undefined) wake(home);
  if (!asks) return {};
  if (port === undefined) return { missed: "daemon_down" };

  const question = { agent, session, folder, moment, origin, server, expires: deadline, ...withinLimits(text, call) };
  const timeUp = new Promise<Answer>((resolve) => atDeadline(deadline, () => resolve({ missed: "timeout" })));
  const answer = await Promise.race([ask(home, port, question), timeUp]);
  if (answer.missed === "daemon_down") wake(home);
  return { ...answer, cue };
}

/** Cutting a text here could part a secret or a private passage from what marks it, so one that is too long is left out. */
function withinLimits(text: string | undefined, call: Happening["call"]): Pick<Happening, "text" | "call"> {
  const fits = (text?.length ?? 0) <= longestText && JSON.stringify(call ?? null).length <= longestInput;
  return fits ? { text, call } : {};
}
