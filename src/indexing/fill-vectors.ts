import type { Settings } from "../config/settings.ts";
import { builtInModel, knownManifest } from "../embedding/catalogue.ts";
import { findModel, type LocalModel } from "../embedding/model-store.ts";
import { pullModel } from "../embedding/pull.ts";
import { isModelMissing } from "../platform/errors.ts";
import type { Monitor } from "../platform/progress.ts";
import { selectValue } from "../platform/sqlite.ts";
import type { Problem } from "../store/walk.ts";
import { type IndexFile, readMeta, writeMeta } from "./index-file.ts";
import { modelToIndexWith } from "./model-choice.ts";
import { type PassTwoJob, runPassTwo, type VectorCounts } from "./pass-two.ts";
import { restoreVectors } from "./vector-writer.ts";

export interface VectorReport extends VectorCounts {
  model: string;
  model_reason?: string;
  /** Why the chosen model could not be had. */
  model_problem?: string;
  warnings: Problem[];
}

/** Chooses the model, fetches it and runs pass two. A model that cannot be had just now is a warning. */
export async function fillVectors(
  index: IndexFile,
  { embed, ...job }: Pick<PassTwoJob, "settings" | "threads" | "givesWay"> & { embed: boolean },
  monitor: Monitor,
): Promise<VectorReport> {
  const { db } = index;
  const { settings } = job;
  if (settings.language) writeMeta(db, "language", settings.language);
  const choice = modelToIndexWith(db, settings);
  const report: VectorReport = { embedded: 0, reused: 0, model: "off", warnings: [] };
  if (!choice) return report;
  report.model = builtInModel(choice.name)?.id ?? choice.name;
  if (choice.reason) report.model_reason = choice.reason;
  if (!embed || !selectValue(db, "SELECT 1 FROM chunks")) return report;
  if (choice.name === "multilingual" && choice.reason && readMeta(db, "model") !== choice.name)
    monitor.say?.(`Using the multilingual model, because ${choice.reason}.`);

  const embedWith = (model: LocalModel) => runPassTwo(index, { ...job, model, counts: report }, monitor);
  try {
    // Even with nothing pending: a search needs the model too, and leaves it to this pass to fetch.
    await embedWith(await pullModel(choice.name, settings, monitor));
  } catch (error) {
    if (!isModelMissing(error)) throw error;
    const standIn = choice.reason ? await otherInstalledModel(choice.name, settings) : undefined;
    const meanwhile = standIn ? `The ${standIn.manifest.name} model is used` : "Search works by keyword";
    report.model_problem = error.message;
    report.warnings.push({ path: report.model, reason: `${error.message} ${meanwhile} until then. ${error.fix}` });
    if (standIn) {
      Object.assign(report, { model: standIn.manifest.id, model_reason: `the ${choice.name} model is unavailable` });
      await embedWith(standIn);
    } else {
      const manifest = knownManifest(choice.name, settings.modelDir);
      if (manifest) report.reused += restoreVectors(db, manifest, settings.home);
    }
  }
  return report;
}

function otherInstalledModel(name: string, settings: Settings): Promise<LocalModel | undefined> {
  const other = name === "english" ? builtInModel("multilingual") : builtInModel("english");
  return findModel(other, settings).catch(() => undefined);
}
