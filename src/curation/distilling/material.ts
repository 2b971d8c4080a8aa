import type { ThinkingAction } from "../../config/llm-config.ts";
import type { ItemRecord } from "../../search/item-record.ts";
import type { Selection, Source, Sources } from "./sources.ts";

/** What an action draws its conclusions from. */
export function materialFor(action: ThinkingAction, all: Sources, selection: Selection): ItemRecord[] {
  const experiences = action === "reflect" && !selection.session ? all.known("experience", selection) : [];
  return [...experiences, ...all.sessions(selection)];
}

/** What its conclusions may replace. */
export function revisableFor(action: ThinkingAction, all: Sources): Source[] {
  return action === "reflect" ? [...all.revisable("belief"), ...all.revisable("entity_summary")] : [];
}
