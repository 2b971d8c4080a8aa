import type { Link } from "../../client/team-server.ts";
import { identityOf } from "../../config/project-identity.ts";
import type { TeamServer } from "../../config/team-server.ts";
import type { Context } from "../../operations/operation.ts";

/** AMS_USER is not sent: the token decides the user. Nor is anything of a project that has memory off. */
export function linkFor({ settings, caller, monitor }: Context, server: TeamServer): Link {
  const { checkout, home, config } = settings;
  const project = checkout && config.enabled !== false ? identityOf(checkout, home) : undefined;
  return { server, project, user: caller.user, agent: caller.agent, signal: monitor.signal };
}
