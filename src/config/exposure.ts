import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AmsError } from "../platform/errors.ts";
import { replaceFile } from "../platform/fs/durable.ts";
import { isTokenValid, listTokens } from "./access-tokens.ts";
import type { Settings } from "./settings.ts";

/** Who can reach the daemon. It is fixed when the daemon starts. */
export interface Exposure {
  /** An address to listen on, besides 127.0.0.1. */
  readonly host: string | undefined;
  /** The address at which people reach the daemon through a proxy or a host name. */
  readonly publicUrl: URL | undefined;
  readonly requiresToken: boolean;
}

export function resolveExposure({ home, config }: Pick<Settings, "home" | "config">, env: NodeJS.ProcessEnv): Exposure {
  const configuredHost = env.AMS_HOST || config.daemon?.host;
  const host = configuredHost === "127.0.0.1" || configuredHost === "localhost" ? undefined : configuredHost;
  const publicUrl = config.daemon?.publicUrl === undefined ? undefined : new URL(config.daemon.publicUrl);
  const isReachable = (host !== undefined && host !== "::1") || publicUrl !== undefined;
  if (isReachable && !listTokens(home).some(isTokenValid))
    throw new AmsError(
      "INVALID_CONFIG",
      `The daemon would be reachable at ${publicUrl?.host ?? host}, and there is no token to ask for.`,
      "Run `ams token create --user NAME --role admin` first.",
    );
  const isRequested = readRequireToken(env) ?? existsSync(requireTokenFile(home));
  return { host, publicUrl, requiresToken: isReachable || isRequested || config.daemon?.requireToken === true };
}

/**
 * Saves AMS_REQUIRE_TOKEN. A hook or a service may start the next daemon without this shell's variables, and that
 * daemon must require tokens too.
 */
export async function rememberTokenRequirement(home: string, env: NodeJS.ProcessEnv): Promise<void> {
  const isRequested = readRequireToken(env);
  if (isRequested) await replaceFile(requireTokenFile(home), "");
  else if (isRequested === false) rmSync(requireTokenFile(home), { force: true });
}

const requireTokenFile = (home: string) => join(home, "state", "require-token");

const readRequireToken = ({ AMS_REQUIRE_TOKEN: value }: NodeJS.ProcessEnv) =>
  value ? !/^(0|false|no)$/i.test(value) : undefined;
