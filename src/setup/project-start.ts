import * as z from "zod";
import { setProjectUser, updateGlobalConfig } from "../config/files/global-config.ts";
import { type Checkout, checkoutAt } from "../config/projects/checkout.ts";
import { resolveMemoryTarget } from "../config/scope.ts";
import { DaemonStatus, readDaemonStatus } from "../daemon-client/status.ts";
import { reloadContext } from "../operations/context.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { perform } from "../operations/perform.ts";
import { flag } from "../operations/schemas.ts";
import { checkoutToSetUp } from "../projects/init.ts";
import { projectInit } from "../projects/operations.ts";
import { chooseActiveUser } from "../users/active-user.ts";
import { installAgent } from "./agent-operations.ts";

export const projectStart = defineOperation({
  name: "project_start",
  summary: "Set up this project, start the daemon and connect the coding agents",
  command: "project start",
  suggests: installAgent.suggests,
  aliases: ["start"],
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    ...installAgent.input.omit({ print: true }).shape,
    ...projectInit.input.omit({ instructions: true }).shape,
    github: flag("give a new repository a private remote; --no-github skips the question"),
  }),
  output: projectInit.output.extend({
    ...installAgent.output.pick({ passed: true, url: true, agents: true, pre_allowed: true }).shape,
    daemon: DaemonStatus,
  }),
  async run({ agent, hooks, shared, transport, github, ...init }, commandContext) {
    const [{ chooseRepository }, { startDaemon }] = await Promise.all([
      import("./choose-repository.ts"),
      import("../daemon-client/lifecycle.ts"),
    ]);
    const checkout = checkoutToSetUp(commandContext, init.here);
    // With `print`, this writes nothing. It rejects an unknown agent before anything is changed.
    await perform(installAgent, { agent, print: true }, reloadContext(commandContext, { checkout }));
    const asUser = reloadContext(commandContext, { user: await chooseActiveUser(commandContext) });
    const repository = await chooseRepository(asUser, checkout, github);
    const inRepository = reloadContext(asUser, {}, { repository });
    const project = await perform(projectInit, { ...init, instructions: false }, inRepository);
    await rememberUser(inRepository, checkout);

    // The daemon starts first, because the agents' settings need its port.
    const context = reloadContext(inRepository, { checkout: checkoutAt(checkout.folder) });
    await startDaemon(context.settings);
    const { passed, url, agents, instructions, pre_allowed } = await perform(
      installAgent,
      { agent, hooks, shared, transport },
      context,
    );
    return {
      ...project,
      passed,
      url,
      agents,
      instructions,
      pre_allowed,
      daemon: await readDaemonStatus(context.settings),
    };
  },
});

/** The daemon has neither this command's flags nor its variables, so a user that they name is remembered. */
async function rememberUser({ settings, caller }: Context, { mainFolder }: Checkout): Promise<void> {
  if (resolveMemoryTarget(settings, caller).repository.server) return; // The server's token decides the user.
  const user = caller.user ?? settings.user;
  await updateGlobalConfig(settings.home, (config) =>
    setProjectUser(config, mainFolder, user === config.activeUser ? undefined : user),
  );
}
