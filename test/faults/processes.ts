import { readFileSync, readlinkSync, writeFileSync } from "node:fs";

function parseStat(line) {
  const [, pid, name, rest] = /^(\d+) \((.*)\) (.*)/s.exec(line);
  const fields = rest.split(" ");
  return { pid: Number(pid), name, state: fields[0], parent: Number(fields[1]), startTime: fields[19] };
}

/** Returns undefined once the process has ended, even if another process now has its pid. */
function inspect({ pid, startTime }) {
  try {
    const now = parseStat(readFileSync(`/proc/${pid}/stat`, "utf8"));
    if (now.startTime !== startTime || now.state === "Z") return undefined;
    const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
    return { ...now, command, folder: readlinkSync(`/proc/${pid}/cwd`) };
  } catch {
    return undefined;
  }
}

/**
 * The processes of one machine. Each adds itself to a file as it starts (see preload.c), so no unrelated process is
 * ever inspected or signalled.
 */
export class ProcessList {
  #bytesRead = 0;
  #known = new Map();

  constructor(path) {
    this.path = path;
    writeFileSync(path, "");
  }

  running() {
    const all = readFileSync(this.path);
    const end = all.lastIndexOf("\n") + 1;
    const added = all.toString("utf8", this.#bytesRead, end).split("\n").filter(Boolean).map(parseStat);
    this.#bytesRead = end;
    for (const entry of added) this.#known.set(entry.pid, entry);
    const running = [...this.#known.values()].flatMap((entry) => inspect(entry) ?? []);
    this.#known = new Map(running.map((entry) => [entry.pid, entry]));
    return running;
  }
}

export function kill(entries, signal = "SIGKILL") {
  for (const { pid } of entries.filter(inspect)) {
    try {
      process.kill(pid, signal);
    } catch {} // The process has just ended.
  }
}
