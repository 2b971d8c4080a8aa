import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../platform/collections.ts";
import { listAt, recordAt } from "../editing/config-data.ts";
import type { ConfigData } from "../editing/format.ts";
import { encodeProjectHeader, projectHeader, serverName } from "./client.ts";

// A server's entry in a client's file, whichever client that is.

/** Keys that say how to connect. One that the wanted entry lacks is from another transport, and would break it. */
const transportKeys = ["type", "transport", "url", "httpUrl", "serverUrl", "command", "args", "cwd"];
const stdioKeys = ["env", "env_vars", "environment", "envFile"];
const httpKeys = ["headers", "http_headers", "oauth"];
const ownVariables = ["AMS_HOME", "AMS_PORT"];

const isProjectHeader = (name: string) => name.toLowerCase() === projectHeader.toLowerCase();
const headersKeyOf = (entry: ConfigData) => ("http_headers" in entry ? "http_headers" : "headers");
const projectIn = (headers: ConfigData) => Object.entries(headers).find(([name]) => isProjectHeader(name))?.[1];
const foreignKeys = (entry: ConfigData, wanted: ConfigData) =>
  [...transportKeys, ...("url" in wanted ? stdioKeys : httpKeys)].filter((key) => key in entry && !(key in wanted));

const envKeyOf = (entry: ConfigData) => (Array.isArray(entry.command) ? "environment" : "env");
const envIn = (entry: ConfigData) => recordAt(entry, envKeyOf(entry));

/** Earlier releases wrote entries that call a team server with its token, which must not go along to another address. */
function dropTeamFields(entry: ConfigData, wanted: ConfigData): void {
  const holders = [entry, recordAt(entry, headersKeyOf(entry))];
  const tokenKeysIn = (data: ConfigData) =>
    Object.keys(data).filter((key) => /^(bearer|Authorization$)/.test(key) && textOf(data[key]).includes("AMS_TOKEN"));
  if (entry.url === wanted.url || holders.every((data) => tokenKeysIn(data).length === 0)) return;
  for (const data of holders) for (const key of [...tokenKeysIn(data), "X-AMS-Repository"]) delete data[key];
}

/** Brings an entry up to date. What the user added to it stays, such as a time-out or another header. */
export function mergeServerEntry(old: unknown, wanted: ConfigData): ConfigData {
  const entry = isRecord(old) ? old : {};
  dropTeamFields(entry, wanted);
  for (const key of foreignKeys(entry, wanted)) delete entry[key];
  const [headers, env] = [recordAt(entry, headersKeyOf(wanted)), recordAt(entry, envKeyOf(wanted))];
  for (const name of Object.keys(headers)) if (isProjectHeader(name) && name !== projectHeader) delete headers[name];
  for (const name of ownVariables) if (!(name in envIn(wanted))) delete env[name];
  for (const [key, value] of Object.entries(wanted)) {
    if (isRecord(value)) entry[key] = { ...recordAt(entry, key), ...value };
    else if (transportKeys.includes(key) || !(key in entry)) entry[key] = value;
  }
  return entry;
}

const textOf = (value: unknown) => (typeof value === "string" ? value : "");
const wordsOf = (entry: ConfigData) => [entry.command, entry.args].flat().flatMap((part) => textOf(part).split(" "));

/** Under any name: by its header, its address or its command. */
export function pointsToAms(name: string, entry: unknown, url: string): boolean {
  if (!isRecord(entry)) return false;
  const words = wordsOf(entry);
  const runsAms = words.some((word) => /(^|[/\\])ams(\.c?js|\.cmd|@.*)?$/.test(word));
  return (
    name === serverName ||
    projectIn(recordAt(entry, headersKeyOf(entry))) !== undefined ||
    textOf(entry.url ?? entry.httpUrl).replace("//localhost:", "//127.0.0.1:") === url ||
    (runsAms && words.some((word) => word === "mcp" || word === "mcp-proxy"))
  );
}

/** Why the entry would not reach this project's memory; each follows the file's name in a warning. */
export function findEntryProblems(entry: ConfigData, wanted: ConfigData, folders: readonly string[]): string[] {
  if (!("url" in wanted)) return faultsOfProxy(entry, wanted);
  const words = wordsOf(entry);
  if ("command" in entry)
    return words.includes("mcp-proxy") ? [] : ["starts AMS over direct stdio (`ams mcp`), which was removed"];

  const url = entry.url ?? entry.httpUrl;
  const project = projectIn(recordAt(entry, headersKeyOf(wanted)));
  const isThisProject = folders.some((folder) => project === encodeProjectHeader(folder) || project === folder);
  return [
    "transport" in entry && "has the old `transport` key",
    "url" in entry && "type" in wanted && entry.type !== wanted.type && `needs "type": "${wanted.type}"`,
    url !== wanted.url && `does not point at the daemon, which is at ${wanted.url}`,
    !isThisProject && `does not name this folder in ${projectHeader}`,
    isThisProject && /[^ -~]/.test(textOf(project)) && `needs its ${projectHeader} percent-encoded`,
  ].filter((fault) => typeof fault === "string");
}

function faultsOfProxy(entry: ConfigData, wanted: ConfigData): string[] {
  if ("url" in entry) return ["has an address, and should start mcp-proxy"];
  const commandOf = (one: ConfigData) => [one.command, listAt(one, "args")].flat();
  const [node, script, ...args] = commandOf(entry);
  const isSame = (name: string) => envIn(entry)[name] === envIn(wanted)[name];
  if (![node, script].every((path) => existsSync(textOf(path)))) return ["runs a Node or an AMS that is gone"];
  const isCurrent = isDeepStrictEqual(args, commandOf(wanted).slice(2)) && ownVariables.every(isSame);
  return isCurrent ? [] : ["starts mcp-proxy for another folder, home or port"];
}
