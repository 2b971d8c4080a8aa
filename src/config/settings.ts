import { join } from "node:path";
import { absolutePath } from "../platform/paths.ts";
import { type GlobalConfig, readGlobalConfig } from "./global-config.ts";

/** This machine's set-up: the environment over the global configuration over the defaults. */
export interface Settings {
  readonly home: string;
  readonly config: GlobalConfig;
  readonly user: string | undefined;
  readonly model: string;
  readonly modelDir: string;
  readonly hubUrl: string;
}

export function loadSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const home = absolutePath(env.AMS_HOME || "~/.ams");
  const config = readGlobalConfig(home);
  return {
    home,
    config,
    user: env.AMS_USER || config.activeUser,
    model: env.AMS_MODEL || config.model || "auto",
    modelDir: absolutePath(env.AMS_MODEL_DIR || join(home, "models")),
    hubUrl: (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, ""),
  };
}
