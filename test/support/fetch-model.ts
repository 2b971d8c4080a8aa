import { loadSettings } from "../../src/config/settings.ts";
import { builtInModels } from "../../src/embedding/catalogue.ts";
import { fetchModel } from "../../src/embedding/model-store.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";

/** Shared by every test, and ignored by git. */
export const modelDir = packagePath(".cache", "models");

const { HF_ENDPOINT } = process.env;
export const store = loadSettings({ HF_ENDPOINT, AMS_HOME: packagePath(".cache", "home"), AMS_MODEL_DIR: modelDir });

export default async function fetchModelsOnce() {
  for (const model of builtInModels()) await fetchModel(model, store, {});
}
