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
  think: runScheduledReflection,
  skills: (context: Context, input: object) => skillsRun.run(input, context),
};
export type BulkJobs = typeof jobs;

const progressEveryMs = 250;
const send = (message: BulkMessage, then = () => {}) => process.send?.(message, undefined, undefined, then);

/** The other end of `runBulkJob`. */
export function awaitBulkJob(): void {
  // Before any thread starts, since on Linux each has a priority of its own.
  setPriority(constants.priority.PRIORITY_LOW);
  // It must not outlive its server. Every transaction is whole or absent, and a gentler exit can abort in ONNX Runtime.
  const die = () => process.kill(process.pid, "SIGKILL");
  if (!process.connected) die();
  process.on("disconnect", die);
  // A terminal or a service manager signals the whole group, and the server says when its jobs end.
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
        monitor: relay(),
        commits,
      });
      const outcome = await captureResult<unknown>(() => jobs[name](context, input));
      await commits.flush().catch(() => {});
      send({ outcome }, () => process.exit());
    },
  );
}

function relay(): Monitor {
  let lastSent = 0;
  return {
    say: (said) => send({ said }),
    progress(progress) {
      if (progress.done > 0 && performance.now() - lastSent < progressEveryMs) return;
      lastSent = performance.now();
      send({ progress });
    },
  };
}
