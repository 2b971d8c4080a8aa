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

/** The environment over the project's configuration, over the global one, over the defaults. */
export interface Settings {
  readonly home: string;
  readonly config: GlobalConfig;
  readonly workingFolder: string | undefined;
  /** The project that the caller is in. */
  readonly checkout: Checkout | undefined;
  /** The same for a caller whose checkout is on another machine, or who has none. */
  readonly namedProject?: NamedProject;
  readonly user: string | undefined;
  readonly model: string;
  /** Of the locale. */
  readonly language: string | undefined;
  readonly modelDir: string;
  readonly hubUrl: string;
  /** The daemon's, unchecked: only what uses it should fail for it. */
  readonly port: number;
  /** Where the coding agents keep their chats. */
  readonly agentVariables: Readonly<Record<string, string>>;
  readonly tokenizer: TokenEncoding;
  /** What the searches of one task share, and how long a repeat is skipped. */
  readonly task: { readonly chars: number; readonly cooldownMinutes: number };
}

export const defaultPort = 8765;

export function loadSettings(env: NodeJS.ProcessEnv = process.env, workingFolder?: string): Settings {
  const home = resolveAmsHome(env);
  restrictToOwner(home); // it may be from an earlier release, or made by hand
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
