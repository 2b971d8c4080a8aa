import { join } from "node:path";
import { AmsError } from "../platform/errors.ts";
import { absolutePath } from "../platform/paths.ts";
import type { GlobalConfig } from "./global-config.ts";

export interface Repository {
  readonly name: string;
  /** The folder that holds the Markdown. */
  readonly root: string;
  /** Its indexes, a folder for each user. */
  readonly indexDir: string;
}

/** Exists on every machine, registered or not. */
export const defaultRepositoryName = "default_repo";

export function listRepositories(home: string, config: GlobalConfig): Repository[] {
  const entries = { [defaultRepositoryName]: { memoryDir: join("repositories", "default") }, ...config.repositories };
  return Object.entries<{ memoryDir: string; indexDir?: string }>(entries).map(([name, { memoryDir, indexDir }]) => ({
    name,
    root: absolutePath(memoryDir, home),
    indexDir: absolutePath(indexDir || join("index", name), home),
  }));
}

/** The named repository, else the active one. */
export function findRepository(home: string, config: GlobalConfig, name?: string): Repository {
  const wanted = name ?? config.activeRepository ?? defaultRepositoryName;
  const known = listRepositories(home, config);
  const repository = known.find((candidate) => candidate.name === wanted);
  if (repository) return repository;
  throw new AmsError(
    "UNKNOWN_REPOSITORY",
    `No repository is named ${JSON.stringify(wanted)}. Known: ${known.map((one) => one.name).join(", ")}.`,
    "Register it with `ams repo add NAME DIR`, or choose another with `ams repo use NAME`.",
  );
}
