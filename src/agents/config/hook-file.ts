import { isRecord } from "../../platform/collections.ts";
import { ensureRecord, listAt, recordAt } from "../editing/config-data.ts";
import type { ConfigData } from "../editing/format.ts";
import { UserFile } from "../editing/user-file.ts";
import { buildHookCommand, type ConfigLevel, isHookCommand } from "../hooks/command.ts";
import type { CommandHookDialect } from "../hooks/dialect.ts";
import type { AgentConnection, Client, ConfigFile, HookFile } from "./client.ts";
import { installConfig, readConfigFile, uninstallConfig, wouldChange } from "./config-file.ts";

/** How a client lists commands under `hooks.<event>` in a JSON file. */
export interface HookLists extends Pick<ConfigFile, "refuses" | "boilerplate"> {
  readonly dialect: CommandHookDialect;
  /** A new member of an event's list. */
  entry(command: string, event: string): ConfigData;
}

/** The shape that Claude Code brought in: groups of handlers, each group with a matcher or none. */
export const group = (handler: ConfigData, matcher?: string): ConfigData => ({
  ...(matcher && { matcher }),
  hooks: [{ type: "command", ...handler }],
});

const isOurs = (handler: unknown): handler is ConfigData => isRecord(handler) && isHookCommand(handler.command);

const oursAt = (data: ConfigData, event: string) =>
  listAt(data, "hooks", event)
    .flatMap((entry) => [entry, ...listAt(entry, "hooks")])
    .filter(isOurs);

/** With the groups that this leaves empty. */
function dropOurs(data: ConfigData, event: string, kept?: ConfigData): void {
  const isDropped = (handler: unknown) => handler !== kept && isOurs(handler);
  if (!oursAt(data, event).some(isDropped)) return;
  recordAt(data, "hooks")[event] = listAt(data, "hooks", event).filter((entry) => {
    const handlers = listAt(entry, "hooks");
    if (!isRecord(entry) || !handlers.some(isDropped)) return !isDropped(entry);
    entry.hooks = handlers.filter((handler) => !isDropped(handler));
    return !handlers.every(isDropped);
  });
}

const eventsIn = (data: ConfigData) => Object.keys(recordAt(data, "hooks"));

/** One that is there keeps its place, by which Codex remembers approvals, and whatever the user changed but the command. */
function putOurs(data: ConfigData, lists: HookLists, commandAt: (event: string) => string): void {
  for (const [key, value] of Object.entries(lists.boilerplate ?? {})) data[key] ??= value;
  const hooks = ensureRecord(data, "hooks");
  for (const event of eventsIn(data).filter((one) => !Object.hasOwn(lists.dialect.events, one))) {
    if (oursAt(data, event).length === 0) continue;
    dropOurs(data, event);
    if (listAt(hooks, event).length === 0) delete hooks[event];
  }
  for (const event of Object.keys(lists.dialect.events)) {
    if (!Array.isArray(hooks[event] ?? [])) throw new SyntaxError(`not valid (hooks.${event} must be a list)`);
    const [first] = oursAt(data, event);
    if (first) {
      first.command = commandAt(event);
      dropOurs(data, event, first);
    } else hooks[event] = [...listAt(hooks, event), lists.entry(commandAt(event), event)];
  }
}

export function hookLists(lists: HookLists): NonNullable<Client["hookFile"]> {
  return (connection: AgentConnection, level: ConfigLevel): HookFile => {
    const { agent, windowsShell = "powershell", files } = lists.dialect;
    const path = level === "user" ? files.user() : files.project;
    const config: ConfigFile = {
      path,
      refuses: lists.refuses,
      boilerplate: lists.boilerplate,
      isNeverSetAside: true,
      keepsReceipt: true,
      allow: (data) =>
        putOurs(data, lists, (event) => buildHookCommand({ home: connection.home, agent, event, level, windowsShell })),
      revoke(data) {
        for (const event of eventsIn(data)) dropOurs(data, event);
      },
    };
    return {
      path,
      install: () => installConfig(connection, config),
      remove: () => uninstallConfig(connection, config),
      state() {
        const data = readConfigFile(new UserFile(connection, path));
        if (data instanceof Error) return "invalid";
        const counts = eventsIn(data).map((event) => oursAt(data, event).length);
        try {
          if (!wouldChange(data, config.allow)) return "ok";
          return counts.some((count) => count > 1) ? "doubled" : counts.includes(1) ? "outdated" : "missing";
        } catch (error) {
          if (error instanceof SyntaxError) return "invalid";
          throw error;
        }
      },
    };
  };
}
