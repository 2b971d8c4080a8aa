import { loadSettings } from "../../src/config/settings.ts";
import { chooseModel } from "../../src/embedding/manifest.ts";
import { fetchModel } from "../../src/embedding/model-store.ts";
import { packagePath } from "../../src/platform/paths.ts";

/** Shared by every test, and ignored by git. */
export const modelDir = packagePath(".cache", "models");

export default async function fetchModelOnce() {
  const { HF_ENDPOINT } = process.env;
  const settings = loadSettings({ HF_ENDPOINT, AMS_HOME: packagePath(".cache", "home"), AMS_MODEL_DIR: modelDir });
  await fetchModel(chooseModel("english"), settings, {});
}
