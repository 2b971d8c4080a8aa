import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ClientEvent } from "../../agents/hooks/dialect.ts";
import { handshakePath, readDaemonInfo } from "../../daemon-client/files.ts";
import { requestDaemon } from "../../daemon-client/request.ts";
import { isRecord } from "../../platform/collections.ts";
import { packagePath, realPath } from "../../platform/fs/paths.ts";
import { isRunning } from "../../platform/process.ts";
import type { MissCause } from "./misses.ts";

// How a hook finds, calls and starts the daemon. A hook has no time to load the configuration.

export const hookPath = "/api/v1/hook";

export interface HookRequest extends Pick<ClientEvent, "moment" | "origin" | "text" | "call"> {
  readonly agent: string;
  readonly session: string;
  readonly folder: string;
  /** When the hook stops waiting for the response, in milliseconds since 1970. */
  readonly expires: number;
  /** The agent's AMS_URL. */
  readonly server?: string;
}

/** The response is empty if there is nothing to inject. */
export interface HookResponse {
  /** The injection's id, which the hook repeats in its receipt. */
  readonly id?: string;
  /** The text for the agent's model. */
  readonly context?: string;
  /** Why the response may be incomplete. The hook logs the cause. */
  readonly missed?: MissCause;
}

/** A daemon that cannot start is not tried at every event. */
const wakePauseMs = 15_000;

/** Returns the port of a daemon whose process is alive, without opening a connection. */
export function runningDaemonPort(home: string): number | undefined {
  const info = readDaemonInfo(home);
  return info && isRunning(info.pid) ? info.port : undefined;
}

/** Never rejects. The handshake comes first, so that a prompt is sent to no program but this home's daemon. */
export async function askDaemon(home: string, port: number, request: HookRequest): Promise<HookResponse> {
  const handshake = await requestDaemon(port, { path: handshakePath })
    .then(({ text }) => JSON.parse(text))
    .catch(() => undefined);
  if (handshake?.service !== "ams-daemon" || handshake.home !== realPath(home)) return { missed: "daemon_down" };
  const response = await requestDaemon(port, { path: hookPath, home, body: JSON.stringify(request) })
    .then(({ status, text }) => (status === 200 ? JSON.parse(text) : undefined))
    .catch(() => undefined);
  return isHookResponse(response) ? response : { missed: "daemon_error" };
}

const isHookResponse = (value: unknown): value is HookResponse =>
  isRecord(value) && [value.id, value.context, value.missed].every((field) => typeof (field ?? "") === "string");

export function wakeDaemon(home: string): void {
  const markerFile = join(home, "state", "hooks", "woken");
  const lastMs = statSync(markerFile, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - lastMs) < wakePauseMs) return;
  mkdirSync(join(markerFile, ".."), { recursive: true, mode: 0o700 });
  writeFileSync(markerFile, "");
  const options = { cwd: home, env: { ...process.env, AMS_HOME: home }, detached: true, windowsHide: true };
  process
    .getBuiltinModule("node:child_process")
    .spawn(process.execPath, [packagePath("dist", "ams.cjs"), "daemon", "start"], { ...options, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
