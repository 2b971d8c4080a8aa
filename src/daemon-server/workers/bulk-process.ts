import { constants, setPriority } from "node:os";
import { importChats } from "../../importing/chats/import.ts";
import { withIndex } from "../../indexing/open-indexes.ts";
import { type UpdateOptions, updateIndex } from "../../indexing/update.ts";
import { createContext } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import type { Monitor } from "../../platform/progress.ts";
import { runScheduledReflection } from "../../reflection/run.ts";
import { skillsRun } from "../../skills/operations/update.ts";
import { CommitQueue } from "../../transactions/commit-queue.ts";
import { type BulkMessage, captureResult, type WorkerCall } from "./call.ts";

const jobs = {
  index: (context: Context, options: UpdateOptions) =>
    withIndex(context, (index) => updateIndex(index, context, options, context.monitor)),
  importChats: importChats,
  reflect: runScheduledReflection,
  skills: (context: Context, input: object) => skillsRun.run(input, context),
};
export type BulkJobs = typeof jobs;

const progressIntervalMs = 250;
const send = (message: BulkMessage, onSent = () => {}) => process.send?.(message, undefined, undefined, onSent);

/** The main function of the process that `runBulkJob` forks. It runs one job and exits. */
export function awaitBulkJob(): void {
  // The priority is set before any thread starts, because on Linux each thread has its own.
  setPriority(constants.priority.PRIORITY_LOW);
  // The process must not outlive its server. SIGKILL is safe for transactions, and a gentler exit can abort in ONNX
  // Runtime.
  const die = () => process.kill(process.pid, "SIGKILL");
  if (!process.connected) die();
  process.on("disconnect", die);
  // A terminal or a service manager signals the whole process group, but only the server decides when its jobs end.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

  process.once(
    "message",
    async ({
      name,
      call: { settings, ...caller },
      input,
    }: {
      name: keyof BulkJobs;
      call: WorkerCall;
      input: never;
    }) => {
      const commits = new CommitQueue();
      const context = createContext(settings, {
        ...caller,
        monitor: createForwardingMonitor(),
        commits,
      });
      const result = await captureResult<unknown>(() => jobs[name](context, input));
      await commits.flush().catch(() => {});
      send({ result }, () => process.exit());
    },
  );
}

function createForwardingMonitor(): Monitor {
  let lastSent = 0;
  return {
    say: (status) => send({ status }),
    progress(progress) {
      if (progress.done > 0 && performance.now() - lastSent < progressIntervalMs) return;
      lastSent = performance.now();
      send({ progress });
    },
  };
}
