// Builds, updates and checks the entry for AMS's MCP server, in the shapes that the clients share.
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../platform/collections.ts";
import { listAt, recordAt } from "../editing/config-data.ts";
import type { ConfigData } from "../editing/format.ts";
import type { AgentConnection, ServerEntry } from "./client.ts";

export const serverName = "ams";
const projectHeader = "X-AMS-Project";

/** The keys that say how to connect. */
const transportKeys = ["type", "transport", "url", "httpUrl", "serverUrl", "command", "args", "cwd"];
const stdioKeys = ["env", "env_vars", "environment", "envFile"];
const httpKeys = ["headers", "http_headers", "oauth"];
const amsVariables = ["AMS_HOME", "AMS_PORT"];

/** Most clients refuse a header that is not ASCII, and expand `$` and `{` in a header. */
const encodeFolder = (folder: string) => folder.split("/").map(encodeURIComponent).join("/");

export const projectHeaders = ({ folder }: AgentConnection): ConfigData => ({ [projectHeader]: encodeFolder(folder) });

/** The usual entry in a project's file: the daemon's URL, or the stdio bridge for a team server. */
export function projectServerEntry(key: string, connection: AgentConnection, fields: ConfigData = {}): ServerEntry {
  const entry: ConfigData = connection.team
    ? { ...fields, ...("type" in fields && { type: "stdio" }), ...connection.proxy }
    : { ...fields, url: connection.url, headers: projectHeaders(connection) };
  return { serversKey: [key], name: serverName, entry };
}

/** The entry of `ams setup`. A user-level file can name no project, so the bridge uses the folder that it starts in. */
export function userServerEntry(key: string, { userProxy }: AgentConnection, fields: ConfigData = {}): ServerEntry {
  return { serversKey: [key], name: serverName, entry: { ...fields, ...userProxy } };
}

const stringOrEmpty = (value: unknown) => (typeof value === "string" ? value : "");
const isProjectHeader = (name: string) => name.toLowerCase() === projectHeader.toLowerCase();
const findProjectHeader = (headers: ConfigData) => Object.entries(headers).find(([name]) => isProjectHeader(name))?.[1];
// Codex has its own key for headers, and opencode its own key for variables.
const headersKey = (entry: ConfigData) => ("http_headers" in entry ? "http_headers" : "headers");
const variablesKey = (entry: ConfigData) => (Array.isArray(entry.command) ? "environment" : "env");
const getHeaders = (entry: ConfigData) => recordAt(entry, headersKey(entry));
const getVariables = (entry: ConfigData) => recordAt(entry, variablesKey(entry));
const commandWords = (entry: ConfigData) =>
  [entry.command, entry.args].flat().flatMap((part) => stringOrEmpty(part).split(" "));

/** Brings an entry up to date, in place. What the user added to it stays, such as a time-out or another header. */
export function mergeServerEntry(existing: unknown, wanted: ConfigData): ConfigData {
  const entry = isRecord(existing) ? existing : {};
  removeTeamToken(entry, wanted);

  // A key of another transport would break the entry.
  const otherTransportKeys = [...transportKeys, ...("url" in wanted ? stdioKeys : httpKeys)];
  for (const key of otherTransportKeys) if (!(key in wanted)) delete entry[key];

  const headers = recordAt(entry, headersKey(wanted));
  for (const name of Object.keys(headers)) if (isProjectHeader(name) && name !== projectHeader) delete headers[name];
  const variables = recordAt(entry, variablesKey(wanted));
  for (const name of amsVariables) if (!(name in getVariables(wanted))) delete variables[name];

  for (const [key, value] of Object.entries(wanted)) {
    if (isRecord(value)) entry[key] = { ...recordAt(entry, key), ...value };
    else if (transportKeys.includes(key) || !(key in entry)) entry[key] = value;
  }
  return entry;
}

/** Earlier releases wrote entries that call a team server with its token, which must not go to another address. */
function removeTeamToken(entry: ConfigData, wanted: ConfigData): void {
  const objects = [entry, getHeaders(entry)];
  const findTokenKeys = (data: ConfigData) =>
    Object.keys(data).filter(
      (key) => /^(bearer|Authorization$)/.test(key) && stringOrEmpty(data[key]).includes("AMS_TOKEN"),
    );
  if (entry.url === wanted.url || objects.every((data) => findTokenKeys(data).length === 0)) return;
  for (const data of objects) for (const key of [...findTokenKeys(data), "X-AMS-Repository"]) delete data[key];
}

/** Recognises an entry for AMS by its name, its header, its address or its command. */
export function pointsToAms(name: string, entry: unknown, url: string): boolean {
  if (!isRecord(entry)) return false;
  const words = commandWords(entry);
  const runsAms = words.some((word) => /(^|[/\\])ams(\.c?js|\.cmd|@.*)?$/.test(word));
  return (
    name === serverName ||
    findProjectHeader(getHeaders(entry)) !== undefined ||
    stringOrEmpty(entry.url ?? entry.httpUrl).replace("//localhost:", "//127.0.0.1:") === url ||
    (runsAms && words.some((word) => word === "mcp" || word === "mcp-proxy"))
  );
}

/**
 * Lists the reasons why the entry would not reach the memory of the project in `folders`. Each reason completes a
 * warning that starts with the file's name.
 */
export function findEntryProblems(entry: ConfigData, wanted: ConfigData, folders: readonly string[]): string[] {
  if (!("url" in wanted)) return findBridgeProblems(entry, wanted);
  if ("command" in entry)
    return commandWords(entry).includes("mcp-proxy")
      ? []
      : ["starts AMS over direct stdio (`ams mcp`), which was removed"];

  const url = entry.url ?? entry.httpUrl;
  const project = findProjectHeader(recordAt(entry, headersKey(wanted)));
  const isThisProject = folders.some((folder) => project === encodeFolder(folder) || project === folder);
  return [
    "transport" in entry && "has the old `transport` key",
    "url" in entry && "type" in wanted && entry.type !== wanted.type && `needs "type": "${wanted.type}"`,
    url !== wanted.url && `does not point at the daemon, which is at ${wanted.url}`,
    !isThisProject && `does not name this folder in ${projectHeader}`,
    isThisProject && /[^ -~]/.test(stringOrEmpty(project)) && `needs its ${projectHeader} percent-encoded`,
  ].filter((problem) => typeof problem === "string");
}

function findBridgeProblems(entry: ConfigData, wanted: ConfigData): string[] {
  if ("url" in entry) return ["has an address, and should start mcp-proxy"];
  const commandLine = (data: ConfigData) => [data.command, listAt(data, "args")].flat();
  const [node, script, ...args] = commandLine(entry);
  if (![node, script].every((path) => existsSync(stringOrEmpty(path)))) return ["runs a Node or an AMS that is gone"];
  const hasWantedArgs = isDeepStrictEqual(args, commandLine(wanted).slice(2));
  const hasWantedVariables = amsVariables.every((name) => getVariables(entry)[name] === getVariables(wanted)[name]);
  return hasWantedArgs && hasWantedVariables ? [] : ["starts mcp-proxy for another folder, home or port"];
}
