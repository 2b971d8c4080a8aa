import {
  baseUrlRule,
  isBaseUrl,
  type LlmAction,
  type LlmConfig,
  type Provider,
  providers,
} from "../../config/files/llm-config.ts";
import { AmsError } from "../../platform/errors.ts";

/** A language model and its endpoint. The key itself is not here, so this is safe to show. */
export interface LanguageModel {
  readonly name: string;
  readonly provider: Provider;
  readonly baseUrl: string;
  readonly preset: string | undefined;
  /** The environment variable that holds the key. It is undefined for an endpoint that takes no key. */
  readonly keyVariable: string | undefined;
}

interface ModelCriteria {
  readonly action: LlmAction;
  readonly preset?: string;
  readonly host?: string;
  /** The calling agent, which serves as the host unless one is named. */
  readonly agent?: string;
}

const vendors = {
  openai: { baseUrl: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" },
  anthropic: { baseUrl: "https://api.anthropic.com", keyVariable: "ANTHROPIC_API_KEY" },
};
const ownKeyVariable = "AMS_LLM_API_KEY";
const fix = "Correct llm in the global config.json, or the AMS_LLM_ variables; docs/reference.md lists them.";

export function resolveLimits(config: LlmConfig = {}) {
  const { timeoutSeconds = 120, retries = 3, requestTokens = 6000, runTokens = 30_000, replyTokens = 4000 } = config;
  return { timeoutSeconds, retries, requestTokens: Math.min(requestTokens, runTokens), runTokens, replyTokens };
}
export type ModelLimits = ReturnType<typeof resolveLimits>;

/** Returns undefined unless the user has configured a model. A vendor's key in the environment is not consent. */
export function chooseLanguageModel(
  config: LlmConfig = {},
  criteria: ModelCriteria,
  env: NodeJS.ProcessEnv,
): LanguageModel | undefined {
  const { preset, settings } = choosePreset(config, criteria, env);
  if (env.AMS_LLM_MODEL === "off") return undefined;
  const override = (criteria.preset ? undefined : env.AMS_LLM_MODEL) || settings.model;
  const name = !override || override === "default" ? config.model : override;
  const defaults = defaultEndpoint(config, env);
  // A preset with its own endpoint inherits neither the default address nor the default key.
  const leadsElsewhere =
    settings.baseUrl !== undefined || (settings.provider ?? defaults.provider) !== defaults.provider;
  const { provider = defaults.provider, baseUrl, apiKeyEnv } = leadsElsewhere ? settings : { ...defaults, ...settings };
  if (name === "off" || (!name && !provider && !baseUrl)) return undefined;
  if (!name) throw new AmsError("INVALID_CONFIG", `No model is named for ${criteria.action}.`, fix);
  if (!provider) throw new AmsError("INVALID_CONFIG", `llm.provider must be ${providers.join(" or ")}.`, fix);

  const vendor = vendors[provider];
  const isAtVendor = baseUrl === undefined || new URL(baseUrl).origin === new URL(vendor.baseUrl).origin;
  const keyVariable = apiKeyEnv ?? (isAtVendor ? vendor.keyVariable : undefined);
  return { name, provider, baseUrl: baseUrl ?? vendor.baseUrl, preset, keyVariable };
}

function choosePreset(config: LlmConfig, { action, ...criteria }: ModelCriteria, env: NodeJS.ProcessEnv) {
  const hosts = new Map(Object.entries(config.hosts ?? {}));
  if (criteria.host !== undefined && !hosts.has(criteria.host))
    throw unknownNameError("INVALID_INPUT", "host", criteria.host, hosts);
  const host = hosts.get(criteria.host || env.AMS_LLM_HOST || env.MEMORY_SKILL_HOST || criteria.agent || "") ?? {};
  const presets = new Map(Object.entries({ ...config.presets, ...host.presets }));
  const preset =
    criteria.preset ?? host.actions?.[action] ?? config.actions?.[action] ?? host.defaultPreset ?? config.defaultPreset;
  const settings = preset === undefined ? {} : presets.get(preset);
  if (settings) return { preset, settings };
  throw unknownNameError(criteria.preset ? "INVALID_INPUT" : "INVALID_CONFIG", "preset", preset ?? "", presets);
}

function unknownNameError(
  code: AmsError["code"],
  noun: string,
  name: string,
  known: ReadonlyMap<string, unknown>,
): AmsError {
  const others = known.size > 0 ? `it has ${[...known.keys()].join(", ")}` : "it has none";
  return new AmsError(code, `The configuration has no ${noun} named ${JSON.stringify(name)}; ${others}.`, fix);
}

function defaultEndpoint(config: LlmConfig, env: NodeJS.ProcessEnv) {
  const provider = env.AMS_LLM_PROVIDER ? providers.find((name) => name === env.AMS_LLM_PROVIDER) : config.provider;
  if (env.AMS_LLM_PROVIDER && !provider)
    throw new AmsError("INVALID_CONFIG", `AMS_LLM_PROVIDER must be ${providers.join(" or ")}.`, fix);
  if (env.AMS_LLM_BASE_URL && !isBaseUrl(env.AMS_LLM_BASE_URL))
    throw new AmsError("INVALID_CONFIG", `AMS_LLM_BASE_URL ${baseUrlRule}.`, fix);
  return {
    provider,
    baseUrl: env.AMS_LLM_BASE_URL || config.baseUrl,
    apiKeyEnv: env[ownKeyVariable] ? ownKeyVariable : config.apiKeyEnv,
  };
}

/** A shorter key is a placeholder such as `ollama`, which may also be an ordinary word of the text. */
const minKeyLength = 8;

export const readApiKey = (env: NodeJS.ProcessEnv, { keyVariable }: LanguageModel) =>
  (keyVariable && env[keyVariable]?.trim()) || "";

/** Returns an empty string for an endpoint that takes no key. */
export function requireApiKey(env: NodeJS.ProcessEnv, model: LanguageModel): string {
  const key = readApiKey(env, model);
  if (!model.keyVariable || /^[!-~]+$/.test(key)) return key;
  throw new AmsError(
    "MODEL_UNAVAILABLE",
    `The model ${model.name} needs a key, and ${model.keyVariable} ${key ? "holds a character that no key has" : "is not set"}.`,
    `Set ${model.keyVariable} where AMS runs. For scheduled runs, then run \`ams daemon restart\`.`,
  );
}

/** The secret scan knows only the vendors' key formats, so the key in use is also redacted by value. */
export function redactApiKey(text: string, key: string): string {
  return key.length < minKeyLength ? text : text.replaceAll(key, "[REDACTED]");
}
