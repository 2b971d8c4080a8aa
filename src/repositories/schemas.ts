import * as z from "zod";
import { relayPolicies, sharedPolicies } from "../config/files/repo-file.ts";
import { agent, dry_run, flag, text } from "../operations/schemas.ts";

export const repositoryName = text(200).describe("the repository's name");
export const RepositoryDescription = z.object({
  name: z.string(),
  memory_dir: z.string(),
  index_dir: z.string(),
  github_url: z.string().nullable(),
  locations: z.array(z.string()),
  attached: z.array(z.string()),
});
export type RepositoryDescription = z.infer<typeof RepositoryDescription>;

/** Whether a GitHub remote was created, and if not, why. */
export const GitHubOutcome = z.object({
  created: z.boolean(),
  url: z.string().optional(),
  reason: z.string().optional(),
});
export type GitHubOutcome = z.infer<typeof GitHubOutcome>;

export const RepoAddInput = z.strictObject({
  name: repositoryName,
  dir: text(4000).describe("its folder; files already there are never changed"),
  index_dir: text(4000).optional().describe("where to keep its index (default: under AMS_HOME)"),
  github: flag("make a private remote with the GitHub CLI; --no-github skips the question"),
});
export type RepoAddInput = z.output<typeof RepoAddInput>;

export const RepoImportInput = z.strictObject({
  name: repositoryName,
  url: text(2000).describe("https, ssh or a local path, with no credentials"),
  dir: text(4000).optional().describe("where to clone it (default: under AMS_HOME)"),
  dry_run,
  force: flag("update the remote of a repository that has this name"),
});
export type RepoImportInput = z.output<typeof RepoImportInput>;

export const RepoPolicyInput = z.strictObject({
  relayed: z.enum(relayPolicies).optional().describe("whether an agent may pass on its user's approval"),
  shared: z.enum(sharedPolicies).optional().describe("whether `ams write` to shared/memory needs a review"),
  agent,
});
export type RepoPolicyInput = z.output<typeof RepoPolicyInput>;
