import * as z from "zod";
import { relayPolicies, sharedPolicies } from "../config/files/repo-file.ts";
import { defineOperation } from "../operations/operation.ts";
import { text } from "../operations/schemas.ts";
import {
  GitHubOutcome,
  RepoAddInput,
  RepoImportInput,
  RepoPolicyInput,
  RepositoryDescription,
  repositoryName,
} from "./schemas.ts";

const loadRegistrations = () => import("./registrations.ts");

export const repoAdd = defineOperation({
  name: "repo_add",
  summary: "Create a memory repository, or adopt a folder of Markdown as one",
  command: "repo add <name> <dir> [index_dir]",
  surfaces: ["cli"],
  effect: "write",
  input: RepoAddInput,
  output: RepositoryDescription.extend({ created: z.boolean(), github: GitHubOutcome }),
  run: async (input, context) => (await import("./add.ts")).addRepository(context, input),
});

export const repoImport = defineOperation({
  name: "repo_import",
  summary: "Clone a memory repository, and register it",
  command: "repo import <name> <url>",
  surfaces: ["cli"],
  effect: "write",
  input: RepoImportInput,
  output: RepositoryDescription.extend({
    user: z.string(),
    dry_run: z.boolean(),
    actions: z.array(z.enum(["clone", "reuse", "set_remote", "add_user", "register"])),
  }),
  run: async (input, context) => (await import("./add.ts")).importRepository(context, input),
});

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
  run: async (_input, context) => (await loadRegistrations()).describeAllRepositories(context),
});

export const repoCurrent = defineOperation({
  name: "repo_current",
  summary: "Show the repository that commands use here",
  command: "repo current",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: RepositoryDescription,
  run: async (_input, context) => (await loadRegistrations()).describeCurrentRepository(context),
});

export const repoUse = defineOperation({
  name: "repo_use",
  summary: "Use a repository by default, and in this project",
  command: "repo use <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: repositoryName }),
  output: RepositoryDescription,
  run: async ({ name }, context) => (await loadRegistrations()).useRepository(context, name),
});

export const repoRename = defineOperation({
  name: "repo_rename",
  summary: "Give a repository another name on this machine",
  command: "repo rename <name> <new_name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: repositoryName, new_name: text(200).describe("its new name") }),
  output: RepositoryDescription,
  run: async ({ name, new_name }, context) => (await loadRegistrations()).renameRepository(context, name, new_name),
});

export const repoAttach = defineOperation({
  name: "repo_attach",
  summary: "Search another repository's shared notes beside this one",
  command: "repo attach <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: repositoryName }),
  output: RepositoryDescription,
  run: async ({ name }, context) => (await loadRegistrations()).attachRepository(context, name),
});

export const repoDetach = defineOperation({
  name: "repo_detach",
  summary: "Stop searching an attached repository",
  command: "repo detach <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name: repositoryName }),
  output: RepositoryDescription,
  run: async ({ name }, context) => (await loadRegistrations()).detachRepository(context, name),
});

export const repoPolicy = defineOperation({
  name: "repo_policy",
  summary: "Show or set the repository's rules for approvals and shared notes",
  command: "repo policy",
  surfaces: ["cli"],
  effect: "write",
  input: RepoPolicyInput,
  output: z.object({ name: z.string(), relayed: z.enum(relayPolicies), shared: z.enum(sharedPolicies) }),
  async run(input, context) {
    const { scope } = context;
    const file =
      input.relayed || input.shared
        ? await (await import("./policy.ts")).changePolicy(context, input)
        : scope.policy.file;
    return {
      name: scope.repository.name,
      relayed: file?.review?.relayed ?? "accept",
      shared: file?.shared?.writePolicy ?? "review",
    };
  },
});
