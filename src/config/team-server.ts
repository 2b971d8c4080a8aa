import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AmsError } from "../platform/errors.ts";
import { replaceFile } from "../platform/fs/durable.ts";
import { type Repository, resolveRepository } from "./repositories.ts";
import type { Settings } from "./settings.ts";

// Which team server a laptop uses. Only the environment and the global configuration say, never a project's own file.

export interface TeamServer {
  /** With no slash at its end. */
  readonly url: string;
  readonly token: string | undefined;
  /** Of the server's. Without it, the server chooses. */
  readonly repository: string | undefined;
}

/** No message quotes the value, which may hold a password. */
export function checkServerUrl(written: string): string {
  const url = URL.canParse(written.trim()) ? new URL(written.trim()) : undefined;
  const fix = "Give the server's address, such as https://ams.example.com, and the token in AMS_TOKEN.";
  if (!url || !["http:", "https:"].includes(url.protocol))
    throw new AmsError("INVALID_CONFIG", "AMS_URL is not an http:// or https:// address.", fix);
  if (url.username || url.password || url.search || url.hash)
    throw new AmsError("INVALID_CONFIG", "AMS_URL must have no user, password, query or fragment.", fix);
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function checkToken(written = ""): string | undefined {
  if (/^[!-~]*$/.test(written.trim())) return written.trim() || undefined;
  const fix = "Set it to what `ams token create` printed.";
  throw new AmsError("INVALID_CONFIG", "AMS_TOKEN has a space or a character that no token has.", fix);
}

/** Beside the repositories and not in one, so that no back-up has it. */
const tokenFile = (home: string, { name }: Repository) => join(home, "state", "servers", `${name}.token`);

/** For the daemon and for desktop applications, which have none of the shell's variables. */
export function saveToken(home: string, staging: Repository, token = ""): Promise<void> {
  return replaceFile(tokenFile(home, staging), token, { mode: 0o600 });
}

/** The server that a staging repository stands for. Undefined for any other repository. */
export function findStagingServer(home: string, repository: Repository): TeamServer | undefined {
  if (!repository.server) return undefined;
  const file = tokenFile(home, repository);
  const token = existsSync(file) ? checkToken(readFileSync(file, "utf8")) : undefined;
  return { url: repository.server.url, repository: repository.server.repository, token };
}

/**
 * The one in AMS_URL, else the one that the project was set up with: a shell without the variable must not get the
 * staging repository for an answer. With AMS_URL, `repository` is one of the server's; without, of this machine's.
 */
export function resolveTeamServer(
  { home, config, checkout }: Settings,
  repository?: string,
  env: NodeJS.ProcessEnv = process.env,
): TeamServer | undefined {
  const hasStaging = Object.values(config.repositories ?? {}).some(({ server }) => server);
  const bound = hasStaging ? findStagingServer(home, resolveRepository(home, config, checkout)) : undefined;
  if (!env.AMS_URL) return repository === undefined ? bound : undefined;
  const url = checkServerUrl(env.AMS_URL);
  // A saved token goes only to the address that it was saved for.
  const saved = bound?.url === url ? bound : undefined;
  return { url, token: checkToken(env.AMS_TOKEN) ?? saved?.token, repository: repository ?? saved?.repository };
}
