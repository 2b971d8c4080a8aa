import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ClientEvent } from "../../agents/hooks/dialect.ts";
import { handshakePath, readDaemonInfo } from "../../daemon-client/files.ts";
import { requestDaemon } from "../../daemon-client/request.ts";
import { isRecord } from "../../platform/collections.ts";
import { packagePath, realPath } from "../../platform/fs/paths.ts";
import { isRunning } from "../../platform/process.ts";
import type { MissCause } from "./misses.ts";

// The daemon as a hook deals with it: without the configuration.

export const hookPath = "/api/v1/hook";

export interface HookRequest extends Pick<ClientEvent, "moment" | "origin" | "text" | "call"> {
  readonly agent: string;
  readonly session: string;
  readonly folder: string;
  /** In milliseconds: when the hook will have stopped listening. */
  readonly expires: number;
  /** The agent's AMS_URL. */
  readonly server?: string;
}

/** Empty if there is nothing to say. */
export interface HookResponse {
  readonly id?: string;
  readonly context?: string;
  /** Why something that might have been said is missing. The hook counts it. */
  readonly missed?: MissCause;
}

/** A daemon that cannot start is not tried at every event. */
const wakePauseMs = 15_000;

/** The port of a daemon that seems to be running. It opens no connection. */
export function runningDaemonPort(home: string): number | undefined {
  const hint = readDaemonInfo(home);
  return hint && isRunning(hint.pid) ? hint.port : undefined;
}

/** It never rejects. A prompt is sent to nobody but this home's daemon. */
export async function askDaemon(home: string, port: number, question: HookRequest): Promise<HookResponse> {
  const handshake = await requestDaemon(port, { path: handshakePath })
    .then(({ text }) => JSON.parse(text))
    .catch(() => undefined);
  if (handshake?.service !== "ams-daemon" || handshake.home !== realPath(home)) return { missed: "daemon_down" };
  const answer = await requestDaemon(port, { path: hookPath, home, body: JSON.stringify(question) })
    .then(({ status, text }) => (status === 200 ? JSON.parse(text) : undefined))
    .catch(() => undefined);
  return isAnswer(answer) ? answer : { missed: "daemon_error" };
}

const isAnswer = (value: unknown): value is HookResponse =>
  isRecord(value) && [value.id, value.context, value.missed].every((field) => typeof (field ?? "") === "string");

export function wakeDaemon(home: string): void {
  const mark = join(home, "state", "hooks", "woken");
  const lastMs = statSync(mark, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - lastMs) < wakePauseMs) return;
  mkdirSync(join(mark, ".."), { recursive: true, mode: 0o700 });
  writeFileSync(mark, "");
  const options = { cwd: home, env: { ...process.env, AMS_HOME: home }, detached: true, windowsHide: true };
  process
    .getBuiltinModule("node:child_process")
    .spawn(process.execPath, [packagePath("dist", "ams.cjs"), "daemon", "start"], { ...options, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
