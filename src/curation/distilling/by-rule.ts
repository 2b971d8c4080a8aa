import type { ThinkingAction } from "../../config/llm-config.ts";
import { hasChinese } from "../../importing/sentences.ts";
import type { ItemRecord } from "../../search/item-record.ts";
import { reviseBeliefs } from "./beliefs.ts";
import type { Conclusion } from "./drafts.ts";
import { summariseEntities } from "./entity-summaries.ts";
import { observationsIn } from "./observations.ts";
import { whatRecurs } from "./recurrence.ts";
import type { Sources } from "./sources.ts";

const maxSessions = 5000;

/** Nothing leaves the machine, so every project's sessions count, for a conclusion that one of `chosen` supports. */
export function concludeByRule(action: ThinkingAction, all: Sources, chosen: readonly ItemRecord[]): Conclusion[] {
  const everywhere = { all_projects: true };
  const ids = new Set(chosen.slice(0, maxSessions).map(({ id }) => id));
  const sessions = all.sessions(everywhere).filter(({ id }, position) => position < maxSessions || ids.has(id));
  const experiences = action === "reflect" ? all.known("experience", everywhere) : [];
  const observations = [...experiences, ...sessions].map(all.read).flatMap(observationsIn);
  const recurring = whatRecurs(observations);
  const conclusions =
    action === "distill"
      ? recurring
      : [
          ...reviseBeliefs(all.revisable("belief"), observations),
          ...recurring.flatMap(asReflection),
          ...summariseEntities(all.revisable("entity_summary"), observations),
        ];
  return conclusions.filter(({ sources }) => sources.some(({ id }) => ids.has(id)));
}

/** A failure that came again although it was in Knowledge. */
function asReflection(conclusion: Conclusion): Conclusion[] {
  const { outcome, sources, text } = conclusion;
  if (!outcome || !sources.some(({ type }) => type === "experience")) return [];
  const reason = `It failed ${sources.length} times, and is known as an experience.`;
  const lead = hasChinese(text) ? `已失败 ${sources.length} 次：` : `This has failed ${sources.length} times: `;
  return [{ ...conclusion, type: "reflection", text: lead + text, reason }];
}
