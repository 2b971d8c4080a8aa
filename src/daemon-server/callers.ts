import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import { isAbsolute } from "node:path";
import { uniq } from "es-toolkit";
import { clients } from "../agents/clients/index.ts";
import type { AccessToken } from "../config/access-tokens.ts";
import { globalConfigFile, projectUserAt } from "../config/files/global-config.ts";
import { projectConfigFile } from "../config/files/project-config.ts";
import { identifyCheckout, parseProjectHeader } from "../config/projects/identity.ts";
import { isRegistered, listExistingProjectFolders } from "../config/repositories.ts";
import { resolveMemoryTarget } from "../config/scope.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { type CallerIdentity, identityHeaders } from "../daemon-client/request.ts";
import { AmsError } from "../platform/errors.ts";
import { StampedCache } from "../platform/fs/stamp.ts";
import { cachedScope, type WorkerCall } from "./workers/call.ts";

// Turns a request's headers into a call: the user, the agent, the project and the project's settings.

/** A `repository` among the arguments wins over the header, and a token's user wins over the header's. */
export function identifyCall(
  channel: WorkerCall["channel"],
  headers: IncomingHttpHeaders,
  repository: unknown,
  token?: AccessToken,
): WorkerCall {
  if (repository != null && typeof repository !== "string")
    throw new AmsError("INVALID_INPUT", "repository: must be a name", "Give a name from `ams repo list`.");
  const decode = (field: keyof CallerIdentity) => decodeHeader(headers[identityHeaders[field]]);
  const target = { repository: repository || decode("repository")[0], user: token?.user ?? decode("user")[0] };
  // A browser sends its Origin with every POST, and the guard has refused any origin but the server's own.
  const isPage = channel === "rest" && headers["x-ams-page"] && headers.origin;
  return {
    channel,
    ...resolveProject(decode("project"), target, token),
    ...(isPage && { isPage: true }),
    agent: identifyAgent(decode("agent")[0], headers["user-agent"]),
  };
}

/** Returns the percent-decoded value and then the raw value, because a real folder may have `%20` in its name. */
function decodeHeader(header: string | string[] | undefined): string[] {
  if (typeof header !== "string" || header === "") return [];
  // Node reads raw UTF-8 as Latin-1.
  const bytes = Buffer.from(header, "latin1");
  const raw = isUtf8(bytes) ? bytes.toString() : header;
  try {
    return uniq([decodeURIComponent(raw), raw]);
  } catch {
    return [raw];
  }
}

function identifyAgent(agentHeader: string | undefined, userAgent = ""): string | undefined {
  const product = (agentHeader || userAgent).toLowerCase();
  const knownAgent = clients.find(
    ({ mcpClientPrefix }) => mcpClientPrefix && product.startsWith(mcpClientPrefix),
  )?.name;
  if (knownAgent || !agentHeader) return knownAgent;
  return agentHeader.match(/[\w.@-]{1,40}/)?.[0] ?? "agent";
}

type CallTarget = Pick<WorkerCall, "repository" | "user">;

/**
 * The project header holds a folder, or a project's id or identity. A checkout on this machine gives access to its
 * owner's chats, from which hand-offs are built. So another user's token gets the project without the checkout.
 */
function resolveProject(
  headerValues: readonly string[],
  target: CallTarget,
  token: AccessToken | undefined,
): CallTarget & Pick<WorkerCall, "settings"> {
  const isOwner = (settings: Settings) => !token || token.user === resolveMemoryTarget(settings).user;
  const namedProject = parseProjectHeader(headerValues[0] ?? "");
  if (namedProject) {
    const machine = requireSettings([]);
    const local = "id" in namedProject ? findLocalCheckout(namedProject.id, machine, target) : undefined;
    return { ...target, settings: local && isOwner(local) ? local : { ...machine, namedProject } };
  }
  const settings = requireSettings(headerValues);
  const { checkout, home } = settings;
  if (!checkout || isOwner(settings)) return { ...target, settings };
  return {
    ...target,
    repository: target.repository ?? resolveMemoryTarget(settings).repository.name,
    settings: { ...settings, checkout: undefined, namedProject: identifyCheckout(checkout, home) },
  };
}

/** A local checkout lets the server check results for drift. */
function findLocalCheckout(projectId: string, { home, config }: Settings, target: CallTarget): Settings | undefined {
  for (const folder of listExistingProjectFolders(home, config)) {
    try {
      const settings = cachedSettings(folder);
      const project = settings && cachedScope({ channel: "rest", settings, ...target }).project;
      if (project?.keys.includes(projectId)) return settings;
    } catch {
      // A broken project's own calls report what is wrong with it.
    }
  }
  return undefined;
}

/** Returns the settings of the first folder that is a project or, with no folders, the machine's settings. */
function requireSettings(folders: readonly string[]): Settings {
  for (const folder of folders.length > 0 ? folders : [undefined]) {
    const settings = cachedSettings(folder);
    if (settings) return settings;
  }
  throw new AmsError(
    "UNKNOWN_PROJECT",
    `${JSON.stringify(folders[0]?.slice(0, 300))} is not a project that was set up on this machine.`,
    "Run `ams project start` in the project's folder.",
  );
}

const settingsCache = new StampedCache<Settings | undefined>();

/** With no folder, returns the machine's settings. Returns undefined for a folder that no person has set up. */
export function cachedSettings(folder?: string): Settings | undefined {
  return settingsCache.get(
    folder ?? "",
    () => (folder === undefined ? loadMachineSettings() : loadProjectSettings(folder)),
    (settings) => settings && listSettingsFiles(settings, folder),
  );
}

/** The paths whose change invalidates cached settings. Undefined means that the settings cannot be cached. */
function listSettingsFiles({ home, checkout }: Settings, folder: string | undefined): string[] | undefined {
  if (folder === undefined) return [globalConfigFile(home)];
  // Above a subfolder, a configuration file could appear at any level.
  if (checkout?.folder !== folder) return undefined;
  return [globalConfigFile(home), folder, ...uniq([folder, checkout.mainFolder]).map(projectConfigFile)];
}

/** The server outlives the shell that started it, so that shell's user is only the last resort. */
function loadMachineSettings(): Settings {
  const settings = loadSettings(process.env);
  return { ...settings, user: settings.config.activeUser ?? settings.user };
}

function loadProjectSettings(folder: string): Settings | undefined {
  if (!isAbsolute(folder) || folder.includes("\0")) return undefined;
  const settings = loadSettings(process.env, folder);
  const { home, config, checkout } = settings;
  if (!checkout || !isRegistered(home, config, checkout)) return undefined;
  return { ...settings, user: projectUserAt(config, checkout.mainFolder) ?? config.activeUser ?? settings.user };
}
