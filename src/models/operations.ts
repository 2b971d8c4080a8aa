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

const Model = z.object({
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
/** The `model` setting, the model that it comes to for this memory, and why if it is `auto`. */
const Choice = z.object({ setting: z.string(), active: z.string(), reason: z.string().optional() });

function describe(model: ModelManifest & Partial<EncoderManifest>, { modelDir }: Settings): z.output<typeof Model> {
  const { name, id, role, files, maxTokens, scripts, dimensions, pooling, prefixes } = model;
  const download_bytes = sum(files.map(({ bytes }) => bytes));
  const installed = isModelInstalled(model, modelDir);
  return { name, id, role, installed, download_bytes, max_tokens: maxTokens, scripts, dimensions, pooling, prefixes };
}

async function choiceOf(context: Context, setting = context.settings.model): Promise<z.output<typeof Choice>> {
  if (setting !== "auto") return { setting, active: builtInModel(setting)?.name ?? setting };
  const choice = await withReadContext(context, ({ db }) =>
    chooseIndexModel(db, { ...context.settings, model: setting }),
  );
  return { setting, active: choice?.name ?? "off", reason: choice?.reason };
}

async function pull(name: string, { settings, monitor }: Context): Promise<ModelManifest> {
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
  output: Choice.extend({ models: z.array(Model) }),
  async run(_input, context) {
    const { settings } = context;
    const models = [...builtInModels(), ...listPulledManifests(settings.modelDir)].map((model) =>
      describe(model, settings),
    );
    return { ...(await choiceOf(context)), models };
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
  output: Model,
  async run({ model }, context) {
    const name = model && model !== "auto" ? model : (await choiceOf(context, model)).active;
    if (name === "off")
      throw new AmsError("INVALID_INPUT", "The model is off.", "Name one: `ams models pull english`.");
    const { settings, monitor } = context;
    const known = builtInModel(name);
    return describe(
      known ? (await fetchModel(known, settings, monitor)).manifest : await pull(name, context),
      settings,
    );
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
  output: Choice,
  async run({ model }, context) {
    // Pulled first, so that a model which will not do is never the setting.
    const setting = model === "auto" || model === "off" ? model : (await pull(model, context)).name;
    await updateGlobalConfig(context.settings.home, (config) => {
      config.model = setting;
    });
    const { model: inForce, config } = context.settings;
    if (inForce !== (config.model ?? "auto") && inForce !== setting)
      context.monitor.say?.(`AMS_MODEL is set to ${inForce}, and overrides this.`);
    return choiceOf(context, setting);
  },
});
