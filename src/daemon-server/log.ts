import { appendFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { createStream } from "rotating-file-stream";
import { redactMessage } from "../operations/failure.ts";
import type { Monitor } from "../platform/progress.ts";

/** For events and faults. Never for what was asked or stored. */
export type Log = (message: string) => void;

/** Keeps 1 MB, and three earlier files as `.1` to `.3`. Each line also goes to whoever started the process. */
export function openLog(path: string, monitor: Monitor): { log: Log; close(): Promise<void> } {
  const file = createStream(basename(path), { path: dirname(path), size: "1M", rotate: 3, mode: 0o600 });
  file.on("error", (error) => monitor.say?.(`The log cannot be written: ${error.message}`));
  // A detached daemon has no standard error, and the stream would not get another turn.
  const lastWords = (error: Error) => {
    try {
      appendFileSync(path, dated(lineOf(`Crashed: ${error?.stack ?? error}`)));
    } catch {} // it would hide the first fault
  };
  process.on("uncaughtExceptionMonitor", lastWords);
  return {
    log(message) {
      const line = lineOf(message);
      monitor.say?.(line);
      if (file.writable) file.write(dated(line));
    },
    close() {
      process.off("uncaughtExceptionMonitor", lastWords);
      return new Promise((resolve) => (file.writable ? file.end(resolve) : resolve()));
    },
  };
}

const lineOf = (message: string) => redactMessage(message).replace(/\p{Cc}+/gu, " ");
const dated = (line: string) => `${new Date().toISOString()} ${line}\n`;
