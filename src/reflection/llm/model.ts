import {
  baseUrlRule,
  isBaseUrl,
  type LlmAction,
  type LlmConfig,
  type Provider,
  providers,
} from "../../config/files/llm-config.ts";
import { AmsError } from "../../platform/errors.ts";

/** A model, and how to reach it. It holds no key, so it may be shown. */
export interface LanguageModel {
  readonly name: string;
  readonly provider: Provider;
  readonly baseUrl: string;
  readonly preset: string | undefined;
  /** Where its key is. Undefined for an endpoint that takes none. */
  readonly keyVariable: string | undefined;
}

export interface ModelCriteria {
  readonly action: LlmAction;
  readonly preset?: string;
  readonly host?: string;
  /** The host, unless one is named. */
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

/** Undefined unless the user has named one: a vendor's key in the environment is no consent. */
export function chooseLanguageModel(
  config: LlmConfig = {},
  criteria: ModelCriteria,
  env: NodeJS.ProcessEnv,
): LanguageModel | undefined {
  const { preset, settings } = choosePreset(config, criteria, env);
  if (env.AMS_LLM_MODEL === "off") return undefined;
  const named = (criteria.preset ? undefined : env.AMS_LLM_MODEL) || settings.model;
  const name = !named || named === "default" ? config.model : named;
  const usual = defaultEndpoint(config, env);
  // A preset that leads elsewhere takes neither the usual address nor its key along.
  const leadsElsewhere = settings.baseUrl !== undefined || (settings.provider ?? usual.provider) !== usual.provider;
  const { provider = usual.provider, baseUrl, apiKeyEnv } = leadsElsewhere ? settings : { ...usual, ...settings };
  if (name === "off" || (!name && !provider && !baseUrl)) return undefined;
  if (!name) throw new AmsError("INVALID_CONFIG", `No model is named for ${criteria.action}.`, fix);
  if (!provider) throw new AmsError("INVALID_CONFIG", `llm.provider must be ${providers.join(" or ")}.`, fix);

  const vendor = vendors[provider];
  const isAtVendor = baseUrl === undefined || new URL(baseUrl).origin === new URL(vendor.baseUrl).origin;
  const keyVariable = apiKeyEnv ?? (isAtVendor ? vendor.keyVariable : undefined);
  return { name, provider, baseUrl: baseUrl ?? vendor.baseUrl, preset, keyVariable };
}

function choosePreset(config: LlmConfig, { action, ...asked }: ModelCriteria, env: NodeJS.ProcessEnv) {
  const hosts = new Map(Object.entries(config.hosts ?? {}));
  if (asked.host !== undefined && !hosts.has(asked.host))
    throw unknownNameError("INVALID_INPUT", "host", asked.host, hosts);
  const host = hosts.get(asked.host || env.AMS_LLM_HOST || env.MEMORY_SKILL_HOST || asked.agent || "") ?? {};
  const presets = new Map(Object.entries({ ...config.presets, ...host.presets }));
  const preset =
    asked.preset ?? host.actions?.[action] ?? config.actions?.[action] ?? host.defaultPreset ?? config.defaultPreset;
  const settings = preset === undefined ? {} : presets.get(preset);
  if (settings) return { preset, settings };
  throw unknownNameError(asked.preset ? "INVALID_INPUT" : "INVALID_CONFIG", "preset", preset ?? "", presets);
}

function unknownNameError(
  code: AmsError["code"],
  what: string,
  name: string,
  known: ReadonlyMap<string, unknown>,
): AmsError {
  const others = known.size > 0 ? `it has ${[...known.keys()].join(", ")}` : "it has none";
  return new AmsError(code, `The configuration has no ${what} named ${JSON.stringify(name)}; ${others}.`, fix);
}

function defaultEndpoint(config: LlmConfig, env: NodeJS.ProcessEnv) {
  const provider = env.AMS_LLM_PROVIDER ? providers.find((one) => one === env.AMS_LLM_PROVIDER) : config.provider;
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

/** Shorter than this, it is a stand-in such as `ollama`, and may well be a word of the text. */
const minKeyLength = 8;

export const readApiKey = (env: NodeJS.ProcessEnv, { keyVariable }: LanguageModel) =>
  (keyVariable && env[keyVariable]?.trim()) || "";

/** Empty for an endpoint that takes none. */
export function requireApiKey(env: NodeJS.ProcessEnv, model: LanguageModel): string {
  const key = readApiKey(env, model);
  if (!model.keyVariable || /^[!-~]+$/.test(key)) return key;
  throw new AmsError(
    "MODEL_UNAVAILABLE",
    `The model ${model.name} needs a key, and ${model.keyVariable} ${key ? "holds a character that no key has" : "is not set"}.`,
    `Set ${model.keyVariable} where AMS runs. For scheduled runs, then run \`ams daemon restart\`.`,
  );
}

/** The secret scan knows only the vendors' formats, and a key may have any. */
export function redactApiKey(text: string, key: string): string {
  return key.length < minKeyLength ? text : text.replaceAll(key, "[REDACTED]");
}
