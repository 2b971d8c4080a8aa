import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import * as z from "zod";
import { compareText } from "../../platform/collections.ts";
import { selectColumn, statement } from "../../platform/sqlite/connection.ts";
import { getState, setState, withState } from "../../platform/sqlite/state.ts";
import type { ProjectContext } from "../../transactions/project-context.ts";

// The stored record of a checkout's workstream. `ams run` (src/workstreams) writes it, and hand-offs read it.
// It names paths and processes, so it stays on this machine. It holds no text of a chat.

/** How much of each other chat a session has been told about, keyed by the id of that chat's hand-off. */
const SeenChats = z.record(z.string(), z.object({ ended: z.string(), turns: z.int() }));
export type SeenChats = z.infer<typeof SeenChats>;

const LinkedSession = z.object({ agent: z.string(), session_id: z.string(), told: SeenChats });
export type LinkedSession = z.infer<typeof LinkedSession>;

const ProcessIdentity = z.object({ pid: z.int(), started: z.string().optional() });
export type ProcessIdentity = z.infer<typeof ProcessIdentity>;

/** One run of a client. It is saved before the client starts, so that the next launch can finish a killed launch. */
const Launch = z.object({
  id: z.string(),
  agent: z.string(),
  began: z.iso.datetime(),
  processes: z.array(ProcessIdentity),
  /** The session that the client was asked for. */
  session_id: z.string().optional(),
  isNewSession: z.boolean(),
  /**
   * What shows which session got the hand-off: the log of the delivery script (`courier`), or a label in a transcript.
   */
  proof: z.enum(["courier", "transcript"]).optional(),
  /** The fingerprints of the arguments, one of which may be the prompt. */
  fingerprints: z.array(z.string()),
  handoff: z.object({ id: z.string(), date: z.string(), project: z.string() }).optional(),
  /** What the session knows once it has the hand-off. */
  told: SeenChats,
});
export type Launch = z.infer<typeof Launch>;

const Workstream = z.object({
  folder: z.string(),
  inode: z.string(),
  /** The folder's birth time, where the file system keeps it. */
  born: z.string().optional(),
  project: z.object({ id: z.string(), name: z.string() }),
  lastRun: z.iso.datetime(),
  lastAgent: z.string(),
  /** The sessions in the order in which they last ran. Each agent resumes its own last session. */
  members: z.array(LinkedSession),
  launch: Launch.optional(),
});
export type Workstream = z.infer<typeof Workstream>;

const keyPrefix = "workstream of ";

export function readWorkstream(home: string, folder: string): Workstream | "damaged" | undefined {
  const stored = getState(home, keyPrefix + folder);
  return stored === undefined ? undefined : (Workstream.safeParse(stored).data ?? "damaged");
}

export function saveWorkstream(home: string, workstream: Workstream): void {
  setState(home, keyPrefix + workstream.folder, workstream);
}

export function removeWorkstream(home: string, folder: string): void {
  withState(home, (db) => statement(db, "DELETE FROM facts WHERE key = ?").run(keyPrefix + folder));
}

/** Lists the most recently run first. `damaged` holds the folders whose record cannot be read. */
export function listWorkstreams(home: string): { workstreams: Workstream[]; damaged: string[] } {
  const keys = withState(home, (db) =>
    selectColumn<string>(db, "SELECT key FROM facts WHERE key GLOB ?", `${keyPrefix}*`),
  );
  const workstreams: Workstream[] = [];
  const damaged: string[] = [];
  for (const folder of keys.map((key) => key.slice(keyPrefix.length))) {
    const workstream = readWorkstream(home, folder);
    if (workstream === "damaged") damaged.push(folder);
    else if (workstream) workstreams.push(workstream);
  }
  return { workstreams: workstreams.sort((a, b) => compareText(b.lastRun, a.lastRun)), damaged };
}

/** Returns the checkout's running or unfinished launch. */
export function readLaunch({ settings, checkout }: ProjectContext): Launch | undefined {
  const workstream = readWorkstream(settings.home, checkout.folder);
  return typeof workstream === "object" ? workstream.launch : undefined;
}

/** Returns the agent that `ams run` is running in this checkout, if it is among `agents`. */
export function findLaunchedAgent(projectContext: ProjectContext, agents: readonly string[]): string | undefined {
  const launch = readLaunch(projectContext);
  return launch && agents.includes(launch.agent) && launch.processes.some(isAlive) ? launch.agent : undefined;
}

export const identifyProcess = (pid: number): ProcessIdentity => ({ pid, started: readStartTime(pid) });

/** The start time is compared too, because the pid alone may belong to another process by now. */
export const isAlive = ({ pid, started }: ProcessIdentity) => started !== undefined && readStartTime(pid) === started;

/** Returns undefined once the process has ended. */
function readStartTime(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    if (process.platform === "win32") return "running";
    if (process.platform !== "linux")
      return spawnSync("/bin/ps", ["-o", "lstart=", "-p", `${pid}`], { encoding: "utf8", env: {} }).stdout || undefined;
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // After the command's name, the first field is the state (Z for a zombie) and the twentieth is the start time.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}
