import { fork } from "node:child_process";
import { AmsError } from "../../platform/errors.ts";
import { packagePath } from "../../platform/fs/paths.ts";
import type { Monitor } from "../../platform/progress.ts";
import type { BulkJobs } from "./bulk-process.ts";
import { type BulkMessage, unwrapResult, type WorkerCall, type WorkerResult } from "./call.ts";

type Result<Name extends keyof BulkJobs> = Awaited<ReturnType<BulkJobs[Name]>>;

interface BulkJob<Name extends keyof BulkJobs> {
  readonly name: Name;
  readonly call: WorkerCall;
  readonly input: Parameters<BulkJobs[Name]>[1];
}

/** Runs a job in a process of its own, which can be killed at any moment and gives its memory back. */
export async function runBulkJob<Name extends keyof BulkJobs>(
  job: BulkJob<Name>,
  monitor: Monitor,
): Promise<Result<Name>> {
  monitor.signal?.throwIfAborted();
  const child = fork(packagePath("dist", "workers", "bulk.js"), {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    execArgv: [],
    signal: monitor.signal,
    killSignal: "SIGKILL",
  });
  let outcome: WorkerResult<Result<Name>> | undefined;
  child.on("message", (message: BulkMessage<Result<Name>>) => {
    if ("progress" in message) monitor.progress?.(message.progress);
    else if ("said" in message) monitor.say?.(message.said);
    else outcome = message.outcome;
  });
  // However it fails, it also closes.
  const closed = new Promise((resolve) =>
    child.on("error", () => {}).on("close", (code, signal) => resolve(signal ?? code)),
  );
  child.send(job, () => {});
  const ending = await closed;
  if (outcome) return unwrapResult(outcome);
  monitor.signal?.throwIfAborted();
  throw new AmsError(
    "INTERNAL",
    `A background process ended early (${ending}).`,
    "Run `ams index` or `ams history import` to see why.",
  );
}
