import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import * as z from "zod";
import { compareText } from "../../platform/collections.ts";
import { selectColumn, statement } from "../../platform/sqlite/connection.ts";
import { getState, setState, withState } from "../../platform/sqlite/state.ts";

// A workstream names paths and processes, so it is this machine's alone. It holds no text of a chat.

/** How far a session has been told of other chats, by the id of each one's hand-off. */
const SeenChats = z.record(z.string(), z.object({ ended: z.string(), turns: z.int() }));
export type SeenChats = z.infer<typeof SeenChats>;

const LinkedSession = z.object({ agent: z.string(), session_id: z.string(), told: SeenChats });
export type LinkedSession = z.infer<typeof LinkedSession>;

const ProcessIdentity = z.object({ pid: z.int(), started: z.string().optional() });
export type ProcessIdentity = z.infer<typeof ProcessIdentity>;

/** Written before the client starts, so that the next launch can finish what a killed one left. */
const Launch = z.object({
  id: z.string(),
  agent: z.string(),
  began: z.iso.datetime(),
  processes: z.array(ProcessIdentity),
  /** The session that the client was asked for. */
  session_id: z.string().optional(),
  isNewSession: z.boolean(),
  proof: z.enum(["courier", "transcript"]).optional(),
  /** Of the arguments, one of which may be the prompt. */
  fingerprints: z.array(z.string()),
  handoff: z.object({ id: z.string(), date: z.string(), project: z.string() }).optional(),
  /** What the session knows once it has the hand-off. */
  told: SeenChats,
});
export type Launch = z.infer<typeof Launch>;

const Workstream = z.object({
  folder: z.string(),
  inode: z.string(),
  born: z.string().optional(),
  project: z.object({ id: z.string(), name: z.string() }),
  lastRun: z.iso.datetime(),
  lastAgent: z.string(),
  /** The last to run is last, and an agent's last is the one that it resumes. */
  members: z.array(LinkedSession),
  launch: Launch.optional(),
});
export type Workstream = z.infer<typeof Workstream>;

const prefix = "workstream of ";

export function readWorkstream(home: string, folder: string): Workstream | "damaged" | undefined {
  const stored = getState(home, prefix + folder);
  return stored === undefined ? undefined : (Workstream.safeParse(stored).data ?? "damaged");
}

export function saveWorkstream(home: string, workstream: Workstream): void {
  setState(home, prefix + workstream.folder, workstream);
}

export function removeWorkstream(home: string, folder: string): void {
  withState(home, (db) => statement(db, "DELETE FROM facts WHERE key = ?").run(prefix + folder));
}

/** The last to run is first. `damaged` are the folders of those that cannot be read. */
export function listWorkstreams(home: string): { workstreams: Workstream[]; damaged: string[] } {
  const keys = withState(home, (db) =>
    selectColumn<string>(db, "SELECT key FROM facts WHERE key GLOB ?", `${prefix}*`),
  );
  const read = keys
    .map((key) => key.slice(prefix.length))
    .map((folder) => ({ folder, one: readWorkstream(home, folder) }));
  return {
    workstreams: read
      .flatMap(({ one }) => (typeof one === "object" ? one : []))
      .sort((a, b) => compareText(b.lastRun, a.lastRun)),
    damaged: read.flatMap(({ folder, one }) => (one === "damaged" ? folder : [])),
  };
}

export const identifyProcess = (pid: number): ProcessIdentity => ({ pid, started: startOf(pid) });

/** A process id alone may by now be another's. */
export const isAlive = ({ pid, started }: ProcessIdentity) => started !== undefined && startOf(pid) === started;

/** Undefined once it has ended. */
function startOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    if (process.platform === "win32") return "running";
    if (process.platform !== "linux")
      return spawnSync("/bin/ps", ["-o", "lstart=", "-p", `${pid}`], { encoding: "utf8", env: {} }).stdout || undefined;
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}
