import * as z from "zod";
import { DaemonStatus } from "../daemon-client/status.ts";
import { defineOperation } from "../operations/operation.ts";
import { FileChange, FileProblems } from "../operations/schemas.ts";
import { SearchResult } from "../search/schemas.ts";
import { AgentFiles, agentSuggestions, ConnectedAgent, SetupInput, setupClients } from "./inputs.ts";

export const setup = defineOperation({
  name: "setup",
  summary: "Connect your coding agents, and import their chats",
  command: "setup",
  suggests: agentSuggestions(setupClients),
  surfaces: ["cli"],
  effect: "write",
  input: SetupInput,
  output: z.object({
    /** False if a client's file had to be skipped. */
    passed: z.boolean(),
    user: z.string(),
    repository: z.string(),
    memory_dir: z.string(),
    agents: z.array(ConnectedAgent),
    /** Files of projects that have agent settings of their own, changed so that no client loads two servers. */
    project_files: z.array(FileChange),
    projects: z.array(
      z.object({ folder: z.string(), chats: z.int(), agents: z.array(z.string()), chosen: z.boolean() }),
    ),
    /** The number of chats whose folder is gone or is in no project. */
    other_chats: z.int(),
    conversations: z.int(),
    candidates: z.int(),
    skipped: FileProblems,
    daemon: DaemonStatus,
    /** A sample search that finds one of the imported chats. */
    search: z.object({ folder: z.string(), query: z.string(), result: SearchResult }).nullable(),
  }),
  run: async (input, context) => (await import("./setup.ts")).runSetup(input, context),
});

export const uninstall = defineOperation({
  name: "uninstall",
  summary: "Take AMS out of every agent and project, and stop it; the notes stay",
  command: "uninstall",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({}),
  output: z.object({
    passed: z.boolean(),
    agents: z.array(AgentFiles),
    projects: z.array(z.object({ folder: z.string(), files: z.array(FileChange) })),
    launcher_removed: z.boolean(),
    service_removed: z.boolean(),
    daemon_stopped: z.boolean(),
    kept: z.object({ home: z.string(), repositories: z.array(z.object({ name: z.string(), memory_dir: z.string() })) }),
  }),
  run: async (_input, context) => (await import("./uninstall.ts")).runUninstall(context),
});
