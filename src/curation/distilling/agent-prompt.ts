import type { ThinkingAction } from "../../config/llm-config.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { Proposals } from "../../store/proposals.ts";
import { tokenCounter } from "../../text/tokens.ts";
import { limitsOf } from "../llm/choice.ts";
import { kindsOfAction, proposerOf } from "./drafts.ts";
import { instructionsFor } from "./instructions.ts";
import { materialFor, revisableFor } from "./material.ts";
import { wasReadBy } from "./read-marks.ts";
import { batchesOf, packRequest } from "./requests.ts";
import type { Selection, Sources } from "./sources.ts";

const [maxSources, maxClaims] = [50, 5];

/** Asking marks nothing as read, since the agent may not go on. What its candidates cite is left out the next time. */
export function promptFor(action: ThinkingAction, store: MemoryStore, all: Sources, selection: Selection) {
  const { config, tokenizer } = all.readContext.settings;
  const proposals = new Proposals(store);
  // A rule that quoted one line of a session has not thought about the rest.
  const drawn = proposals
    .ids()
    .flatMap((id) => proposals.candidate(id) ?? [])
    .filter(({ agent }) => agent !== proposerOf(action));
  const cited = new Set(
    drawn.flatMap(
      ({ type, details }) => (kindsOfAction[action].some((kind) => kind === type) && details?.sources) || [],
    ),
  );
  const wasRead = wasReadBy(store, action);
  const unread = materialFor(action, all, selection).filter(
    (one) => selection.session || !(wasRead(one) || cited.has(one.id)),
  );
  const [batch = []] = batchesOf(action, unread.slice(0, maxSources).map(all.read));
  const request = packRequest(batch, {
    ...limitsOf(config.llm),
    action,
    system: instructionsFor(action, maxClaims, "tool"),
    revisable: revisableFor(action, all),
    count: tokenCounter(tokenizer),
  });
  return request.sources.length > 0
    ? { text: `${request.system}\n\n${request.user}`, sources: request.sources.map(({ id }) => id) }
    : {
        text: `AMS has no new session to ${action === "distill" ? "distil" : "reflect on"}. Tell the user so.`,
        sources: [],
      };
}
