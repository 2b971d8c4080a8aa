import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { readGlobalConfig, updateGlobalConfig } from "../../config/files/global-config.ts";
import { checkName } from "../../config/names.ts";
import { findRepository, listRepositories, type Repository } from "../../config/repositories.ts";
import { findStagingServer, saveToken, type TeamServer } from "../../config/team-server.ts";
import { createContext } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { fingerprint } from "../../platform/hash.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { fetchSession, type TeamConnection } from "./connection.ts";

// A staging repository holds a team client's redacted chats and hand-offs for one user of one server. It has no git.

/** Finds the staging repository by its saved token, which works while the server is unreachable. */
export function findStaging(home: string, { url, token, repository }: TeamServer): Repository | undefined {
  return listRepositories(home, readGlobalConfig(home)).find(
    (staging) =>
      staging.server?.url === url &&
      staging.server.repository === repository &&
      findStagingServer(home, staging)?.token === token,
  );
}

async function createStaging(home: string, connection: TeamConnection): Promise<Repository> {
  const { url, repository, token } = connection.server;
  const server = { url, repository, user: checkName("user", (await fetchSession(connection)).user) };
  const name = `server-${fingerprint(JSON.stringify(server)).slice(0, 12)}`;
  const staging = await updateGlobalConfig(home, (config) => {
    const registration = { memoryDir: join("staging", name), ...config.repositories?.[name], server };
    config.repositories = { ...config.repositories, [name]: registration };
    return findRepository(home, config, name);
  });
  await saveToken(home, staging, token);
  return staging;
}

/** Returns the same call's context on the staging repository of the token's user, which is created if need be. */
export async function openStaging(context: Context, connection: TeamConnection): Promise<Context> {
  const { settings, caller, monitor, indexes } = context;
  const staging = findStaging(settings.home, connection.server) ?? (await createStaging(settings.home, connection));
  const user = staging.server?.user;
  if (caller.user !== undefined && caller.user !== user)
    throw new AmsError("FORBIDDEN", `The token is ${user}'s, and it decides the user.`, "Leave --user out.");
  mkdirSync(staging.root, { recursive: true });
  const config = { ...settings.config, repositories: readGlobalConfig(settings.home).repositories };
  return createContext({ ...settings, config }, { ...caller, repository: staging.name, user, monitor, indexes });
}

/** Remembers what the server has acknowledged. This only saves work: sending something again stores nothing twice. */
export class SentLog<Entry> {
  readonly entries: Map<string, Entry>;
  readonly #key: string;

  constructor(
    private readonly store: MemoryStore,
    what: string,
  ) {
    this.#key = `${what} sent from ${store.scope.repository.name}`;
    this.entries = new Map(getState<[string, Entry][]>(store.home, this.#key));
  }

  save(): void {
    setState(this.store.home, this.#key, [...this.entries]);
  }
}
