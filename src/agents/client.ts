import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { FileChange, Place } from "./editing/files.ts";
import type { Data, Path } from "./editing/format.ts";
import type { Level } from "./wiring/hook-command.ts";

/** A coding agent, as far as its files go. */
export interface Client {
  /** As `--agent` takes it. */
  readonly name: string;
  readonly title: string;
  /** When it is set up without being named: always, never, or if one of these programs or folders is there. */
  readonly chosen: "always" | "on request" | Traces;
  /** The first holds the server's entry. */
  configs(connection: Connection): [ConfigFile, ...ConfigFile[]];
  /** Where an entry does not belong. */
  strays?(connection: Connection): Stray[];
  /** Where it keeps servers for all of a user's projects. */
  userServers?(folder: string): ServerList[];
  /** Those that it reads, and any more that are written for it. */
  instructionFiles(folder: string): string[];
  /** What only the user can do before it connects. */
  readonly trustStep: string | null;
  hooks?(connection: Connection, level: Level): HookFile;
  /** What only the user can do before its hooks run. */
  readonly hookStep?: string;
  readonly userLevel?: UserLevel;
  /** Where it looks for Agent Skills: for the user, and from a project's root. */
  readonly skills?: { user(): string; readonly project: string };
}

/** Either shows that a client is installed. */
export interface Traces {
  readonly program: string;
  folder(): string;
}

/** How `ams setup` wires a client for all of a user's projects. */
export interface UserLevel extends Traces {
  /** The first holds the server's entry. */
  configs(connection: Connection): [ConfigFile, ...ConfigFile[]];
  /** Entries that would load beside that one. */
  strays?(): ConfigFile[];
  readonly trustStep?: string;
}

export interface HookFile {
  readonly path: string;
  install(): Promise<FileChange>;
  remove(): Promise<FileChange>;
  state(): "ok" | "missing" | "outdated" | "doubled" | "invalid";
}

/** What a client is to be told. */
export interface Connection extends Place {
  readonly url: string;
  /** `url` is a team server's. Every client then takes the bridge, which screens what leaves the machine. */
  readonly team?: true;
  /** The stdio bridge, for a client that cannot use `url`. */
  readonly proxy: { readonly command: string; readonly args: readonly string[]; readonly env?: Data };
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
  readonly servers: Path;
}

/** The functions change the parsed file. */
export interface ConfigFile {
  readonly path: string;
  readonly server?: { readonly servers: Path; readonly name: string; readonly entry: Data };
  /** Lets the pre-allowed tools run unasked. */
  allow?(data: Data): void;
  /** Changes nothing unless an approving tool would run unasked. */
  gate?(data: Data): void;
  /** Keeps the user-level server from loading beside this entry, where the client would load both. */
  shadow?(data: Data): void;
  /** Undoes those, where that takes more than removing the entry. */
  revoke?(data: Data): void;
  /** What AMS reads and keeps, but the client fails on. */
  readonly refuses?: readonly Liberty[];
  /** What a new file starts with. */
  readonly boilerplate?: Data;
  /** Lists that the client demands, even if they are empty. */
  readonly required?: readonly string[];
  /** If it is invalid it is skipped: there is more of the user's in it than AMS could put back. */
  readonly isNeverSetAside?: true;
  /** AMS may have written something else to this file already, and the receipt of that stands. */
  readonly keepsReceipt?: true;
}

export type Liberty = "a comment" | "a trailing comma" | "a byte-order mark";

export interface Stray extends ConfigFile {
  /** Follows the file's name in a warning. */
  readonly why: string;
}

export const serverName = "ams";
export const projectHeader = "X-AMS-Project";

/** Most clients refuse a header that is not ASCII, and expand `$` and `{` in one. */
export const headerValueOf = (folder: string) => folder.split("/").map(encodeURIComponent).join("/");

export const headersFor = ({ folder }: Connection): Data => ({ [projectHeader]: headerValueOf(folder) });

/** The usual entry, under the key that the client keeps its servers in. */
export function httpServer(key: string, connection: Connection, fields: Data = {}) {
  const entry: Data = connection.team
    ? { ...fields, ...("type" in fields && { type: "stdio" }), ...connection.proxy }
    : { ...fields, url: connection.url, headers: headersFor(connection) };
  return { servers: [key], name: serverName, entry };
}

/** The entry of `ams setup`. A user's file can name no project, so the bridge takes the folder that it is started in. */
export function userServer(key: string, { userProxy }: Connection, fields: Data = {}) {
  return { servers: [key], name: serverName, entry: { ...fields, ...userProxy } };
}

/** Looks for files, and runs nothing. */
export function isInstalled({ program, folder }: Traces): boolean {
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const programs = (process.env.PATH ?? "")
    .split(delimiter)
    .filter(Boolean)
    .flatMap((one) => endings.map((ending) => join(one, program + ending)));
  return [folder(), ...programs].some((path) => existsSync(path));
}
