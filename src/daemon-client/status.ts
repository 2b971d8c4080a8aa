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
  /** Null until the job's rate is known. */
  seconds_left: z.int().nullable(),
});
export type JobProgress = z.infer<typeof JobProgress>;

const MemoryStatus = z.object({
  repository: z.string(),
  user: z.string(),
  watched: z.boolean(),
  /** How often the index has changed since the daemon opened it. */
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
  /** The project folders that the daemon serves. */
  projects: z.array(z.string()),
  indexing_paused: z.boolean(),
  log: z.string(),
  /** Set only if the daemon requires tokens. */
  host: z.string().optional(),
  token_required: z.boolean().optional(),
  started_at: z.string().optional(),
  memory_mb: z.int().optional(),
  cpu_ms: z.int().optional(),
  memories: z.array(MemoryStatus).optional(),
});
export type DaemonStatus = z.infer<typeof DaemonStatus>;

type MachineSettings = Pick<Settings, "home" | "port" | "config">;

/** The status of a daemon that is not running, from the configuration alone. */
export function stoppedStatus({ home, port, config }: MachineSettings): DaemonStatus {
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

export async function readDaemonStatus(settings: MachineSettings): Promise<DaemonStatus> {
  const daemon = await findDaemon(settings);
  if (!daemon) return stoppedStatus(settings);
  const { pid, port, version } = daemon;
  // A daemon of another version may send a status that does not parse. Only the handshake is stable.
  const details = await requestDaemon(port, {
    path: statusPath,
    home: settings.home,
    signal: AbortSignal.timeout(3000),
  })
    .then(({ text }) => DaemonStatus.parse(JSON.parse(text), { jitless: true }))
    .catch(() => stoppedStatus(settings));
  return { ...details, running: true, pid, port, version };
}
