import { sum } from "es-toolkit";
import { Encoder } from "../../src/embedding/encoder.ts";
import type { ModelFile } from "../../src/embedding/manifest.ts";
import { fetchModel } from "../../src/embedding/model-store.ts";
import { pullModel } from "../../src/embedding/pull.ts";
import { type Measurement, medianOfRounds } from "../support/measurement.ts";
import { fillMemory, passageText, readPassages, type SpeedContext, saveJson, withDatabase } from "./setup.ts";
import { runTrial, timeCalls } from "./timing.ts";

/** The English model as Transformers.js loads it by default. */
export const fp32File: ModelFile = {
  path: "onnx/model.onnx",
  bytes: 90_387_606,
  sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
};

/** Compares AMS's embedding rate with bare ONNX Runtime and with Transformers.js, on one core and on two. */
export async function measureEmbedding(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes, model } = context;
  await fillMemory(context, sizes.embeddedNotes);
  const passages = await withDatabase(context, readPassages);
  const encoder = await Encoder.load(model);
  const inputs = passages.flatMap((passage) => encoder.tokenizePassage(passage)).sort((a, b) => a.length - b.length);
  const perSecond = (ms: number) => (1000 * passages.length) / ms;

  const ams = (workers: number) => {
    workspace.deleteIndex();
    return runTrial(context, "amsIndex", { workers, embed: true });
  };
  /** Runs the same inputs that AMS gives the model, split evenly among `processes` parallel processes. */
  async function bare(processes: number): Promise<number> {
    const shares = Array.from({ length: processes }, (_, share) =>
      saveJson(
        context,
        `inputs-${share}`,
        inputs.filter((_, index) => index % processes === share),
      ),
    );
    const runs = await Promise.all(shares.map((inputsFile) => runTrial(context, "bareRuntime", { model, inputsFile })));
    return perSecond(Math.max(...runs.map(({ ms }) => ms)));
  }
  async function transformers(): Promise<number> {
    const withFp32 = await fetchModel(
      { ...model.manifest, files: [...model.manifest.files, fp32File] },
      workspace.settings,
      context,
    );
    const textsFile = saveJson(context, "texts", passages.map(passageText));
    return perSecond((await runTrial(context, "defaultTransformers", { model: withFp32, textsFile })).ms);
  }

  const figures = await medianOfRounds(sizes.rounds, async () => {
    const bareOne = await bare(1);
    const one = await ams(1);
    const bareTwo = await bare(2);
    const two = await ams(2);
    const eight = await ams(8);
    const transformersRate = sizes.againstTransformers ? await transformers() : undefined;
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
      // If the second core is only a hyperthread, AMS need speed up no more than the bare runtime does.
      share_of_due_speed_up: two.per_second / one.per_second / Math.min(1.6, bareTwo / bareOne),
      eight_workers_over_best: eight.process_ms / Math.min(one.process_ms, two.process_ms),
      eight_workers_peak_mb: eight.peak_mb,
      ...(transformersRate && {
        transformers_default_ms_each: 1000 / transformersRate,
        times_transformers_default: two.per_second / transformersRate,
      }),
    } as Record<string, number>;
  });
  return {
    figures,
    notes: ["Embedding rates are chunks a second once the model is loaded, for AMS and its baselines alike."],
  };
}

/** The English model's original weights. */
const originalWeights = "sentence-transformers/all-MiniLM-L6-v2";

/** Compares the model as AMS compiles it with the hub's int8 file. The two alternate in going first on each passage. */
export async function measureCompiled(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes, model } = context;
  await fillMemory(context, sizes.embeddedNotes);
  const passages = await withDatabase(context, readPassages);
  const encoders = [
    await Encoder.load(model),
    await Encoder.load(await pullModel(originalWeights, workspace.settings, context)),
  ];
  const calls = passages.flatMap((passage, index) =>
    (index % 2 === 0 ? encoders : encoders.toReversed()).map((encoder) => ({ encoder, passage })),
  );
  const times = await timeCalls(calls.length, (index) => {
    context.signal?.throwIfAborted();
    const call = calls[index];
    return call?.encoder.embedPassage(call.passage);
  });
  const [hub = 0, compiled = 0] = encoders.map(
    (encoder) => (1000 * passages.length) / sum(times.filter((_, index) => calls[index]?.encoder === encoder)),
  );
  return { figures: { hub_int8_per_second: hub, compiled_per_second: compiled, times_hub_int8: compiled / hub } };
}
