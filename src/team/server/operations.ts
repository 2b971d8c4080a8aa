import { forget } from "../../forget/operations.ts";
import { defineOperation } from "../../operations/operation.ts";
import { relayMessages } from "../protocol.ts";

// The operations that a team client calls on its team server. No person or model calls them, so they have no command.

const loadRelay = () => import("./relay.ts");

const restOnly = (name: string, summary: string, effect: "read" | "write") =>
  ({ name, summary, effect, command: name, surfaces: ["rest"] }) as const;

export const relayOperations = {
  relayChats: defineOperation({
    ...restOnly("relay_chats", "Store the turns that a team client has read and redacted", "write"),
    ...relayMessages.relay_chats,
    run: async (input, context) => (await loadRelay()).storeChats(input, context),
  }),
  relayForgotten: defineOperation({
    ...restOnly(
      "relay_forgotten",
      "List the chats that were forgotten, so that a team client can remove its copies",
      "read",
    ),
    ...relayMessages.relay_forgotten,
    run: async (_input, context) => (await loadRelay()).listForgotten(context),
  }),
  relayForget: defineOperation({
    ...restOnly("relay_forget", forget.summary, "write"),
    input: forget.input,
    output: forget.output,
    run: forget.run,
  }),
  relayLeaveHandoffs: defineOperation({
    ...restOnly("relay_leave_handoffs", "Store the hand-offs that a team client has built", "write"),
    ...relayMessages.relay_leave_handoffs,
    run: async (input, context) => (await loadRelay()).storeHandoffs(input, context),
  }),
  relayHandoffs: defineOperation({
    ...restOnly("relay_handoffs", "Return the project's hand-offs that a team client lacks", "read"),
    ...relayMessages.relay_handoffs,
    run: async (input, context) => (await loadRelay()).listChangedHandoffs(input, context),
  }),
  relayRecall: defineOperation({
    ...restOnly("relay_recall", "Return the pinned and the clearly relevant items for a team client's hook", "read"),
    ...relayMessages.relay_recall,
    run: async (input, context) => (await loadRelay()).recallForHook(input, context),
  }),
  relayCitations: defineOperation({
    ...restOnly(
      "relay_citations",
      "Return the files that items cite, so that a team client can check them for drift",
      "read",
    ),
    ...relayMessages.relay_citations,
    run: async (input, context) => (await loadRelay()).listCitations(input, context),
  }),
  relayInjected: defineOperation({
    ...restOnly("relay_injected", "Count what a team client's hook has given to an agent", "read"),
    ...relayMessages.relay_injected,
    async run(input, context) {
      const { countInjection } = await import("../../hooks/events.ts");
      countInjection(context, input);
      return {};
    },
  }),
};
