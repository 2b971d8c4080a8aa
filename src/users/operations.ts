import * as z from "zod";
import { setProjectUser, updateGlobalConfig } from "../config/files/global-config.ts";
import { checkName } from "../config/names.ts";
import { findProjectUser, setRepositoryUser } from "../config/repositories.ts";
import { loginName, requestedUser, resolveMemoryTarget, resolveScope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { flag, text } from "../operations/schemas.ts";
import { MemoryStore } from "../store/memory-store.ts";

const User = z.object({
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

export const userUse = defineOperation({
  name: "user_use",
  summary: "Choose the memory user of this machine",
  command: "user use <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name: text(200).describe("the user's name"),
    claim: flag("the repository's folder of that name is yours, though git's e-mail address does not show it"),
  }),
  output: User,
  async run({ name, claim }, context) {
    if (claim) await claimUser(context, name);
    return { user: await setActiveUser(context.settings, name), source: "configuration" as const };
  },
});

async function claimUser({ settings, caller, monitor }: Context, name: string): Promise<void> {
  const scope = resolveScope(settings, { repository: caller.repository, user: name });
  const { repository, user: former } = scope;
  await updateGlobalConfig(settings.home, (config) => setRepositoryUser(config, repository, name, name));
  if (former === name || repository.server) return;
  const { removeUnusedUser } = await import("../sync/user-identity.ts");
  const store = new MemoryStore({ ...scope, user: name }, settings.home);
  if (await store.withLock("files", () => removeUnusedUser(store, former))) return;
  monitor.say?.(
    `The folder users/${former} is in use and stays, so the remote counts as shared. If only you read it, run \`ams sync --records share --repo ${repository.name}\`.`,
  );
}

export const userRename = defineOperation({
  name: "user_rename",
  summary: "Rename your folder in this repository, before it is first synced",
  command: "user rename <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: text(200).describe("your new name there") }),
  output: User,
  async run({ name }, context) {
    const { openStore, queueCommit } = await import("../transactions/write-context.ts");
    const { renameUser } = await import("../sync/user-identity.ts");
    const { settings, caller, scope } = context;
    const store = await openStore(context, scope);
    await store.withLock("files", async () => {
      await renameUser(store, checkName("user", name));
      await updateGlobalConfig(settings.home, (config) =>
        setRepositoryUser(config, scope.repository, requestedUser(settings, caller), name),
      );
    });
    queueCommit(
      context,
      new MemoryStore({ ...scope, user: name }, settings.home),
      `Rename ${scope.user} to ${name}`,
      store.changed,
    );
    return { user: name, source: "repository" as const };
  },
});

export const userCurrent = defineOperation({
  name: "user_current",
  summary: "Show the memory user",
  command: "user current",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: User,
  async run(_input, { settings, caller }): Promise<z.output<typeof User>> {
    const { home, user, config, checkout } = settings;
    const place = resolveMemoryTarget(settings, caller);
    if (!place.repository.server && place.user !== requestedUser(settings, caller))
      return { user: place.user, source: "repository" };
    if (caller.user !== undefined) return { user: checkName("user", caller.user), source: "flag" };
    if (user === undefined) return { user: loginName(), source: "login" };
    if (checkout && user === findProjectUser(home, config, checkout)) return { user, source: "project" };
    return { user: checkName("user", user), source: user === config.activeUser ? "configuration" : "environment" };
  },
});
