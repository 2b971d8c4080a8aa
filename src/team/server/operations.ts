import * as z from "zod";
import { hookMoments } from "../../agents/hooks/dialect.ts";
import { forget } from "../../forget/operations.ts";
import { defineOperation } from "../../operations/operation.ts";
import { count, text } from "../../operations/schemas.ts";
import { tokenEncodings } from "../../text/analysis/token-counter.ts";
import { relayMessages } from "../protocol.ts";

// What a laptop's AMS asks of a team server. No person or model calls these, so they have no command.

const load = () => import("./relay.ts");

const declared = (name: string, summary: string, effect: "read" | "write") =>
  ({ name, summary, effect, command: name, surfaces: ["rest"] }) as const;

const InjectionUsage = z.strictObject({
  moment: z.enum(hookMoments),
  has_handoff: z.boolean(),
  token_count: count(100_000),
  tokenizer: z.enum(tokenEncodings),
  bytes: count(1_000_000),
  ids: z.array(text(1000)).max(50).describe("of the items in it, other than a hand-off"),
});
export type InjectionUsage = z.output<typeof InjectionUsage>;

export const relayOperations = {
  relayChats: defineOperation({
    ...declared("relay_chats", "Store the turns that a laptop has read and redacted", "write"),
    ...relayMessages.relay_chats,
    run: async (input, context) => (await load()).storeChats(input, context),
  }),
  relayForgotten: defineOperation({
    ...declared("relay_forgotten", "List the chats that were forgotten, for a laptop to drop its copies", "read"),
    ...relayMessages.relay_forgotten,
    run: async (_input, context) => (await load()).listForgotten(context),
  }),
  relayForget: defineOperation({
    ...declared("relay_forget", forget.summary, "write"),
    input: forget.input,
    output: forget.output,
    run: forget.run,
  }),
  relayLeaveHandoffs: defineOperation({
    ...declared("relay_leave_handoffs", "Store the hand-offs that a laptop has built", "write"),
    ...relayMessages.relay_leave_handoffs,
    run: async (input, context) => (await load()).storeHandoffs(input, context),
  }),
  relayHandoffs: defineOperation({
    ...declared("relay_handoffs", "Give the project's hand-offs that a laptop lacks", "read"),
    ...relayMessages.relay_handoffs,
    run: async (input, context) => (await load()).listChangedHandoffs(input, context),
  }),
  relayRecall: defineOperation({
    ...declared("relay_recall", "Give the pinned and the clearly relevant items for a laptop's hook", "read"),
    ...relayMessages.relay_recall,
    run: async (input, context) => (await load()).recallForHook(input, context),
  }),
  relayCitations: defineOperation({
    ...declared("relay_citations", "Give the files that items cite, for a laptop to hold against its checkout", "read"),
    ...relayMessages.relay_citations,
    run: async (input, context) => (await load()).listCitations(input, context),
  }),
  relayInjected: defineOperation({
    ...declared("relay_injected", "Count what a laptop's hook has given to an agent", "read"),
    input: InjectionUsage,
    output: z.object({}),
    async run(input, context) {
      (await import("../../hooks/events.ts")).countInjection(context, input);
      return {};
    },
  }),
};
