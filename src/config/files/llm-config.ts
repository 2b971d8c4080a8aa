import * as z from "zod";
import { optionalSection } from "./preferences.ts";

export const providers = ["openai", "anthropic"] as const;
export type Provider = (typeof providers)[number];

export const llmActions = ["distill", "reflect"] as const;
export type LlmAction = (typeof llmActions)[number];

export const baseUrlRule = "must be an http or https address with no password and no query";

export function isBaseUrl(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && !(url.username || url.password || url.search || url.hash);
}

const apiKeyRule = "a key is never read from a file. Put it in an environment variable, and name that in apiKeyEnv";

/**
 * Like `optionalSection`, but an unknown field that looks like an API key gets an error that says where keys belong.
 */
const sectionWithoutApiKey = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z
    .strictObject(shape, {
      error: (issue) =>
        issue.code === "unrecognized_keys" && issue.keys.some((key) => /(key|token|secret|password)$/i.test(key))
          ? apiKeyRule
          : undefined,
    })
    .partial();

const name = z.string().min(1);

const endpoint = {
  provider: z.enum(providers).describe("the API to use; choose `openai` for any OpenAI-compatible server"),
  baseUrl: z.string().refine(isBaseUrl, baseUrlRule).describe("the server's address (default: the vendor's)"),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Z_][A-Z\d_]{0,79}$/, "must be a variable's name in capitals, not the key itself")
    .describe("the variable that holds the key (default: at the vendor, OPENAI_API_KEY or ANTHROPIC_API_KEY)"),
  model: name.describe("the language model"),
};

const presetChoices = {
  presets: z
    .record(
      name,
      z.preprocess(
        (preset) => (typeof preset === "string" ? { model: preset } : preset),
        sectionWithoutApiKey(endpoint),
      ),
    )
    .describe("named presets: each is a model's name, or an object with provider, baseUrl, apiKeyEnv and model"),
  defaultPreset: name.describe("the preset for an action that has none"),
  actions: z.partialRecord(z.enum(llmActions), name).describe("the presets for `distill` and `reflect`"),
};

/**
 * The language model's settings. They are global only, because a project's configuration may come from someone else.
 */
export const LlmConfig = sectionWithoutApiKey({
  ...endpoint,
  ...presetChoices,
  hosts: z
    .record(name, sectionWithoutApiKey(presetChoices))
    .describe("`presets`, `defaultPreset` and `actions` for each host (the calling agent, or `daemon`)"),
  timeoutSeconds: z.number().positive().max(3600).describe("how long to wait for each request (default: 120)"),
  retries: z.int().min(0).max(8).describe("how often to retry a failed request (default: 3)"),
  requestTokens: z.int().min(2000).describe("the most tokens to send in one request (default: 6000)"),
  runTokens: z.int().min(2000).describe("the most tokens to send in one run, not counting retries (default: 30000)"),
  replyTokens: z.int().min(256).describe("the most tokens in a reply (default: 4000)"),
}).optional();
export type LlmConfig = NonNullable<z.infer<typeof LlmConfig>>;

export const ReflectionConfig = optionalSection({
  everyHours: z.number().positive().describe("the daemon distills and reflects this often"),
  afterSessions: z.int().min(1).describe("the daemon also distills and reflects after this many new sessions"),
  maxCandidates: z.int().min(1).max(20).describe("the most candidates that one run proposes (default: 10)"),
});
