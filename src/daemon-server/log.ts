import { appendFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { createStream } from "rotating-file-stream";
import { redactMessage } from "../operations/failure.ts";
import type { Monitor } from "../platform/progress.ts";

/** The log records events and faults, and never a query or stored text. */
export type Log = (message: string) => void;

/** Keeps 1 MB, and three earlier files as `.1` to `.3`. Each line also goes to whoever started the process. */
export function openLog(path: string, monitor: Monitor): { log: Log; close(): Promise<void> } {
  const file = createStream(basename(path), { path: dirname(path), size: "1M", rotate: 3, mode: 0o600 });
  file.on("error", (error) => monitor.say?.(`The log cannot be written: ${error.message}`));
  // A detached daemon has no standard error, and after a crash the stream would never be flushed.
  const logCrash = (error: Error) => {
    try {
      appendFileSync(path, withTimestamp(toLogLine(`Crashed: ${error?.stack ?? error}`)));
    } catch {} // A failure to log would hide the crash.
  };
  process.on("uncaughtExceptionMonitor", logCrash);
  return {
    log(message) {
      const line = toLogLine(message);
      monitor.say?.(line);
      if (file.writable) file.write(withTimestamp(line));
    },
    close() {
      process.off("uncaughtExceptionMonitor", logCrash);
      return new Promise((resolve) => (file.writable ? file.end(resolve) : resolve()));
    },
  };
}

const toLogLine = (message: string) => redactMessage(message).replace(/\p{Cc}+/gu, " ");
const withTimestamp = (line: string) => `${new Date().toISOString()} ${line}\n`;
