import { join } from "node:path";
import * as z from "zod";
import { formatJsonFile, replaceFile } from "../../platform/fs/durable.ts";
import { namePattern, nameRule } from "../names.ts";
import { readJsonFile } from "./json-file.ts";
import { preferenceKeys } from "./preferences.ts";

/**
 * A project's `.ams/config.json`. The file may arrive with a clone of someone else's code, so it cannot choose the
 * user, the repository or what passes the secret scan.
 */
export const ProjectConfig = z.looseObject({
  name: z
    .string()
    .regex(namePattern, nameRule)
    .optional()
    .describe("checkouts with the same name here share one project's memory"),
  id: z
    .string()
    .regex(/^[\w-]{1,64}$/)
    .optional()
    .describe("identifies a project that is not in git; AMS writes it"),
  separate: z
    .boolean()
    .optional()
    .describe("for a fork that must not share its origin's memory: only `id` and `name` then count"),
  withoutHooks: z
    .array(z.string())
    .optional()
    .describe("the clients that --no-hooks was given for; the hooks of `setup` do nothing for them here either"),
  ...preferenceKeys,
});
export type ProjectConfig = z.infer<typeof ProjectConfig>;

export const projectConfigFile = (folder: string) => join(folder, ".ams", "config.json");

export function readProjectConfig(folder: string): ProjectConfig | undefined {
  return readJsonFile(projectConfigFile(folder), ProjectConfig);
}

export async function updateProjectConfig(folder: string, changes: ProjectConfig): Promise<void> {
  const config = readProjectConfig(folder);
  const updated = formatJsonFile({ enabled: true, ...config, ...changes });
  if (!config || updated !== formatJsonFile({ enabled: true, ...config }))
    await replaceFile(projectConfigFile(folder), updated);
}

export function pickPreferences(config: ProjectConfig): Record<string, unknown> {
  return Object.fromEntries(Object.entries(config).filter(([key]) => Object.hasOwn(preferenceKeys, key)));
}
