import * as z from "zod";
import { setProjectUser, updateGlobalConfig } from "../config/files/global-config.ts";
import { checkName, namePattern, nameRule } from "../config/names.ts";
import { findProjectUser } from "../config/repositories.ts";
import { loginName, requestedUser, resolveMemoryTarget } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import type { Context } from "../operations/operation.ts";

// Which memory user this machine acts as. Set-up imports this at start-up, so it stays apart from user-folders.ts.

export const ActiveUser = z.object({
  user: z.string(),
  source: z.enum(["flag", "environment", "project", "configuration", "login", "repository"]),
});

export async function setActiveUser({ home, checkout }: Settings, name: string): Promise<string> {
  return updateGlobalConfig(home, (config) => {
    if (checkout) setProjectUser(config, checkout.mainFolder, undefined);
    config.activeUser = checkName("user", name);
    return name;
  });
}

/** Returns the machine's user, and asks a person for a name if none has been chosen. */
export async function chooseActiveUser(context: Context): Promise<string | undefined> {
  const { settings, caller } = context;
  const answer = (caller.user ?? settings.user) === undefined ? await askForUser(context) : undefined;
  return answer === undefined ? settings.user : setActiveUser(settings, answer);
}

async function askForUser({ caller, monitor }: Context): Promise<string | undefined> {
  for (;;) {
    const answer = await caller.person?.ask(`Choose an AMS memory username [${loginName()}]: `);
    const name = answer?.trim() === "" ? loginName() : answer?.trim();
    if (name === undefined || namePattern.test(name)) return name;
    monitor.say?.(nameRule);
  }
}

/** Says who the user is, and which setting made them so. */
export function describeActiveUser({ settings, caller }: Context): z.output<typeof ActiveUser> {
  const { home, user, config, checkout } = settings;
  const target = resolveMemoryTarget(settings, caller);
  if (!target.repository.server && target.user !== requestedUser(settings, caller))
    return { user: target.user, source: "repository" };
  if (caller.user !== undefined) return { user: checkName("user", caller.user), source: "flag" };
  if (user === undefined) return { user: loginName(), source: "login" };
  if (checkout && user === findProjectUser(home, config, checkout)) return { user, source: "project" };
  return { user: checkName("user", user), source: user === config.activeUser ? "configuration" : "environment" };
}
