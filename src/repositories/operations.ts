import { existsSync, renameSync } from "node:fs";
import { uniq } from "es-toolkit";
import * as z from "zod";
import { type GlobalConfig, updateGlobalConfig } from "../config/files/global-config.ts";
import { mergeConfig } from "../config/files/preferences.ts";
import { relayPolicies, sharedPolicies } from "../config/files/repo-file.ts";
import { checkName } from "../config/names.ts";
import {
  bindProject,
  defaultRepositoryName,
  ensureRegistration,
  findRepository,
  listRegistrations,
  listRepositories,
  type Repository,
  resolveRepository,
} from "../config/repositories.ts";
import { resolveScope } from "../config/scope.ts";
import { defineOperation } from "../operations/operation.ts";
import { agent, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { realPath } from "../platform/fs/paths.ts";
import { stripCredentials } from "../platform/git-url.ts";

export const repositoryName = text(200).describe("the repository's name");
export const RepositoryDescription = z.object({
  name: z.string(),
  memory_dir: z.string(),
  index_dir: z.string(),
  github_url: z.string().nullable(),
  locations: z.array(z.string()),
  attached: z.array(z.string()),
});

export function describeRepository(
  { name, root, indexDir }: Repository,
  config: GlobalConfig,
): z.output<typeof RepositoryDescription> {
  const { githubUrl, locations = [], attached = [] } = listRegistrations(config).get(name) ?? {};
  return {
    name,
    memory_dir: root,
    index_dir: indexDir,
    github_url: githubUrl ? stripCredentials(githubUrl) : null,
    locations,
    attached,
  };
}

/** Without regard to case: on most desktops the two would share an index folder. */
export function requireFreeName(home: string, config: GlobalConfig, name: string): void {
  const wanted = checkName("repository", name).toLowerCase();
  const taken = listRepositories(home, config).find((known) => known.name.toLowerCase() === wanted);
  if (!taken) return;
  const fix = `Run \`ams repo use ${taken.name}\` to use it, or choose another name.`;
  throw new AmsError("REPOSITORY_EXISTS", `A repository named ${taken.name} is already at ${taken.root}.`, fix, {
    repository: describeRepository(taken, config),
  });
}

export const repoList = defineOperation({
  name: "repo_list",
  summary: "List the repositories of this machine",
  command: "repo list",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({
    active: z.string(),
    repositories: z.array(RepositoryDescription.extend({ active: z.boolean() })),
  }),
  async run(_input, { settings: { home, config } }) {
    const active = config.activeRepository ?? defaultRepositoryName;
    return {
      active,
      repositories: listRepositories(home, config).map((one) => ({
        ...describeRepository(one, config),
        active: one.name === active,
      })),
    };
  },
});

export const repoCurrent = defineOperation({
  name: "repo_current",
  summary: "Show the repository that commands use here",
  command: "repo current",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: RepositoryDescription,
  run: async (_input, { settings, caller }) =>
    describeRepository(resolveScope(settings, caller).repository, settings.config),
});

export const repoUse = defineOperation({
  name: "repo_use",
  summary: "Make a repository the default, and this project's",
  command: "repo use <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: repositoryName }),
  output: RepositoryDescription,
  run: ({ name }, { settings: { home, checkout } }) =>
    updateGlobalConfig(home, (config) => {
      const repository = findRepository(home, config, name);
      config.activeRepository = name;
      // A folder that was never set up follows the default, and goes on doing so.
      if (checkout && (checkout.config || resolveRepository(home, config, checkout).name !== name))
        bindProject(home, config, repository, checkout);
      return describeRepository(repository, config);
    }),
});

export const repoRename = defineOperation({
  name: "repo_rename",
  summary: "Give a repository another name on this machine",
  command: "repo rename <name> <new_name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: repositoryName, new_name: text(200).describe("its new name") }),
  output: RepositoryDescription,
  run: ({ name, new_name }, { settings: { home } }) =>
    updateGlobalConfig(home, (config) => {
      const old = findRepository(home, config, name);
      requireFreeName(home, config, new_name);
      if (name === defaultRepositoryName) {
        throw new AmsError(
          "INVALID_INPUT",
          `${name} is built in, and keeps its name.`,
          `Give its folder a second one: ams repo add ${new_name} ${old.root}`,
        );
      }
      const rename = (one: string) => (one === name ? new_name : one);
      const entries = Object.entries(config.repositories ?? {});
      config.repositories = Object.fromEntries(
        entries.map(([key, entry]) => [rename(key), { ...entry, attached: entry.attached?.map(rename) }]),
      );
      config.activeRepository &&= rename(config.activeRepository);
      const renamed = findRepository(home, config, new_name);
      if (existsSync(old.indexDir) && !existsSync(renamed.indexDir)) renameSync(old.indexDir, renamed.indexDir);
      return describeRepository(renamed, config);
    }),
});

export const repoAttach = defineOperation({
  name: "repo_attach",
  summary: "Search another repository's shared notes beside this one",
  command: "repo attach <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: repositoryName }),
  output: RepositoryDescription,
  run: ({ name }, { settings, caller }) =>
    updateGlobalConfig(settings.home, (config) => {
      const { repository } = resolveScope(settings, caller);
      if (realPath(findRepository(settings.home, config, name).root) === realPath(repository.root))
        throw new AmsError(
          "INVALID_INPUT",
          `${name} is the repository in use.`,
          "Choose your own with `ams repo use NAME`, then attach the team's.",
        );
      const registration = ensureRegistration(config, repository);
      registration.attached = uniq([...(registration.attached ?? []), name]);
      return describeRepository(repository, config);
    }),
});

export const repoDetach = defineOperation({
  name: "repo_detach",
  summary: "Stop searching an attached repository",
  command: "repo detach <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: repositoryName }),
  output: RepositoryDescription,
  run: ({ name }, { settings, caller }) =>
    updateGlobalConfig(settings.home, (config) => {
      const { repository } = resolveScope(settings, caller);
      const registration = ensureRegistration(config, repository);
      if (!registration.attached?.includes(name)) findRepository(settings.home, config, name);
      registration.attached = registration.attached?.filter((other) => other !== name);
      return describeRepository(repository, config);
    }),
});

export const repoPolicy = defineOperation({
  name: "repo_policy",
  summary: "Show or set the rules that the repository holds its users to",
  command: "repo policy",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    relayed: z.enum(relayPolicies).optional().describe("whether a decision counts when an agent relays it"),
    shared: z.enum(sharedPolicies).optional().describe("whether `ams write` to shared/memory needs a review"),
    agent,
  }),
  output: z.object({ name: z.string(), relayed: z.enum(relayPolicies), shared: z.enum(sharedPolicies) }),
  async run({ relayed, shared }, context) {
    const { scope } = context;
    let { file } = scope.policy;
    if (relayed || shared) {
      const [{ openStore, queueCommit, actorOf }, { editRepoFile }, { prepareForSync }, { requirePerson }] =
        await Promise.all([
          import("../transactions/write-context.ts"),
          import("../store/repository.ts"),
          import("../sync/sync.ts"),
          import("../transactions/actor.ts"),
        ]);
      const store = await openStore(context, scope);
      if (relayed === "accept" || shared === "direct")
        requirePerson({ store, actor: actorOf(context, scope) }, "ams repo policy");
      await prepareForSync(store, {});
      const changes = { ...(relayed && { review: { relayed } }), ...(shared && { shared: { writePolicy: shared } }) };
      file = await store.withLock("files", () => editRepoFile(store, (current) => mergeConfig(current, changes)));
      queueCommit(context, store, "Change the repository's policy");
    }
    return {
      name: scope.repository.name,
      relayed: file?.review?.relayed ?? "accept",
      shared: file?.shared?.writePolicy ?? "review",
    };
  },
});
