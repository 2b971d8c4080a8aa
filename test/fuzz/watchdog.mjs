import { Worker } from "node:worker_threads";

/** This only catches a hang, or work that grows with the square of an overgrown input. */
const maxCpuSeconds = 5;
/** The stack is as small as the main thread's. */
const resourceLimits = { maxOldGenerationSizeMb: 512, stackSizeMb: 1 };
/** Buffers lie outside the heap. */
const maxResidentBytes = 1536 * 2 ** 20;

/**
 * Runs a thread that announces each case, and gives the first that throws, hangs or outgrows its memory.
 * Time is the process's CPU time, which a busy machine does not stretch, so only one may run at once.
 */
export function watched(script, options) {
  const worker = new Worker(script, { ...options, resourceLimits });
  let [current, began, problem] = [undefined, process.cpuUsage(), undefined];
  const stop = (why) => {
    if (problem) return;
    problem = why;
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
  worker.on("message", (announced) => {
    [current, began] = [announced, process.cpuUsage()];
  });
  worker.on("error", (error) => stop(summaryOf(error)));
  return new Promise((resolve, reject) =>
    worker.on("exit", (status) => {
      clearInterval(timer);
      if (status !== 0) problem ??= "it awaits something that never comes";
      if (problem && !current) reject(new Error(problem));
      else resolve(problem && { ...current, problem });
    }),
  );
}

function summaryOf(error) {
  const frames = (error.stack ?? "").split("\n").filter((line) => line.startsWith("    at "));
  return [`${error.name}: ${error.message}`.slice(0, 400), ...frames.slice(0, 3)].join("\n");
}
