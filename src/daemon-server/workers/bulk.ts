import { fork } from "node:child_process";
import { AmsError } from "../../platform/errors.ts";
import { packagePath } from "../../platform/fs/paths.ts";
import type { Monitor } from "../../platform/progress.ts";
import type { BulkJobs } from "./bulk-process.ts";
import { type BulkMessage, unwrapResult, type WorkerCall, type WorkerResult } from "./call.ts";

type JobOutput<Name extends keyof BulkJobs> = Awaited<ReturnType<BulkJobs[Name]>>;

interface BulkJob<Name extends keyof BulkJobs> {
  readonly name: Name;
  readonly call: WorkerCall;
  readonly input: Parameters<BulkJobs[Name]>[1];
}

/** Runs a job in its own process, which can be killed at any moment and frees its RAM when it ends. */
export async function runBulkJob<Name extends keyof BulkJobs>(
  job: BulkJob<Name>,
  monitor: Monitor,
): Promise<JobOutput<Name>> {
  monitor.signal?.throwIfAborted();
  const child = fork(packagePath("dist", "workers", "bulk.js"), {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    execArgv: [],
    signal: monitor.signal,
    killSignal: "SIGKILL",
  });
  let result: WorkerResult<JobOutput<Name>> | undefined;
  child.on("message", (message: BulkMessage<JobOutput<Name>>) => {
    if ("progress" in message) monitor.progress?.(message.progress);
    else if ("status" in message) monitor.say?.(message.status);
    else result = message.result;
  });
  // The child emits "close" after every kind of failure.
  const closed = new Promise((resolve) =>
    child.on("error", () => {}).on("close", (code, signal) => resolve(signal ?? code)),
  );
  child.send(job, () => {});
  const exitStatus = await closed;
  if (result) return unwrapResult(result);
  monitor.signal?.throwIfAborted();
  throw new AmsError(
    "INTERNAL",
    `A background process ended early (${exitStatus}).`,
    "Run `ams index` or `ams history import` to see why.",
  );
}
