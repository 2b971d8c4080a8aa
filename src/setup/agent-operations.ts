import * as z from "zod";
import { clients, isSetUpByDefault } from "../agents/clients/index.ts";
import { projectServerEntry, serverName } from "../agents/config/server-entry.ts";
import { readGlobalConfig } from "../config/files/global-config.ts";
import { updateProjectConfig } from "../config/files/project-config.ts";
import { checkoutAt } from "../config/projects/checkout.ts";
import { isRegistered, resolveRepository } from "../config/repositories.ts";
import { defineOperation } from "../operations/operation.ts";
import { perform } from "../operations/perform.ts";
import { FileChange, flag } from "../operations/schemas.ts";
import { checkoutToSetUp } from "../projects/init.ts";
import { projectInit } from "../projects/operations.ts";
import {
  AgentFiles,
  agentField,
  agentSuggestions,
  applyHooksFlag,
  ConnectedAgent,
  hooksField,
  noFileSkipped,
  selectClients,
} from "./inputs.ts";

const agent = agentField(clients);

export const installAgent = defineOperation({
  name: "project_install_agent",
  summary: "Connect coding agents to this project's memory",
  command: "project install-agent",
  suggests: agentSuggestions(clients),
  aliases: ["install-agent"],
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    agent,
    hooks: hooksField,
    shared: flag("also write .mcp.json, which several clients read"),
    transport: z.enum(["http"]).optional().describe("how agents reach the daemon"),
    print: flag("write nothing; show the entry for any other client"),
  }),
  output: z.object({
    /** False if a client's file had to be skipped. */
    passed: z.boolean(),
    folder: z.string(),
    url: z.string(),
    agents: z.array(ConnectedAgent),
    instructions: z.array(FileChange),
    pre_allowed: z.array(z.string()),
    /** With `print`. */
    mcpServers: z.record(z.string(), z.unknown()).optional(),
    stdio: z.record(z.string(), z.unknown()).optional(),
    registered: z.boolean().optional(),
  }),
  async run({ agent, hooks, shared, print }, context) {
    const { buildAgentConnection, installShim } = await import("../agents/install/connection.ts");
    const { installForProject } = await import("../agents/install/install.ts");
    const { isSetUp } = await import("../agents/install/inspect.ts");
    const { settings, caller } = context;
    const checkout = checkoutToSetUp(context);
    const connection = await buildAgentConnection(settings, checkout.folder, caller.repository);
    const { folder, url, proxy, tools } = connection;
    const named = selectClients(
      clients,
      agent,
      (client) => client.installPolicy !== "on request" || isSetUp(client, connection),
    );
    const chosen = named ?? clients.filter((client) => isSetUpByDefault(client) || isSetUp(client, connection));
    // Read again: `project start` has bound the project since the settings were loaded.
    const config = readGlobalConfig(settings.home);
    const registered = isRegistered(settings.home, config, checkout);
    const connectionFields = { folder, url, pre_allowed: [...tools.preAllowed] };
    if (print) {
      const mcpServers = { [serverName]: projectServerEntry("mcpServers", connection, { type: "http" }).entry };
      return { passed: true, ...connectionFields, agents: [], instructions: [], mcpServers, stdio: proxy, registered };
    }
    // The daemon serves only projects that are bound to a repository.
    if (
      !registered ||
      (caller.repository && caller.repository !== resolveRepository(settings.home, config, checkout).name)
    )
      await perform(projectInit, { instructions: false }, context);
    const projectConfig = checkoutAt(folder).config;
    const withoutHooks = applyHooksFlag(projectConfig?.withoutHooks, hooks, named);
    if (withoutHooks.length !== (projectConfig?.withoutHooks?.length ?? 0))
      await updateProjectConfig(folder, {
        ...projectConfig,
        withoutHooks: withoutHooks.length > 0 ? withoutHooks : undefined,
      });
    if (chosen.some((client) => client.hookFile && !withoutHooks.includes(client.name))) await installShim(settings);
    const { agents, instructions } = await installForProject(chosen, connection, { shared, withoutHooks });
    return { passed: noFileSkipped(agents), ...connectionFields, agents, instructions };
  },
});

export const uninstallAgent = defineOperation({
  name: "project_uninstall_agent",
  summary: "Take AMS out of the agents' files; the memory stays",
  command: "project uninstall-agent",
  suggests: agentSuggestions(clients),
  aliases: ["uninstall-agent"],
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    agent,
    duplicates: flag("keep the project's entry, and remove the others for AMS, in per-user files too"),
  }),
  output: z.object({
    passed: z.boolean(),
    folder: z.string(),
    agents: z.array(AgentFiles),
    instructions: z.array(FileChange),
  }),
  async run({ agent, duplicates }, context) {
    const { buildAgentConnection } = await import("../agents/install/connection.ts");
    const { removeDuplicateEntries, uninstallFromProject } = await import("../agents/install/install.ts");
    const chosen = selectClients(clients, agent, () => true) ?? clients;
    const connection = await buildAgentConnection(context.settings, checkoutToSetUp(context).folder);
    const { agents, instructions } = await (duplicates ? removeDuplicateEntries : uninstallFromProject)(
      chosen,
      connection,
    );
    return {
      passed: noFileSkipped(agents),
      folder: connection.folder,
      agents: agents.filter(({ files }) => files.length > 0),
      instructions,
    };
  },
});
