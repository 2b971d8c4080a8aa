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
  /** Where people reach it through a proxy or by a name. */
  readonly publicUrl: URL | undefined;
  readonly requiresToken: boolean;
}

export function resolveExposure({ home, config }: Pick<Settings, "home" | "config">, env: NodeJS.ProcessEnv): Exposure {
  const given = env.AMS_HOST || config.daemon?.host;
  const host = given === "127.0.0.1" || given === "localhost" ? undefined : given;
  const publicUrl = config.daemon?.publicUrl === undefined ? undefined : new URL(config.daemon.publicUrl);
  const isReachable = (host !== undefined && host !== "::1") || publicUrl !== undefined;
  if (isReachable && !listTokens(home).some(isTokenValid))
    throw new AmsError(
      "INVALID_CONFIG",
      `The daemon would be reachable at ${publicUrl?.host ?? host}, and there is no token to ask for.`,
      "Run `ams token create --user NAME --role admin` first.",
    );
  const isAsked = askedByVariable(env) ?? existsSync(tokenMark(home));
  return { host, publicUrl, requiresToken: isReachable || isAsked || config.daemon?.requireToken === true };
}

/** A hook or a service starts the next daemon without this shell's variables, and that one must ask for tokens too. */
export async function rememberTokenRequirement(home: string, env: NodeJS.ProcessEnv): Promise<void> {
  const isAsked = askedByVariable(env);
  if (isAsked) await replaceFile(tokenMark(home), "");
  else if (isAsked === false) rmSync(tokenMark(home), { force: true });
}

const tokenMark = (home: string) => join(home, "state", "require-token");

const askedByVariable = ({ AMS_REQUIRE_TOKEN: value }: NodeJS.ProcessEnv) =>
  value ? !/^(0|false|no)$/i.test(value) : undefined;
