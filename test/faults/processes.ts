import { readFileSync, readlinkSync, writeFileSync } from "node:fs";

function parseStat(line) {
  const [, pid, name, rest] = /^(\d+) \((.*)\) (.*)/s.exec(line);
  const fields = rest.split(" ");
  return { pid: Number(pid), name, state: fields[0], parent: Number(fields[1]), born: fields[19] };
}

/** Undefined once it has ended, even if another process has its pid. */
function lookAt({ pid, born }) {
  try {
    const now = parseStat(readFileSync(`/proc/${pid}/stat`, "utf8"));
    if (now.born !== born || now.state === "Z") return undefined;
    const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
    return { ...now, command, folder: readlinkSync(`/proc/${pid}/cwd`) };
  } catch {
    return undefined;
  }
}

/** The processes of one machine. Each enters itself as it starts, so no other is ever looked at or signalled. */
export class Roll {
  #read = 0;
  #known = new Map();

  constructor(path) {
    this.path = path;
    writeFileSync(path, "");
  }

  living() {
    const all = readFileSync(this.path);
    const end = all.lastIndexOf("\n") + 1;
    const entered = all.toString("utf8", this.#read, end).split("\n").filter(Boolean).map(parseStat);
    this.#read = end;
    for (const entry of entered) this.#known.set(entry.pid, entry);
    const living = [...this.#known.values()].flatMap((entry) => lookAt(entry) ?? []);
    this.#known = new Map(living.map((entry) => [entry.pid, entry]));
    return living;
  }
}

export function kill(entries, signal = "SIGKILL") {
  for (const { pid } of entries.filter(lookAt)) {
    try {
      process.kill(pid, signal);
    } catch {} // it has just ended
  }
}
