import { join } from "node:path";
import * as z from "zod";
import { formatJsonFile, replaceFile } from "../../platform/fs/durable.ts";
import { realPath } from "../../platform/fs/paths.ts";
import { withLock } from "../../platform/sqlite/lock.ts";
import { namePattern, nameRule } from "../names.ts";
import { readJsonFile } from "./json-file.ts";
import { LlmConfig, ReflectionConfig } from "./llm-config.ts";
import { optionalSection, Port, preferenceKeys, Secrets } from "./preferences.ts";
import { SkillsConfig } from "./skills-config.ts";

// The schema of $AMS_HOME/config.json, and the functions that read and change it.

const name = z.string().regex(namePattern, nameRule);

const Registration = z.looseObject({
  memoryDir: z.string().min(1).describe("the repository's folder"),
  indexDir: z.string().optional().describe("where its index is (default: under $AMS_HOME)"),
  githubUrl: z.string().optional().describe("its remote"),
  source: z
    .looseObject({ type: z.string(), url: z.string(), importCommand: z.string(), importedAt: z.string() })
    .partial()
    .optional()
    .describe("the URL that `repo import` cloned"),
  locations: z.array(z.string()).optional().describe("the project folders that use it"),
  attached: z.array(name).optional().describe("repositories whose shared notes are searched with it"),
  users: z
    .record(name, name)
    .optional()
    .describe(
      "by this machine's user, your name in it, where another person has the first; or the same name if you claimed it",
    ),
  server: z
    .object({ url: z.string(), user: name, repository: z.string().optional() })
    .optional()
    .describe("set if the repository only holds what is waiting to go to a team server"),
});
export type Registration = z.infer<typeof Registration>;

// The schema is loose, so that keys from a newer release or another tool survive a rewrite.
export const GlobalConfig = z.looseObject({
  activeUser: name.optional().describe("the memory user; set by `user use` (default: your login name)"),
  activeRepository: name.optional().describe("set by `repo use` (default: default_repo)"),
  repositories: z.record(name, Registration).optional(),
  memoryDir: z.string().min(1).optional().describe("default_repo's folder (default: $AMS_HOME/repositories/default)"),
  indexDir: z.string().optional().describe("where default_repo's index is (default: under $AMS_HOME)"),
  model: z
    .string()
    .min(1)
    .optional()
    .describe("auto, english, multilingual, off, a Hugging Face id or a folder (default: auto)"),
  secrets: Secrets,
  llm: LlmConfig,
  reflection: ReflectionConfig,
  skills: SkillsConfig,
  daemon: optionalSection({
    port: Port.describe("after changing it, run `project install-agent` in each project (default: 8765)"),
    searchThreads: z.int().min(1).max(16).describe("threads that search; each loads its own model (default: 1)"),
    requestsPerSecond: z.int().min(1).describe("the rate limit (default: 1000)"),
    host: z.string().min(1).describe("an address to listen on, besides 127.0.0.1"),
    publicUrl: z.url({ protocol: /^https?$/ }).describe("the address that people use, if it is a name or a proxy's"),
    requireToken: z.boolean().describe("ask for tokens on loopback too (default: false)"),
  }),
  indexingPaused: z.boolean().optional().describe("set by `index pause`"),
  everyProject: z
    .boolean()
    .optional()
    .describe("set by `setup`: any checkout that an agent works in becomes a project"),
  setup: optionalSection({
    agents: z.array(z.string()).describe("the clients that `setup` has connected"),
    withoutHooks: z.array(z.string()).describe("the connected clients that were set up with --no-hooks"),
  }),
  projectUsers: z
    .record(z.string(), name)
    .optional()
    .describe("the memory user of each project folder that does not use the active user"),
  ...preferenceKeys,
});
export type GlobalConfig = z.infer<typeof GlobalConfig>;

export const globalConfigFile = (home: string) => join(home, "config.json");

export function readGlobalConfig(home: string): GlobalConfig {
  return readJsonFile(globalConfigFile(home), GlobalConfig) ?? {};
}

/** Lets `edit` change the configuration in place. A lock keeps two commands from losing each other's changes. */
export function updateGlobalConfig<T>(home: string, edit: (config: GlobalConfig) => T | Promise<T>): Promise<T> {
  return withLock(join(home, "state", "config.lock"), { timeoutMs: 30_000 }, async () => {
    const config = readGlobalConfig(home);
    const result = await edit(config);
    await replaceFile(globalConfigFile(home), formatJsonFile(config));
    return result;
  });
}

/** A project that was moved and replaced by a symbolic link is still listed under the link's path. */
const isSameFolder = (folder: string, listed: string) => listed === folder || realPath(listed) === folder;

export function projectUserAt(config: GlobalConfig, folder: string): string | undefined {
  return Object.entries(config.projectUsers ?? {}).find(([listed]) => isSameFolder(folder, listed))?.[1];
}

/** If `user` is undefined, the project goes back to using the active user. */
export function setProjectUser(config: GlobalConfig, folder: string, user: string | undefined): void {
  const users = Object.entries(config.projectUsers ?? {}).filter(([listed]) => !isSameFolder(folder, listed));
  if (user !== undefined) users.push([folder, user]);
  config.projectUsers = users.length > 0 ? Object.fromEntries(users) : undefined;
}
