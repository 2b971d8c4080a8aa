import { statSync } from "node:fs";
import * as z from "zod";
import { updateGlobalConfig } from "../config/global-config.ts";
import { checkName } from "../config/names.ts";
import { findRepository, listRepositories, type Repository } from "../config/repositories.ts";
import { resolveScope } from "../config/scope.ts";
import { createOrAdopt } from "../ledger/repository.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath } from "../platform/paths.ts";
import { defineOperation } from "./operation.ts";
import { text } from "./schemas.ts";

const name = text(200).describe("the repository's name");
const Description = z.object({ name: z.string(), memory_dir: z.string(), index_dir: z.string() });

function describe({ name, root, indexDir }: Repository): z.output<typeof Description> {
  return { name, memory_dir: root, index_dir: indexDir };
}

function checkIndexDir({ name, indexDir }: Repository, all: readonly Repository[]): void {
  const sharer = all.find((other) => other.name !== name && other.indexDir === indexDir);
  const isFile = statSync(indexDir, { throwIfNoEntry: false })?.isDirectory() === false;
  if (!sharer && !isFile) return;
  const problem = sharer ? `already holds the index of ${sharer.name}` : "is a file, not a folder";
  throw new AmsError("INVALID_INPUT", `${indexDir} ${problem}.`, "Name another INDEX_DIR, or leave it out.");
}

export const repoAdd = defineOperation({
  name: "repo_add",
  summary: "Create a memory repository, or adopt a folder of Markdown as one",
  command: "repo add <name> <dir> [index_dir]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name,
    dir: text(4000).describe("its folder; files already there are never changed"),
    index_dir: text(4000).optional().describe("where to keep its index (default: under AMS_HOME)"),
  }),
  output: Description.extend({ created: z.boolean() }),
  run: ({ name, dir, index_dir }, { settings, caller, monitor }) =>
    updateGlobalConfig(settings.home, async (config) => {
      // Without regard to case: on most desktops the two would share an index folder.
      const taken = listRepositories(settings.home, config).find(
        (known) => known.name.toLowerCase() === name.toLowerCase(),
      );
      if (taken) {
        const fix = `Run \`ams repo use ${taken.name}\` to use it, or choose another name.`;
        throw new AmsError("REPOSITORY_EXISTS", `A repository named ${taken.name} is already at ${taken.root}.`, fix);
      }
      const entry = { memoryDir: absolutePath(dir), indexDir: index_dir && absolutePath(index_dir) };
      config.repositories = { ...config.repositories, [checkName("repository", name)]: entry };
      const scope = resolveScope({ ...settings, config }, { repository: name, user: caller.user });
      checkIndexDir(scope.repository, listRepositories(settings.home, config));
      return { ...describe(scope.repository), created: (await createOrAdopt(scope, monitor)) === "created" };
    }),
});

export const repoUse = defineOperation({
  name: "repo_use",
  summary: "Make a repository the one that commands use by default",
  command: "repo use <name>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ name }),
  output: Description,
  run: ({ name }, { settings }) =>
    updateGlobalConfig(settings.home, (config) => {
      const repository = findRepository(settings.home, config, name);
      config.activeRepository = name;
      return describe(repository);
    }),
});
