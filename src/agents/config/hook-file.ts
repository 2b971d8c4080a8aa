// The `HookFile` of a client that lists hook commands under `hooks.<event>` in a JSON file.
import { isRecord } from "../../platform/collections.ts";
import { ensureRecord, listAt, recordAt } from "../editing/config-data.ts";
import type { ConfigData } from "../editing/format.ts";
import { UserFile } from "../editing/user-file.ts";
import { buildHookCommand, isHookCommand } from "../hooks/command.ts";
import type { CommandHookDialect } from "../hooks/dialect.ts";
import type { Client, ConfigFile, HookFile } from "./client.ts";
import { installConfig, readConfigFile, uninstallConfig, wouldChange } from "./config-file.ts";

interface HookFileFormat extends Pick<ConfigFile, "rejectedSyntax" | "boilerplate"> {
  readonly dialect: CommandHookDialect;
  /** Builds a new member of an event's list. */
  buildEntry(command: string, event: string): ConfigData;
}

/** The shape of entry that Claude Code introduced: a group of handlers, with an optional matcher. */
export const handlerGroup = (handler: ConfigData, matcher?: string): ConfigData => ({
  ...(matcher && { matcher }),
  hooks: [{ type: "command", ...handler }],
});

export function jsonHookFile(format: HookFileFormat): NonNullable<Client["hookFile"]> {
  const { agent, windowsShell = "powershell", files } = format.dialect;
  return (connection, level) => {
    const commandFor = (event: string) =>
      buildHookCommand({ home: connection.home, agent, event, level, windowsShell });
    const config: ConfigFile = {
      path: level === "user" ? files.user() : files.project,
      rejectedSyntax: format.rejectedSyntax,
      boilerplate: format.boilerplate,
      isNeverSetAside: true,
      keepsReceipt: true,
      addSettings: (data) => addAmsHandlers(data, format, commandFor),
      removeSettings(data) {
        for (const event of listEvents(data)) removeAmsHandlers(data, event);
      },
    };
    return {
      path: config.path,
      install: () => installConfig(connection, config),
      remove: () => uninstallConfig(connection, config),
      state: () => readState(new UserFile(connection, config.path), config),
    };
  };
}

function readState(file: UserFile, config: ConfigFile): ReturnType<HookFile["state"]> {
  const data = readConfigFile(file);
  if (data instanceof Error) return "invalid";
  try {
    if (!wouldChange(data, config.addSettings)) return "ok";
  } catch (error) {
    if (error instanceof SyntaxError) return "invalid";
    throw error;
  }
  const handlerCounts = listEvents(data).map((event) => findAmsHandlers(data, event).length);
  if (handlerCounts.some((count) => count > 1)) return "doubled";
  return handlerCounts.includes(1) ? "outdated" : "missing";
}

const listEvents = (data: ConfigData) => Object.keys(recordAt(data, "hooks"));

const isAmsHandler = (handler: unknown): handler is ConfigData => isRecord(handler) && isHookCommand(handler.command);

/** An entry of an event's list is either a handler or a group of handlers. */
function findAmsHandlers(data: ConfigData, event: string): ConfigData[] {
  return listAt(data, "hooks", event)
    .flatMap((entry) => [entry, ...listAt(entry, "hooks")])
    .filter(isAmsHandler);
}

/**
 * Leaves exactly one handler for each of the dialect's events. An existing handler keeps its position, by which Codex
 * remembers approvals, and every field that the user changed except the command.
 */
function addAmsHandlers(data: ConfigData, format: HookFileFormat, commandFor: (event: string) => string): void {
  const { events } = format.dialect;
  for (const [key, value] of Object.entries(format.boilerplate ?? {})) data[key] ??= value;
  const hooks = ensureRecord(data, "hooks");
  for (const event of listEvents(data)) {
    if (Object.hasOwn(events, event) || findAmsHandlers(data, event).length === 0) continue;
    removeAmsHandlers(data, event);
    if (listAt(hooks, event).length === 0) delete hooks[event];
  }
  for (const event of Object.keys(events)) {
    if (!Array.isArray(hooks[event] ?? [])) throw new SyntaxError(`not valid (hooks.${event} must be a list)`);
    const [existing] = findAmsHandlers(data, event);
    if (existing) {
      existing.command = commandFor(event);
      removeAmsHandlers(data, event, existing);
    } else hooks[event] = [...listAt(hooks, event), format.buildEntry(commandFor(event), event)];
  }
}

/** Also removes the groups that this leaves empty. */
function removeAmsHandlers(data: ConfigData, event: string, except?: ConfigData): void {
  const shouldRemove = (handler: unknown) => handler !== except && isAmsHandler(handler);
  if (!findAmsHandlers(data, event).some(shouldRemove)) return;
  recordAt(data, "hooks")[event] = listAt(data, "hooks", event).filter((entry) => {
    const handlers = listAt(entry, "hooks");
    if (!isRecord(entry) || !handlers.some(shouldRemove)) return !shouldRemove(entry);
    entry.hooks = handlers.filter((handler) => !shouldRemove(handler));
    return !handlers.every(shouldRemove);
  });
}
