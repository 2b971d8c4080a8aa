import { join } from "node:path";
import { absolutePath } from "../platform/fs/paths.ts";
import { restrictToOwner } from "../platform/fs/permissions.ts";
import { readLocaleLanguage } from "../text/analysis/language.ts";
import type { TokenEncoding } from "../text/analysis/token-counter.ts";
import { readAgentVariables, resolveAmsHome } from "./environment.ts";
import { type GlobalConfig, readGlobalConfig } from "./files/global-config.ts";
import { mergeConfig } from "./files/preferences.ts";
import { pickPreferences } from "./files/project-config.ts";
import { type Checkout, findCheckout } from "./projects/checkout.ts";
import type { NamedProject } from "./projects/identity.ts";
import { findProjectUser } from "./repositories.ts";

/**
 * The effective configuration. The environment overrides the project's file, which overrides the global file and the
 * defaults.
 */
export interface Settings {
  readonly home: string;
  readonly config: GlobalConfig;
  readonly workingFolder: string | undefined;
  /** The checkout that the caller is in. */
  readonly checkout: Checkout | undefined;
  /** The caller's project, if its checkout is on another machine or it has none. */
  readonly namedProject?: NamedProject;
  readonly user: string | undefined;
  readonly model: string;
  /** The language of the locale. */
  readonly language: string | undefined;
  readonly modelDir: string;
  readonly hubUrl: string;
  /** The daemon's port. It is not validated here, so that a bad value fails only the commands that use it. */
  readonly port: number;
  /** Where the coding agents keep their chats. */
  readonly agentVariables: Readonly<Record<string, string>>;
  readonly tokenizer: TokenEncoding;
  /** The characters that one task's searches share, and how long a repeated search is skipped. */
  readonly task: { readonly chars: number; readonly cooldownMinutes: number };
}

export const defaultPort = 8765;

export function loadSettings(env: NodeJS.ProcessEnv = process.env, workingFolder?: string): Settings {
  const home = resolveAmsHome(env);
  // The folder may come from an earlier release, or have been made by hand.
  restrictToOwner(home);
  const checkout = workingFolder === undefined ? undefined : findCheckout(workingFolder, home);
  const config = mergeConfig(readGlobalConfig(home), pickPreferences(checkout?.config ?? {}));
  return {
    home,
    config,
    workingFolder,
    checkout,
    user: env.AMS_USER || (checkout && findProjectUser(home, config, checkout)) || config.activeUser,
    model: env.AMS_MODEL || config.model || "auto",
    language: readLocaleLanguage(env),
    modelDir: absolutePath(env.AMS_MODEL_DIR || join(home, "models")),
    port: Number(env.AMS_PORT || (config.daemon?.port ?? defaultPort)),
    agentVariables: readAgentVariables(env),
    tokenizer: config.tokenizer ?? "o200k_base",
    task: { chars: 6000, cooldownMinutes: 10, ...config.task },
    hubUrl: (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, ""),
  };
}
