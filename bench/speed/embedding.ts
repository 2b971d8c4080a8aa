import { Encoder } from "../../src/embedding/encoder.ts";
import type { ModelFile } from "../../src/embedding/manifest.ts";
import { fetchModel } from "../../src/embedding/model-store.ts";
import type { Findings } from "../findings.ts";
import { fillMemory, passagesOf, type Setting, saveJson, wholeText, withDatabase } from "./prepare.ts";
import { runTrial } from "./processes.ts";
import { medianOfRounds } from "./timing.ts";

/** The English model as Transformers.js loads it by default. */
export const fp32File: ModelFile = {
  path: "onnx/model.onnx",
  bytes: 90_387_606,
  sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
};

export async function measurePassTwo(setting: Setting): Promise<Findings> {
  const { workspace, sizes, model } = setting;
  await fillMemory(setting, sizes.embeddedNotes);
  const passages = await withDatabase(setting, passagesOf);
  const encoder = await Encoder.load(model);
  const inputs = passages.flatMap((passage) => encoder.inputsOf(passage)).sort((a, b) => a.length - b.length);
  const perSecond = (ms: number) => (1000 * passages.length) / ms;

  const ams = (workers: number) => {
    workspace.forget();
    return runTrial(setting, "amsIndex", { workers, embed: true });
  };
  /** The very inputs that AMS gives the model, dealt evenly to `processes` at once. */
  async function bare(processes: number): Promise<number> {
    const shares = Array.from({ length: processes }, (_, share) =>
      saveJson(
        setting,
        `inputs-${share}`,
        inputs.filter((_, index) => index % processes === share),
      ),
    );
    const runs = await Promise.all(shares.map((inputsFile) => runTrial(setting, "bareRuntime", { model, inputsFile })));
    return perSecond(Math.max(...runs.map(({ ms }) => ms)));
  }
  async function transformers(): Promise<number> {
    const withFp32 = await fetchModel(
      { ...model.manifest, files: [...model.manifest.files, fp32File] },
      workspace.settings,
      setting,
    );
    const textsFile = saveJson(setting, "texts", passages.map(wholeText));
    return perSecond((await runTrial(setting, "defaultTransformers", { model: withFp32, textsFile })).ms);
  }

  const figures = await medianOfRounds(sizes.rounds, async () => {
    const [bareOne, one, bareTwo, two, eight] = [
      await bare(1),
      await ams(1),
      await bare(2),
      await ams(2),
      await ams(8),
    ];
    const usual = sizes.againstTransformers ? await transformers() : undefined;
    return {
      "ams.one_core_per_second": one.per_second,
      "ams.two_cores_per_second": two.per_second,
      "ams.speed_up": two.per_second / one.per_second,
      "bare_runtime.one_core_per_second": bareOne,
      "bare_runtime.two_cores_per_second": bareTwo,
      "bare_runtime.speed_up": bareTwo / bareOne,
      "ams.ms_each": 1000 / two.per_second,
      chunks: passages.length,
      share_of_bare_runtime: two.per_second / bareTwo,
      // A machine whose second core gives little (a hyperthread) is asked for no more than it has.
      share_of_due_speed_up: two.per_second / one.per_second / Math.min(1.6, bareTwo / bareOne),
      eight_workers_over_best: eight.process_ms / Math.min(one.process_ms, two.process_ms),
      eight_workers_peak_mb: eight.peak_mb,
      ...(usual && { transformers_default_ms_each: 1000 / usual, times_transformers_default: two.per_second / usual }),
    } as Record<string, number>;
  });
  return {
    figures,
    notes: ["Pass two's rates are chunks a second once the model is loaded, for AMS and its baselines alike."],
  };
}
