import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AmsError } from "../platform/errors.ts";
import { replaceFile } from "../platform/fs/durable.ts";
import { type Repository, resolveRepository } from "./repositories.ts";
import type { Settings } from "./settings.ts";

// Decides which team server a team client uses. Only the environment and the global configuration can set it, never a
// project's own file.

export interface TeamServer {
  /** The server's address, without a trailing slash. */
  readonly url: string;
  readonly token: string | undefined;
  /** The name of a repository on the server. If it is undefined, the server chooses. */
  readonly repository: string | undefined;
}

/** Errors never quote the value, because it may hold a password. */
export function checkServerUrl(text: string): string {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  const fix = "Give the server's address, such as https://ams.example.com, and the token in AMS_TOKEN.";
  if (!url || !["http:", "https:"].includes(url.protocol))
    throw new AmsError("INVALID_CONFIG", "AMS_URL is not an http:// or https:// address.", fix);
  if (url.username || url.password || url.search || url.hash)
    throw new AmsError("INVALID_CONFIG", "AMS_URL must have no user, password, query or fragment.", fix);
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function checkToken(text = ""): string | undefined {
  if (/^[!-~]*$/.test(text.trim())) return text.trim() || undefined;
  const fix = "Set it to what `ams token create` printed.";
  throw new AmsError("INVALID_CONFIG", "AMS_TOKEN has a space or a character that no token has.", fix);
}

/** The token is kept outside the repositories, so that no backup contains it. */
const tokenFile = (home: string, { name }: Repository) => join(home, "state", "servers", `${name}.token`);

/** Saves the token for the daemon and for desktop applications, which do not have the shell's variables. */
export function saveToken(home: string, staging: Repository, token = ""): Promise<void> {
  return replaceFile(tokenFile(home, staging), token, { mode: 0o600 });
}

/**
 * A staging repository holds what is waiting to go to a team server. This returns that server, or undefined for an
 * ordinary repository.
 */
export function findStagingServer(home: string, repository: Repository): TeamServer | undefined {
  if (!repository.server) return undefined;
  const file = tokenFile(home, repository);
  const token = existsSync(file) ? checkToken(readFileSync(file, "utf8")) : undefined;
  return { url: repository.server.url, repository: repository.server.repository, token };
}

/**
 * Returns the server in AMS_URL, or else the server that the project was set up with, so that a shell without the
 * variable does not answer from the staging repository. With AMS_URL, `repository` names a repository on the server;
 * without it, a local one.
 */
export function resolveTeamServer(
  { home, config, checkout }: Settings,
  repository?: string,
  env: NodeJS.ProcessEnv = process.env,
): TeamServer | undefined {
  const hasStaging = Object.values(config.repositories ?? {}).some(({ server }) => server);
  const projectServer = hasStaging ? findStagingServer(home, resolveRepository(home, config, checkout)) : undefined;
  if (!env.AMS_URL) return repository === undefined ? projectServer : undefined;
  const url = checkServerUrl(env.AMS_URL);
  // A saved token goes only to the address that it was saved for.
  const saved = projectServer?.url === url ? projectServer : undefined;
  return { url, token: checkToken(env.AMS_TOKEN) ?? saved?.token, repository: repository ?? saved?.repository };
}
