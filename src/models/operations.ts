import { sum } from "es-toolkit";
import * as z from "zod";
import { updateGlobalConfig } from "../config/files/global-config.ts";
import type { Settings } from "../config/settings.ts";
import { builtInModel, builtInModels, canonicalModelName, listPulledManifests } from "../embedding/catalogue.ts";
import type { EncoderManifest, ModelManifest } from "../embedding/manifest.ts";
import { fetchModel, isModelInstalled } from "../embedding/model-store.ts";
import { chooseIndexModel } from "../indexing/vectors/model-choice.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { withReadContext } from "../transactions/read-context.ts";

const ModelInfo = z.object({
  name: z.string(),
  id: z.string(),
  role: z.enum(["encoder", "reranker"]),
  installed: z.boolean(),
  download_bytes: z.int(),
  max_tokens: z.int(),
  scripts: z.array(z.string()).readonly(),
  dimensions: z.int().optional(),
  pooling: z.enum(["mean", "cls"]).optional(),
  prefixes: z.object({ query: z.string(), passage: z.string() }).optional(),
});
/** The `model` setting, the model that it resolves to for this memory, and the reason if the setting is `auto`. */
const ActiveModel = z.object({ setting: z.string(), active: z.string(), reason: z.string().optional() });

function describeModel(
  model: ModelManifest & Partial<EncoderManifest>,
  { modelDir }: Settings,
): z.output<typeof ModelInfo> {
  const { name, id, role, files, maxTokens, scripts, dimensions, pooling, prefixes } = model;
  const download_bytes = sum(files.map(({ bytes }) => bytes));
  const installed = isModelInstalled(model, modelDir);
  return { name, id, role, installed, download_bytes, max_tokens: maxTokens, scripts, dimensions, pooling, prefixes };
}

async function resolveActiveModel(
  context: Context,
  setting = context.settings.model,
): Promise<z.output<typeof ActiveModel>> {
  if (setting !== "auto") return { setting, active: builtInModel(setting)?.name ?? setting };
  const choice = await withReadContext(context, ({ db }) =>
    chooseIndexModel(db, { ...context.settings, model: setting }),
  );
  return { setting, active: choice?.name ?? "off", reason: choice?.reason };
}

async function pullByName(name: string, { settings, monitor }: Context): Promise<ModelManifest> {
  const { pullModel } = await import("../embedding/pull.ts");
  return (await pullModel(canonicalModelName(name), settings, monitor)).manifest;
}

export const modelsList = defineOperation({
  name: "models_list",
  summary: "List the built-in and pulled models, and the one in use",
  command: "models list",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({}),
  output: ActiveModel.extend({ models: z.array(ModelInfo) }),
  async run(_input, context) {
    const { settings } = context;
    const models = [...builtInModels(), ...listPulledManifests(settings.modelDir)].map((model) =>
      describeModel(model, settings),
    );
    return { ...(await resolveActiveModel(context)), models };
  },
});

export const modelsPull = defineOperation({
  name: "models_pull",
  summary: "Download a model, and compile it if it needs that",
  command: "models pull [model]",
  suggests: { model: ["english", "multilingual", "reranker"] },
  surfaces: ["cli"],
  effect: "index",
  input: z.strictObject({
    model: text(4000)
      .optional()
      .describe("english, multilingual, reranker, a Hugging Face id or a folder (default: the one in use)"),
  }),
  output: ModelInfo,
  async run({ model }, context) {
    const name = model && model !== "auto" ? model : (await resolveActiveModel(context, model)).active;
    if (name === "off")
      throw new AmsError("INVALID_INPUT", "The model is off.", "Name one: `ams models pull english`.");
    const { settings, monitor } = context;
    const builtIn = builtInModel(name);
    const manifest = builtIn
      ? (await fetchModel(builtIn, settings, monitor)).manifest
      : await pullByName(name, context);
    return describeModel(manifest, settings);
  },
});

export const modelsUse = defineOperation({
  name: "models_use",
  summary: "Choose the embedding model; the next `ams index` embeds with it",
  command: "models use <model>",
  suggests: { model: ["auto", "english", "multilingual", "off"] },
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    model: text(4000).describe("auto, english, multilingual, off, a Hugging Face id or a folder"),
  }),
  output: ActiveModel,
  async run({ model }, context) {
    // The model is pulled first, so that an unusable model never becomes the setting.
    const setting = model === "auto" || model === "off" ? model : (await pullByName(model, context)).name;
    await updateGlobalConfig(context.settings.home, (config) => {
      config.model = setting;
    });
    const { model: effectiveSetting, config } = context.settings;
    if (effectiveSetting !== (config.model ?? "auto") && effectiveSetting !== setting)
      context.monitor.say?.(`AMS_MODEL is set to ${effectiveSetting}, and overrides this.`);
    return resolveActiveModel(context, setting);
  },
});
