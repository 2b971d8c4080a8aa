import type * as z from "zod";
import { pendingFor } from "../../continuity/accept.ts";
import { type Brief, fitted, mostBriefTokens, pinnedKnowledge } from "../../continuity/brief.ts";
import { siteOf } from "../../continuity/site.ts";
import type { Memory } from "../../retrieval/memory.ts";
import { tokensOf } from "../../retrieval/overhead.ts";
import type { Caller } from "../operation.ts";
import { type DeliveredHandoff, shown } from "./schemas.ts";

type Delivered = z.output<typeof DeliveredHandoff>;

const askerOf = ({ agent, channel }: Partial<Caller> = {}) => ({
  agent,
  isAgent: agent !== undefined || channel === "mcp",
});

const delivered = ({ handoff, pinned }: Brief): Delivered | undefined =>
  handoff && { ...shown(handoff), ...(pinned.length > 0 && { pinned: [...pinned] }) };

/** Claims the hand-off that is waiting, if there is one and it can be cut to fit. */
export async function takeHandoff(
  memory: Memory,
  caller: Caller | undefined,
  { tokens = mostBriefTokens, unlessGreeted = false } = {},
): Promise<Delivered | undefined> {
  const { scope, settings } = memory;
  const site = siteOf(scope, settings);
  const pending = site && (await pendingFor(site, askerOf(caller), { unlessGreeted }));
  if (!pending) return undefined;
  const fits = (brief: Brief) =>
    tokensOf({ handoff: delivered(brief) }, settings.tokenizer) <= Math.min(tokens, mostBriefTokens);
  const brief = fitted({ handoff: pending.handoff, pinned: pinnedKnowledge(memory) }, fits);
  return brief && pending.take() ? delivered(brief) : undefined;
}
