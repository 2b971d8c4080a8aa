/** The state of a long job, for whoever is watching. */
export interface Progress {
  readonly label: string;
  readonly unit: "files" | "chunks" | "bytes" | "queries";
  readonly done: number;
  readonly total: number;
}

/** How a long job talks to its caller, and hears that it should stop. */
export interface Monitor {
  readonly signal?: AbortSignal;
  progress?(progress: Progress): void;
  say?(message: string): void;
}

/** Announces a job, and returns the function that reports each step of it. */
export function startProgress(monitor: Monitor, job: Omit<Progress, "done">): (steps: number) => void {
  let done = 0;
  monitor.progress?.({ ...job, done });
  return (steps) => {
    done += steps;
    monitor.progress?.({ ...job, done });
  };
}
