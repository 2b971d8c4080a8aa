import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { AmsError, messageOf } from "../platform/errors.ts";

export interface ClientCommand {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
}

export interface ClientExit {
  /** As a shell would give it. */
  readonly status: number;
  readonly signal?: string;
}

const fromKeys: readonly NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const passedOn: readonly NodeJS.Signals[] = [...fromKeys, "SIGTERM", "SIGHUP"];

/** Runs a client on this process's own streams. No signal ends this process before `afterwards` is done. */
export async function runClient(
  { program, args, cwd, env }: ClientCommand,
  { onStart, afterwards }: { onStart?(pid: number): void; afterwards?(): Promise<void> } = {},
): Promise<ClientExit> {
  // A terminal sends its keys' signals to the client too, and a second Ctrl-C means "quit" to most.
  const isOnTerminal = [0, 1, 2].some(isatty);
  let child: ReturnType<typeof spawn> | undefined;
  const passOn = (signal: NodeJS.Signals) => {
    if (!(isOnTerminal && fromKeys.includes(signal))) child?.kill(signal);
  };
  for (const signal of passedOn) process.on(signal, passOn);
  try {
    return await new Promise<ClientExit>((resolve, reject) => {
      // opencode believes PWD.
      const moved = cwd === process.cwd() ? {} : { PWD: cwd };
      child = spawn(program, args, { cwd, env: { ...process.env, ...moved, ...env }, stdio: "inherit" });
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
    await afterwards?.();
    for (const signal of passedOn) process.off(signal, passOn);
  }
}
