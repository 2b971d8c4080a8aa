import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { uniq } from "es-toolkit";
import { clients } from "../../agents/clients/index.ts";
import type { SkillScope } from "../../config/files/skills-config.ts";
import type { Settings } from "../../config/settings.ts";
import { AmsError } from "../../platform/errors.ts";
import { absolutePath, isWithin, realPath } from "../../platform/fs/paths.ts";

// A skill scope names the folders that a skill is installed in, such as those of the user or of a project.

export const defaultScope = "user";

/** Cursor, Gemini CLI and opencode read Codex's folder too. */
const everyAgent = ["claude", "codex"];
export const builtInScopes: Record<string, SkillScope> = {
  user: { agents: everyAgent },
  project: { agents: everyAgent, inProject: true },
};

/** A scope with its folders resolved for this machine and project. */
export interface ResolvedScope {
  readonly scope: string;
  readonly project?: string;
  /** The folders that hold one sub-folder for each skill. */
  readonly folders: string[];
}

export function listSkillScopes({ config }: Settings): Map<string, SkillScope> {
  const own = Object.entries(config.skills?.scopes ?? {});
  return new Map([
    ...Object.entries(builtInScopes),
    ...own.map(([name, scope]): [string, SkillScope] => [name, { ...builtInScopes[name], ...scope }]),
  ]);
}

export function requireSkillScope(settings: Settings, name: string): SkillScope {
  const scope = listSkillScopes(settings).get(name);
  if (scope) return scope;
  throw new AmsError("NOT_FOUND", `There is no scope named ${name}.`, "`ams skills scopes` lists them.");
}

export function skillFoldersOf(agent: string) {
  const folders = clients.find(({ name }) => name === agent)?.skillFolders;
  if (folders) return folders;
  const known = clients.flatMap(({ name, skillFolders }) => (skillFolders ? name : []));
  throw new AmsError(
    "INVALID_INPUT",
    `AMS does not know where ${JSON.stringify(agent)} keeps skills.`,
    `Name one of ${known.join(", ")}, or give its --folder.`,
  );
}

export function resolveSkillScope(
  settings: Settings,
  scope: string,
  { agents = [], folders = [], inProject }: SkillScope = requireSkillScope(settings, scope),
  project = settings.checkout?.folder,
): ResolvedScope {
  const agentFolders = agents.map(skillFoldersOf);
  if (!inProject) {
    const own = folders.map((folder) => absolutePath(folder, homedir()));
    return { scope, folders: uniq([...agentFolders.map(({ user }) => user()), ...own].map(realPath)) };
  }
  if (project === undefined)
    throw new AmsError("UNKNOWN_PROJECT", `The scope ${scope} is in a project, and this is none.`, "Run it in one.");
  const inside = [
    ...agentFolders.map((agent) => join(project, agent.project)),
    ...folders.map((folder) => resolve(project, folder)),
  ];
  // A checkout may be someone else's code, so its links must not lead out of it.
  const outside = inside.find((folder) => !isWithin(project, folder));
  if (outside)
    throw new AmsError("PATH_OUTSIDE_MEMORY", `${outside} leads out of the project.`, "Make it a real folder.");
  return { scope, project, folders: uniq(inside.map(realPath)) };
}

/** Returns undefined for a scope that cannot be used here. A command that names the scope reports why. */
export function tryResolveSkillScope(settings: Settings, scope: string, project?: string): ResolvedScope | undefined {
  try {
    return resolveSkillScope(settings, scope, requireSkillScope(settings, scope), project);
  } catch {
    return undefined;
  }
}

export const resolveUsableScopes = (settings: Settings) =>
  [...listSkillScopes(settings).keys()].flatMap((scope) => tryResolveSkillScope(settings, scope) ?? []);

export const foldersFor = ({ folders }: ResolvedScope, name: string) => folders.map((folder) => join(folder, name));
