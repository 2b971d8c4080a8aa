import type * as z from "zod";
import type { Caller } from "../operations/operation.ts";
import { tokensOf } from "../search/overhead.ts";
import { projectContextOf } from "../transactions/project-context.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { pendingFor } from "./accept.ts";
import { type Brief, fitted, maxBriefTokens, pinnedKnowledge } from "./brief.ts";
import { type DeliveredHandoff, shown } from "./schemas.ts";

type Delivered = z.output<typeof DeliveredHandoff>;

const askerOf = ({ agent, channel }: Partial<Caller> = {}) => ({
  agent,
  isAgent: agent !== undefined || channel === "mcp",
});

const delivered = ({ handoff, pinned }: Brief, caution?: string): Delivered | undefined =>
  handoff && { ...shown(handoff), caution, ...(pinned.length > 0 && { pinned: [...pinned] }) };

/** The hand-off that is waiting, if there is one and it can be cut to fit. `take` is false if another agent was quicker. */
export async function waitingHandoff(
  readContext: ReadContext,
  caller: Caller | undefined,
  { tokens = maxBriefTokens, unlessGreeted = false } = {},
): Promise<{ handoff: Delivered; isForAgent: boolean; take(): boolean } | undefined> {
  const { scope, settings } = readContext;
  const [projectContext, asker] = [projectContextOf(scope, settings), askerOf(caller)];
  const pending = projectContext && (await pendingFor(projectContext, asker, { unlessGreeted }));
  if (!pending) return undefined;
  const fits = (brief: Brief) =>
    tokensOf({ handoff: delivered(brief, pending.caution) }, settings.tokenizer) <= Math.min(tokens, maxBriefTokens);
  const brief = fitted({ handoff: pending.handoff, pinned: pinnedKnowledge(readContext) }, fits);
  const handoff = brief && delivered(brief, pending.caution);
  return handoff && { handoff, isForAgent: asker.isAgent, take: pending.take };
}
