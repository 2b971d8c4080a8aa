import * as z from "zod";
import { listExistingProjectFolders } from "../config/repositories.ts";
import type { Settings } from "../config/settings.ts";
import { packageInfo } from "../platform/fs/paths.ts";
import { findDaemon } from "./discovery.ts";
import { daemonFiles } from "./files.ts";
import { requestDaemon } from "./request.ts";

const JobProgress = z.object({
  label: z.string(),
  unit: z.string(),
  done: z.number(),
  total: z.number(),
  /** Null until there is a rate to go by. */
  seconds_left: z.int().nullable(),
});
export type JobProgress = z.infer<typeof JobProgress>;

const MemoryStatus = z.object({
  repository: z.string(),
  user: z.string(),
  watched: z.boolean(),
  /** Of its index, since the daemon took it up. */
  updates: z.int(),
  pending_vectors: z.int(),
  activity: JobProgress.nullable(),
  problem: z.string().optional(),
});
export type MemoryStatus = z.infer<typeof MemoryStatus>;

export const statusPath = "/api/v1/daemon";
export const stopPath = "/api/v1/daemon/stop";

export const DaemonStatus = z.object({
  running: z.boolean(),
  pid: z.int().nullable(),
  port: z.int(),
  version: z.string(),
  /** The folders that it serves. */
  projects: z.array(z.string()),
  indexing_paused: z.boolean(),
  log: z.string(),
  /** Only where it asks for tokens. */
  host: z.string().optional(),
  token_required: z.boolean().optional(),
  started_at: z.string().optional(),
  memory_mb: z.int().optional(),
  cpu_ms: z.int().optional(),
  memories: z.array(MemoryStatus).optional(),
});
export type DaemonStatus = z.infer<typeof DaemonStatus>;

type Machine = Pick<Settings, "home" | "port" | "config">;

/** As far as the configuration tells it. */
export function stoppedStatus({ home, port, config }: Machine): DaemonStatus {
  return {
    running: false,
    pid: null,
    port: Number.isInteger(port) ? port : 0,
    version: packageInfo().version,
    projects: listExistingProjectFolders(home, config),
    indexing_paused: config.indexingPaused === true,
    log: daemonFiles(home).log,
  };
}

export async function readDaemonStatus(machine: Machine): Promise<DaemonStatus> {
  const daemon = await findDaemon(machine);
  if (!daemon) return stoppedStatus(machine);
  const { pid, port, version } = daemon;
  // Of another version's daemon, only the handshake is sure to be understood.
  const details = await requestDaemon(port, { path: statusPath, home: machine.home, signal: AbortSignal.timeout(3000) })
    .then(({ text }) => DaemonStatus.parse(JSON.parse(text), { jitless: true }))
    .catch(() => stoppedStatus(machine));
  return { ...details, running: true, pid, port, version };
}
