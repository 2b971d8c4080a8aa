import { join } from "node:path";
import * as z from "zod";
import { replaceFile, toJsonFile } from "../platform/durable.ts";
import { withLock } from "../platform/lock.ts";
import { readJsonFile } from "./json-file.ts";
import { LlmConfig, ReflectionConfig } from "./llm-config.ts";
import { namePattern, nameRule } from "./names.ts";
import { Port, preferenceKeys, Secrets, some } from "./preferences.ts";
import { SkillsConfig } from "./skills-config.ts";

const name = z.string().regex(namePattern, nameRule);

const Registration = z.looseObject({
  memoryDir: z.string().min(1),
  indexDir: z.string().optional(),
  githubUrl: z.string().optional(),
  source: z
    .looseObject({ type: z.string(), url: z.string(), importCommand: z.string(), importedAt: z.string() })
    .partial()
    .optional(),
  /** The project folders that use it. */
  locations: z.array(z.string()).optional(),
  /** Repositories whose shared notes are searched with it. */
  attached: z.array(name).optional(),
  /** Set where it only stages what goes to this user's folder on a team server. */
  server: z.object({ url: z.string(), user: name, repository: z.string().optional() }).optional(),
});
export type Registration = z.infer<typeof Registration>;

// Loose, so that keys from a newer release or another tool survive a rewrite.
export const GlobalConfig = z.looseObject({
  activeUser: name.optional(),
  activeRepository: name.optional(),
  repositories: z.record(name, Registration).optional(),
  /** The default repository's, from before there were others. */
  memoryDir: z.string().min(1).optional(),
  indexDir: z.string().optional(),
  model: z.string().min(1).optional(),
  secrets: Secrets,
  llm: LlmConfig,
  reflection: ReflectionConfig,
  skills: SkillsConfig,
  daemon: some({
    port: Port,
    searchThreads: z.int().min(1).max(16),
    requestsPerSecond: z.int().min(1),
    host: z.string().min(1),
    publicUrl: z.url({ protocol: /^https?$/ }),
    requireToken: z.boolean(),
  }),
  /** Set by `index pause`. */
  indexingPaused: z.boolean().optional(),
  /** Set by `ams setup`: any checkout that an agent works in becomes a project. */
  everyProject: z.boolean().optional(),
  /** The clients that `ams setup` has wired, and those of them that it was told to give no hooks. */
  setup: some({ agents: z.array(z.string()), withoutHooks: z.array(z.string()) }),
  /** By folder, for the projects that were set up as another user than the active one. */
  projectUsers: z.record(z.string(), name).optional(),
  ...preferenceKeys,
});
export type GlobalConfig = z.infer<typeof GlobalConfig>;

export const globalConfigFile = (home: string) => join(home, "config.json");

export function readGlobalConfig(home: string): GlobalConfig {
  return readJsonFile(globalConfigFile(home), GlobalConfig) ?? {};
}

/** Lets `edit` change the configuration in place, under a lock, so that two commands never lose each other's change. */
export function updateGlobalConfig<T>(home: string, edit: (config: GlobalConfig) => T | Promise<T>): Promise<T> {
  return withLock(join(home, "state", "config.lock"), { patienceMs: 30_000 }, async () => {
    const config = readGlobalConfig(home);
    const result = await edit(config);
    await replaceFile(globalConfigFile(home), toJsonFile(config));
    return result;
  });
}

/** With no `user`, the project follows the active one again. */
export function setProjectUser(config: GlobalConfig, folder: string, user: string | undefined): void {
  const { [folder]: _earlier, ...others } = config.projectUsers ?? {};
  const users = user === undefined ? others : { ...others, [folder]: user };
  config.projectUsers = Object.keys(users).length > 0 ? users : undefined;
}
