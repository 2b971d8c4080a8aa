import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import { isAbsolute } from "node:path";
import { uniq } from "es-toolkit";
import type { AccessToken } from "../config/access-tokens.ts";
import { globalConfigFile, projectUserAt } from "../config/files/global-config.ts";
import { projectConfigFile } from "../config/files/project-config.ts";
import { identifyCheckout, parseProjectHeader } from "../config/projects/identity.ts";
import { isRegistered, listExistingProjectFolders } from "../config/repositories.ts";
import { resolveMemoryTarget } from "../config/scope.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { identityHeaders } from "../daemon-client/request.ts";
import { AmsError } from "../platform/errors.ts";
import { StampedCache } from "../platform/fs/stamp.ts";
import { cachedScope, type WorkerCall } from "./workers/call.ts";

const agentsByProduct = {
  "claude-code": "claude",
  codex: "codex",
  opencode: "opencode",
  gemini: "gemini",
  cursor: "cursor",
  kimi: "kimi",
};

const loaded = new StampedCache<Settings | undefined>();

/** With no folder, the machine's. Undefined for a folder that no person has set up. */
export function cachedSettings(folder?: string): Settings | undefined {
  return loaded.get(
    folder ?? "",
    () => (folder === undefined ? loadMachine() : loadProject(folder)),
    (settings) => {
      if (!settings) return undefined;
      const global = globalConfigFile(settings.home);
      if (folder === undefined) return [global];
      // From a subfolder, a configuration could appear anywhere on the way up.
      return settings.checkout?.folder === folder
        ? [global, folder, ...uniq([folder, settings.checkout.mainFolder]).map(projectConfigFile)]
        : undefined;
    },
  );
}

/** With no project. The server outlives the shell that started it, whose user is only the last resort. */
function loadMachine(): Settings {
  const settings = loadSettings(process.env);
  return { ...settings, user: settings.config.activeUser ?? settings.user };
}

/** Nor does that shell choose a project's user. */
function loadProject(folder: string): Settings | undefined {
  if (!isAbsolute(folder) || folder.includes("\0")) return undefined;
  const settings = loadSettings(process.env, folder);
  const { home, config, checkout } = settings;
  if (!checkout || !isRegistered(home, config, checkout)) return undefined;
  return { ...settings, user: projectUserAt(config, checkout.mainFolder) ?? config.activeUser ?? settings.user };
}

/** Who a request is from, and which project it is about. The `repository` among its arguments wins over the header. */
export function identifyCall(
  channel: WorkerCall["channel"],
  headers: IncomingHttpHeaders,
  repository: unknown,
  token?: AccessToken,
): WorkerCall {
  if (repository != null && typeof repository !== "string")
    throw new AmsError("INVALID_INPUT", "repository: must be a name", "Give a name from `ams repo list`.");
  const [projects, [named], [user], [agent]] = [
    readingsOf(headers[identityHeaders.project]),
    readingsOf(headers[identityHeaders.repository]),
    readingsOf(headers[identityHeaders.user]),
    readingsOf(headers[identityHeaders.agent]),
  ];
  const asked = { repository: repository || named, user: token?.user ?? user };
  return {
    channel,
    ...inProject(projects, asked, token),
    // A browser sends its Origin with every POST, and the guard has refused any but the server's own.
    ...(channel === "rest" && headers["x-ams-page"] && headers.origin && { isPage: true }),
    agent: agent
      ? (agentIn(agent) ?? agent.match(/[\w.@-]{1,40}/)?.[0] ?? "agent")
      : agentIn(headers["user-agent"] ?? ""),
  };
}

type Asked = Pick<WorkerCall, "repository" | "user">;

/**
 * A checkout on this machine comes with its owner's chats, which a hand-off is built from. So a token of any other
 * user gets the project without it.
 */
function inProject(
  readings: readonly string[],
  asked: Asked,
  token: AccessToken | undefined,
): Asked & Pick<WorkerCall, "settings"> {
  const isOwn = (settings: Settings) => !token || token.user === resolveMemoryTarget(settings).user;
  const [machine, named] = [() => settingsOfEither([]), parseProjectHeader(readings[0] ?? "")];
  if (named) {
    const local = "id" in named ? checkoutOf(named.id, machine(), asked) : undefined;
    return { ...asked, settings: local && isOwn(local) ? local : { ...machine(), namedProject: named } };
  }
  const settings = settingsOfEither(readings);
  const { checkout, home } = settings;
  if (!checkout || isOwn(settings)) return { ...asked, settings };
  const repository = asked.repository ?? resolveMemoryTarget(settings).repository.name;
  return {
    ...asked,
    repository,
    settings: { ...settings, checkout: undefined, namedProject: identifyCheckout(checkout, home) },
  };
}

/** With it, results have their drift marks. */
function checkoutOf(id: string, { home, config }: Settings, asked: Asked): Settings | undefined {
  for (const folder of listExistingProjectFolders(home, config)) {
    try {
      const settings = cachedSettings(folder);
      if (settings && cachedScope({ channel: "rest", settings, ...asked }).project?.keys.includes(id)) return settings;
    } catch {
      // Its own calls say what is wrong with it.
    }
  }
  return undefined;
}

function agentIn(product: string): string | undefined {
  return Object.entries(agentsByProduct).find(([name]) => product.toLowerCase().startsWith(name))?.[1];
}

function settingsOfEither(folders: readonly string[]): Settings {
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

/** Percent-decoded, and as it is: a real folder may have `%20` in its name. Node reads raw UTF-8 as Latin-1. */
function readingsOf(header: string | string[] | undefined): string[] {
  if (typeof header !== "string" || header === "") return [];
  const bytes = Buffer.from(header, "latin1");
  const raw = isUtf8(bytes) ? bytes.toString() : header;
  try {
    return uniq([decodeURIComponent(raw), raw]);
  } catch {
    return [raw];
  }
}
