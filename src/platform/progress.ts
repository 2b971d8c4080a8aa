/** How far a long job has come. */
export interface Progress {
  readonly label: string;
  readonly unit: "files" | "chunks" | "bytes" | "queries";
  readonly done: number;
  readonly total: number;
}

/** Lets a long job report progress and messages to its caller, and learn that it should stop. */
export interface Monitor {
  readonly signal?: AbortSignal;
  progress?(progress: Progress): void;
  say?(message: string): void;
}

/** Reports that a job has started, and returns a function that reports completed steps. */
export function startProgress(monitor: Monitor, job: Omit<Progress, "done">): (steps: number) => void {
  let done = 0;
  monitor.progress?.({ ...job, done });
  return (steps) => {
    done += steps;
    monitor.progress?.({ ...job, done });
  };
}
