import { uniq } from "es-toolkit";
import { llmActions } from "../config/files/llm-config.ts";
import type { Settings } from "../config/settings.ts";
import { toAmsError } from "../platform/errors.ts";
import { chooseLanguageModel, requireApiKey } from "../reflection/llm/model.ts";
import { lastScheduledRun } from "../reflection/schedule.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { Reporter } from "./finding.ts";

export const usesReflection = ({ config }: Settings) =>
  Boolean(config.llm || config.reflection || process.env.AMS_LLM_MODEL);

/** Contacts no model. The memory works without one, so all that it finds is a warning. Returns the models' names. */
export function checkReflection(store: MemoryStore, { config }: Settings, report: Reporter): string[] {
  const problems = new Map<string, string>();
  const names = llmActions.flatMap((action) => {
    try {
      const model = chooseLanguageModel(config.llm, { action }, process.env);
      if (model) requireApiKey(process.env, model);
      return model?.name ?? [];
    } catch (error) {
      const { message, fix } = toAmsError(error);
      problems.set(message, fix);
      return [];
    }
  });
  const last = config.reflection && lastScheduledRun(store);
  if (last?.problem) problems.set(`The scheduled run of ${last.at} failed: ${last.problem.message}`, last.problem.fix);
  for (const [message, fix] of problems) report.warning(message, fix);
  return uniq(names);
}
