import * as z from "zod";
import { DaemonStatus } from "../daemon-client/status.ts";
import { defineOperation } from "../operations/operation.ts";
import { SyncStatus } from "../sync/schemas.ts";
import { DoctorCheck, DoctorFinding } from "./check-runner.ts";

export const health = defineOperation({
  name: "health",
  summary: "Check the whole set-up, and say how to fix what is wrong",
  command: "project status",
  aliases: ["status", "doctor"],
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  spansUsers: true,
  diagnosesMemory: true,
  input: z.strictObject({}),
  output: z.object({
    status: z.enum(["ok", "warning", "error", "disabled"]),
    passed: z.boolean(),
    /** This is null if the configuration could not be read. The optional fields are missing if their checks could not run. */
    enabled: z.boolean().nullable(),
    user: z.string().nullable(),
    project: z.object({ id: z.string().nullable(), name: z.string(), folder: z.string() }).nullable(),
    repository: z.object({ name: z.string(), memory_dir: z.string(), index_dir: z.string() }).nullable(),
    pending_candidates: z.int().optional(),
    git: z.object({ version: z.string().nullable(), initialized: z.boolean() }).optional(),
    sync: SyncStatus.optional(),
    documents: z.int().optional(),
    index: z
      .object({
        documents: z.int(),
        items: z.int(),
        chunks: z.int(),
        stale: z.int(),
        pending_vectors: z.int(),
        vector_coverage: z.number(),
      })
      .optional(),
    model: z.object({ name: z.string(), ready: z.boolean() }).optional(),
    daemon: DaemonStatus.optional(),
    agent_mcp_configs: z.array(
      z.object({
        agent: z.string(),
        path: z.string(),
        exists: z.boolean(),
        has_ams_server: z.boolean(),
        status: z.enum(["ok", "missing", "invalid", "unreadable", "outdated", "duplicate"]),
      }),
    ),
    checks: z.array(DoctorCheck),
    findings: z.array(DoctorFinding),
  }),
  run: async (_input, context) => (await import("./doctor.ts")).runDoctor(context),
});
