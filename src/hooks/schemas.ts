import * as z from "zod";
import { hookMoments } from "../agents/hooks/dialect.ts";
import { count, text } from "../operations/schemas.ts";
import { tokenEncodings } from "../text/analysis/token-counter.ts";

// What a hook exchanges with the memory. The memory may be on a team server, so these are part of the relay protocol.

export const IdList = z.array(z.string().max(1000)).max(5000).readonly();
const itemFields = { id: z.string(), path: z.string(), title: z.string() };

export const HookLookup = z.strictObject({
  wantsPinned: z.boolean(),
  /** The prompt or the failure to recall items for. `knownSessions` are the chats that the agent already knows. */
  occasion: z
    .strictObject({ moment: z.enum(["prompt", "failure"]), text: z.string().max(200_000), knownSessions: IdList })
    .optional(),
  /** The ids of the items that were already injected into this chat. */
  given: IdList,
  wasCompacted: z.boolean(),
});
export type HookLookup = z.output<typeof HookLookup>;

export const HookLookupResult = z.object({
  pinned: z.array(z.object({ ...itemFields, text: z.string() })),
  /** `line` is the item as the model reads it. */
  recalled: z.array(z.object({ ...itemFields, why: z.string(), line: z.string() })),
});
export type HookLookupResult = z.output<typeof HookLookupResult>;
export type HookRecallItem = HookLookupResult["recalled"][number];

/** What a delivered injection cost, without its text. */
export const InjectionUsage = z.strictObject({
  moment: z.enum(hookMoments),
  has_handoff: z.boolean(),
  token_count: count(100_000),
  tokenizer: z.enum(tokenEncodings),
  bytes: count(1_000_000),
  ids: z.array(text(1000)).max(50).describe("of the items in it, other than a hand-off"),
});
export type InjectionUsage = z.output<typeof InjectionUsage>;
