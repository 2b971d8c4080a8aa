import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { ConfigData, KeyPath } from "../editing/format.ts";
import type { FileChange, InstallLocation } from "../editing/user-file.ts";
import type { ConfigLevel } from "../hooks/command.ts";

/** A coding agent, as far as its files go. */
export interface Client {
  /** As `--agent` takes it. */
  readonly name: string;
  readonly title: string;
  /** When it is set up without being named: always, never, or if one of these programs or folders is there. */
  readonly installPolicy: "always" | "on request" | InstallMarkers;
  /** The first holds the server's entry. */
  configFiles(connection: AgentConnection): [ConfigFile, ...ConfigFile[]];
  /** Where an entry does not belong. */
  misplacedEntries?(connection: AgentConnection): MisplacedEntry[];
  /** Where it keeps servers for all of a user's projects. */
  userServerLists?(folder: string): ServerList[];
  /** Those that it reads, and any more that are written for it. */
  instructionFiles(folder: string): string[];
  /** What only the user can do before it connects. */
  readonly trustStep: string | null;
  hookFile?(connection: AgentConnection, level: ConfigLevel): HookFile;
  /** What only the user can do before its hooks run. */
  readonly hookTrustStep?: string;
  readonly userLevel?: UserLevelSetup;
  /** Where it looks for Agent Skills: for the user, and from a project's root. */
  readonly skillFolders?: { user(): string; readonly project: string };
}

/** Either shows that a client is installed. */
export interface InstallMarkers {
  readonly program: string;
  folder(): string;
}

/** How `ams setup` wires a client for all of a user's projects. */
export interface UserLevelSetup extends InstallMarkers {
  /** The first holds the server's entry. */
  configFiles(connection: AgentConnection): [ConfigFile, ...ConfigFile[]];
  /** Entries that would load beside that one. */
  conflictingEntries?(): ConfigFile[];
  readonly trustStep?: string;
}

export interface HookFile {
  readonly path: string;
  install(): Promise<FileChange>;
  remove(): Promise<FileChange>;
  state(): "ok" | "missing" | "outdated" | "doubled" | "invalid";
}

/** What a client is to be told. */
export interface AgentConnection extends InstallLocation {
  readonly url: string;
  /** `url` is a team server's. Every client then takes the bridge, which screens what leaves the machine. */
  readonly team?: true;
  /** The stdio bridge, for a client that cannot use `url`. */
  readonly proxy: { readonly command: string; readonly args: readonly string[]; readonly env?: ConfigData };
  /** The same through the launcher, for whichever project it is started in. */
  readonly userProxy: { readonly command: string; readonly args: readonly string[] };
  /** The clients that `ams setup` has wired. */
  readonly userAgents: readonly string[];
  readonly tools: {
    readonly preAllowed: readonly string[];
    /** The rest, the approving ones among them. */
    readonly asking: readonly string[];
    readonly approving: readonly string[];
  };
}

export interface ServerList {
  /** Relative to the project, but for a per-user file. */
  readonly path: string;
  /** The object in which each server is a key. */
  readonly servers: KeyPath;
}

/** The functions change the parsed file. */
export interface ConfigFile {
  readonly path: string;
  readonly server?: { readonly servers: KeyPath; readonly name: string; readonly entry: ConfigData };
  /** Lets the pre-allowed tools run unasked. */
  allow?(data: ConfigData): void;
  /** Changes nothing unless an approving tool would run unasked. */
  gate?(data: ConfigData): void;
  /** Keeps the user-level server from loading beside this entry, where the client would load both. */
  shadow?(data: ConfigData): void;
  /** Undoes those, where that takes more than removing the entry. */
  revoke?(data: ConfigData): void;
  /** What AMS reads and keeps, but the client fails on. */
  readonly refuses?: readonly NonStandardSyntax[];
  /** What a new file starts with. */
  readonly boilerplate?: ConfigData;
  /** Lists that the client demands, even if they are empty. */
  readonly required?: readonly string[];
  /** If it is invalid it is skipped: there is more of the user's in it than AMS could put back. */
  readonly isNeverSetAside?: true;
  /** AMS may have written something else to this file already, and the receipt of that stands. */
  readonly keepsReceipt?: true;
}

export type NonStandardSyntax = "a comment" | "a trailing comma" | "a byte-order mark";

export interface MisplacedEntry extends ConfigFile {
  /** Follows the file's name in a warning. */
  readonly why: string;
}

export const serverName = "ams";
export const projectHeader = "X-AMS-Project";

/** Most clients refuse a header that is not ASCII, and expand `$` and `{` in one. */
export const encodeProjectHeader = (folder: string) => folder.split("/").map(encodeURIComponent).join("/");

export const projectHeaders = ({ folder }: AgentConnection): ConfigData => ({
  [projectHeader]: encodeProjectHeader(folder),
});

/** The usual entry, under the key that the client keeps its servers in. */
export function projectServerEntry(key: string, connection: AgentConnection, fields: ConfigData = {}) {
  const entry: ConfigData = connection.team
    ? { ...fields, ...("type" in fields && { type: "stdio" }), ...connection.proxy }
    : { ...fields, url: connection.url, headers: projectHeaders(connection) };
  return { servers: [key], name: serverName, entry };
}

/** The entry of `ams setup`. A user's file can name no project, so the bridge takes the folder that it is started in. */
export function userServerEntry(key: string, { userProxy }: AgentConnection, fields: ConfigData = {}) {
  return { servers: [key], name: serverName, entry: { ...fields, ...userProxy } };
}

/** Looks for files, and runs nothing. */
export function isClientInstalled({ program, folder }: InstallMarkers): boolean {
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const programs = (process.env.PATH ?? "")
    .split(delimiter)
    .filter(Boolean)
    .flatMap((one) => endings.map((ending) => join(one, program + ending)));
  return [folder(), ...programs].some((path) => existsSync(path));
}
