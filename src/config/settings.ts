import { join } from "node:path";
import { absolutePath } from "../platform/paths.ts";
import { languageOfLocale } from "../text/language.ts";
import type { TokenEncoding } from "../text/tokens.ts";
import { type GlobalConfig, readGlobalConfig } from "./global-config.ts";

/** This machine's set-up: the environment over the global configuration over the defaults. */
export interface Settings {
  readonly home: string;
  readonly config: GlobalConfig;
  readonly user: string | undefined;
  readonly model: string;
  /** Of the locale. */
  readonly language: string | undefined;
  readonly modelDir: string;
  readonly hubUrl: string;
  readonly tokenizer: TokenEncoding;
  /** What the searches of one task share, and how long a repeat is skipped. */
  readonly task: { readonly chars: number; readonly cooldownMinutes: number };
}

export function loadSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const home = absolutePath(env.AMS_HOME || "~/.ams");
  const config = readGlobalConfig(home);
  return {
    home,
    config,
    user: env.AMS_USER || config.activeUser,
    model: env.AMS_MODEL || config.model || "auto",
    language: languageOfLocale(env),
    modelDir: absolutePath(env.AMS_MODEL_DIR || join(home, "models")),
    tokenizer: config.tokenizer ?? "o200k_base",
    task: { chars: 6000, cooldownMinutes: 10, ...config.task },
    hubUrl: (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, ""),
  };
}
