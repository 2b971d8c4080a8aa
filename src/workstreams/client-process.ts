import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { AmsError, messageOf } from "../platform/errors.ts";
import type { ClientExit } from "./schemas.ts";

export interface ClientCommand {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
}

const keyboardSignals: readonly NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const forwardedSignals: readonly NodeJS.Signals[] = [...keyboardSignals, "SIGTERM", "SIGHUP"];

/** Runs a client on this process's own streams. No signal ends this process before `onExit` has finished. */
export async function runClient(
  { program, args, cwd, env }: ClientCommand,
  { onStart, onExit }: { onStart?(pid: number): void; onExit?(): Promise<void> } = {},
): Promise<ClientExit> {
  // A terminal sends keyboard signals to the client too, and most clients quit on a second Ctrl-C.
  const isOnTerminal = [0, 1, 2].some(isatty);
  let child: ReturnType<typeof spawn> | undefined;
  const forward = (signal: NodeJS.Signals) => {
    if (!(isOnTerminal && keyboardSignals.includes(signal))) child?.kill(signal);
  };
  for (const signal of forwardedSignals) process.on(signal, forward);
  try {
    return await new Promise<ClientExit>((resolve, reject) => {
      // opencode trusts PWD over the real working folder.
      const pwd = cwd === process.cwd() ? {} : { PWD: cwd };
      child = spawn(program, args, { cwd, env: { ...process.env, ...pwd, ...env }, stdio: "inherit" });
      child.on("error", (error) =>
        reject(
          new AmsError("NOT_FOUND", `${program} did not start: ${messageOf(error)}`, "Check that it runs by itself."),
        ),
      );
      child.on("exit", (status, signal) =>
        resolve(signal ? { status: 128 + constants.signals[signal], signal } : { status: status ?? 1 }),
      );
      if (child.pid) onStart?.(child.pid);
    });
  } finally {
    await onExit?.();
    for (const signal of forwardedSignals) process.off(signal, forward);
  }
}
