// The interface that a client's config.ts implements. To add a client, start at ../clients/index.ts.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { FileChange } from "../../operations/schemas.ts";
import type { ConfigData, KeyPath } from "../editing/format.ts";
import type { InstallLocation } from "../editing/user-file.ts";
import type { ConfigLevel } from "../hooks/command.ts";

/** Describes the files through which a coding agent is connected to AMS. */
export interface Client {
  /** The value that `--agent` takes. */
  readonly name: string;
  readonly title: string;
  /** How the name starts that the client gives in MCP requests. The daemon recognises the client by it. */
  readonly mcpClientPrefix?: string;
  /** Whether the client is set up when no `--agent` is given: always, never, or if it is installed. */
  readonly installPolicy: "always" | "on request" | InstallMarkers;
  /** The project's configuration files. The first holds the entry for AMS's MCP server. */
  configFiles(connection: AgentConnection): [ConfigFile, ...ConfigFile[]];
  /** The places where an entry for AMS does not belong. Installing removes it from them. */
  misplacedEntries?(connection: AgentConnection): MisplacedEntry[];
  /** Where the client lists servers for all of a user's projects. They are searched for duplicate entries. */
  userServerLists?(folder: string): ServerList[];
  /** The Markdown files that get AMS's instructions. */
  instructionFiles(folder: string): string[];
  /** What the user must do by hand before the client connects. */
  readonly trustStep: string | null;
  hookFile?(connection: AgentConnection, level: ConfigLevel): HookFile;
  /** What the user must do by hand before the client runs hooks. */
  readonly hookTrustStep?: string;
  readonly userLevel?: UserLevelSetup;
  /** Where the client looks for Agent Skills. `project` is relative to a project's root. */
  readonly skillFolders?: { user(): string; readonly project: string };
}

/** A client counts as installed if its program is on the PATH or its folder exists. */
export interface InstallMarkers {
  readonly program: string;
  folder(): string;
}

/** How `ams setup` connects a client for all of a user's projects. */
export interface UserLevelSetup extends InstallMarkers {
  /** The first holds the entry for AMS's MCP server. */
  configFiles(connection: AgentConnection): [ConfigFile, ...ConfigFile[]];
  /** Entries that the client would load beside that entry. Installing removes them. */
  conflictingEntries?(): ConfigFile[];
  readonly trustStep?: string;
}

/** What a client must be told in order to reach AMS. */
export interface AgentConnection extends InstallLocation {
  readonly url: string;
  /** `url` is a team server's. Every client then uses the stdio bridge, which screens what leaves the machine. */
  readonly team?: true;
  /** The command that starts the stdio bridge for this project. */
  readonly proxy: { readonly command: string; readonly args: readonly string[]; readonly env?: ConfigData };
  /** The command that starts the stdio bridge through the shim, for whichever project it is started in. */
  readonly userProxy: { readonly command: string; readonly args: readonly string[] };
  /** The clients that `ams setup` has connected. */
  readonly userAgents: readonly string[];
  /** The names of AMS's MCP tools. */
  readonly tools: {
    /** The tools that may run without asking the user. */
    readonly preAllowed: readonly string[];
    /** All the other tools. */
    readonly asking: readonly string[];
    /** The tools among `asking` that approve a memory. */
    readonly approving: readonly string[];
  };
}

/** One configuration file, and what AMS changes in it. Each function changes the parsed file in place. */
export interface ConfigFile {
  /** Relative to the project, or absolute for a user-level file. */
  readonly path: string;
  readonly server?: ServerEntry;
  /** Adds AMS's other settings, such as the rules that let the pre-allowed tools run. */
  addSettings?(data: ConfigData): void;
  /** Makes the client ask before an approving tool runs. It changes nothing if the client would already ask. */
  requireApproval?(data: ConfigData): void;
  /** Turns off the server of `ams setup`, for a client that would load it beside the project's. */
  disableUserServer?(data: ConfigData): void;
  /** Undoes the functions above, where removing the server's entry is not enough. */
  removeSettings?(data: ConfigData): void;
  /** The syntax that AMS accepts and preserves, but that the client fails on. */
  readonly rejectedSyntax?: readonly NonStandardSyntax[];
  /** The content that a new file starts with. */
  readonly boilerplate?: ConfigData;
  /** The names of lists that the client requires, even if they are empty. */
  readonly requiredLists?: readonly string[];
  /** An invalid file is skipped instead of replaced, since it holds more of the user's than AMS could put back. */
  readonly isNeverSetAside?: true;
  /** AMS may have made another change to this file already, so an existing receipt is kept. */
  readonly keepsReceipt?: true;
}

/** These words appear in a warning. */
type NonStandardSyntax = "a comment" | "a trailing comma" | "a byte-order mark";

export interface ServerEntry {
  /** Leads to the object in which each server is a key. */
  readonly serversKey: KeyPath;
  readonly name: string;
  readonly entry: ConfigData;
}

export interface ServerList extends Pick<ConfigFile, "path">, Pick<ServerEntry, "serversKey"> {}

interface MisplacedEntry extends ConfigFile {
  /** Completes a warning that starts with the file's name. */
  readonly warning: string;
}

/** The file in which a client keeps AMS's hooks. */
export interface HookFile {
  readonly path: string;
  install(): Promise<FileChange>;
  remove(): Promise<FileChange>;
  state(): "ok" | "missing" | "outdated" | "doubled" | "invalid";
}

/** Only looks for files, and runs nothing. */
export function isClientInstalled({ program, folder }: InstallMarkers): boolean {
  const extensions = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const pathFolders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const programs = pathFolders.flatMap((bin) => extensions.map((extension) => join(bin, program + extension)));
  return [folder(), ...programs].some((path) => existsSync(path));
}
