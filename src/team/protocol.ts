import * as z from "zod";
import { HookLookup, HookLookupResult, IdList, InjectionUsage } from "../hooks/schemas.ts";
import { type HandoffList, handoffLists } from "../store/records/handoff-lists.ts";
import type { Handoff } from "../store/records/handoffs.ts";
import { turnKinds } from "../text/chat/turn.ts";
import { toCitedPath } from "../text/notes/citations.ts";

// The relay protocol: what a team client and its team server send each other. Each side validates what it receives.

const agent = z.string().regex(/^[a-z][a-z\d-]{0,39}$/, "must be an agent's name");
const session = z.string().min(1).max(1000);
const instant = z.iso.datetime("must be an instant in UTC");
const line = z.string().max(20_000);
const handoffId = z.string().regex(/^h-[\da-f]{1,32}$/, "must be a hand-off's id");

export const maxChatsAtOnce = 200;

export const SentChat = z.strictObject({
  agent,
  session_id: session,
  date: instant,
  title: line.optional(),
  branch: line.optional(),
  subagent_of: session.optional(),
  fork_of: session.optional(),
  turns: z
    .array(
      z.strictObject({
        kind: z.enum(turnKinds),
        at: instant.optional(),
        text: z.string().max(200_000),
        rewound: z.literal(true).optional(),
      }),
    )
    .min(1),
  /**
   * If set, the turns are appended, provided that the server still has this many. Otherwise they are merged with the
   * server's.
   */
  follows: z.int().min(1).optional(),
});
export type SentChat = z.output<typeof SentChat>;

const ChatReceipt = z.object({
  /** With `out_of_step`, nothing was stored, and the client sends the chat again from its start. */
  outcome: z.enum(["imported", "updated", "unchanged", "removed", "out_of_step"]),
  turns: z.int(),
});
export type ChatReceipt = z.output<typeof ChatReceipt>;

const entries = z.array(line).max(1000).readonly();

export const SentHandoff = z.strictObject({
  id: handoffId,
  date: instant,
  agent: z.string().max(100).optional(),
  session_id: session.optional(),
  branch: line.optional(),
  machine: z
    .string()
    .regex(/^\w{1,64}$/)
    .optional(),
  checkout: z
    .string()
    .regex(/^\w{1,64}$/)
    .optional(),
  to: z.string().max(100).optional(),
  follows: z.array(handoffId).max(2000).readonly(),
  goal: line.min(1),
  ...(Object.fromEntries(handoffLists.map((list) => [list, entries])) as Record<HandoffList, typeof entries>),
});
export type SentHandoff = z.output<typeof SentHandoff>;

const Citation = z.object({
  path: z.string().refine((path) => toCitedPath(path) === path, "must be inside the project"),
  hash: z.string().optional(),
  edition: z.string(),
  written: z.number(),
  verified: z.number(),
  isForAnyProject: z.boolean(),
  wasAbsent: z.boolean(),
  isListed: z.boolean(),
});

export const relayMessages = {
  relay_chats: {
    input: z.strictObject({ chats: z.array(SentChat).min(1).max(maxChatsAtOnce) }),
    output: z.object({ chats: z.array(ChatReceipt), candidates: z.int() }),
  },
  relay_forgotten: {
    input: z.strictObject({}),
    output: z.object({ chats: z.array(z.object({ agent, session_id: session })) }),
  },
  relay_leave_handoffs: {
    input: z.strictObject({ handoffs: z.array(SentHandoff).min(1).max(100) }),
    output: z.object({ stored: z.int() }),
  },
  relay_handoffs: {
    input: z.strictObject({
      known: IdList.describe("the id and date of each that the caller has, with a space between"),
    }),
    output: z.object({ ids: z.array(z.string()), changed: z.array(SentHandoff) }),
  },
  relay_citations: {
    input: z.strictObject({ ids: IdList }),
    output: z.object({ citations: z.array(z.array(Citation)).describe("for each id") }),
  },
  relay_recall: { input: HookLookup, output: HookLookupResult },
  relay_injected: { input: InjectionUsage, output: z.object({}) },
};

export type RelayMessage = keyof typeof relayMessages;
export type RelayInput<Name extends RelayMessage> = z.output<(typeof relayMessages)[Name]["input"]>;
export type RelayOutput<Name extends RelayMessage> = z.output<(typeof relayMessages)[Name]["output"]>;

// A team client sends its hand-offs to the server, and keeps a copy of those that the user left elsewhere.

export const handoffVersion = ({ id, date }: Pick<Handoff, "id" | "date">) => `${id} ${date}`;

/**
 * Drops the project, for which each side has its own id. Returns `[]`, for `flatMap`, if a hand edit has made the file
 * invalid.
 */
export const toSentHandoff = ({ project: _project, ...handoff }: Handoff) => SentHandoff.safeParse(handoff).data ?? [];
