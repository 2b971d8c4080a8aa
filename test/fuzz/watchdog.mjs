import { Worker } from "node:worker_threads";

/** This is generous, and catches only a hang or quadratic work on an oversized input. */
const maxCpuSeconds = 5;
/** The stack is as small as the main thread's. */
const resourceLimits = { maxOldGenerationSizeMb: 512, stackSizeMb: 1 };
/** The process's memory is limited too, because buffers are outside the heap. */
const maxResidentBytes = 1536 * 2 ** 20;

/**
 * Runs a thread that posts a message before each case. Resolves with the last case, and with a `problem` if that case
 * threw, hung or used too much memory. The limit is on the process's CPU time, which a busy machine does not stretch,
 * so only one thread may run at a time.
 */
export function runWithWatchdog(script, options) {
  const worker = new Worker(script, { ...options, resourceLimits });
  let current = null;
  let problem = null;
  let began = process.cpuUsage();
  const stop = (reason) => {
    if (problem) return;
    problem = reason;
    worker.terminate();
  };
  const timer = setInterval(() => {
    const { user, system } = process.cpuUsage(began);
    if (current && user + system > maxCpuSeconds * 1e6) stop(`no answer in ${maxCpuSeconds} s of CPU`);
    // A thread cannot be stopped inside native code, and the process cannot exit while it runs.
    if (user + system > 20 * maxCpuSeconds * 1e6) {
      console.error(`FAULT case ${current?.index} of ${options.workerData.name} cannot be stopped: ${current?.input}`);
      process.kill(process.pid, "SIGKILL");
    }
    if (process.memoryUsage.rss() > maxResidentBytes) stop("the process outgrew its memory");
  }, 100);
  worker.on("message", (nextCase) => {
    current = nextCase;
    began = process.cpuUsage();
  });
  worker.on("error", (error) => stop(summarizeError(error)));
  return new Promise((resolve, reject) =>
    worker.on("exit", (status) => {
      clearInterval(timer);
      if (status !== 0) problem ??= "it awaits something that never comes";
      if (problem && !current) reject(new Error(problem));
      else resolve({ ...current, problem });
    }),
  );
}

function summarizeError(error) {
  const frames = (error.stack ?? "").split("\n").filter((line) => line.startsWith("    at "));
  return [`${error.name}: ${error.message}`.slice(0, 400), ...frames.slice(0, 3)].join("\n");
}
