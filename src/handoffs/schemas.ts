import * as z from "zod";
import { agent, count, oneOrMany, text } from "../operations/schemas.ts";
import { plural } from "../platform/strings.ts";
import type { Handoff } from "../store/records/handoffs.ts";

const lines = z.array(z.string());

export const HandoffOutput = z.object({
  id: z.string(),
  date: z.string(),
  age: z.string(),
  agent: z.string().optional(),
  branch: z.string().optional(),
  goal: z.string(),
  /** The goals of the earlier chats whose work this chat continued. */
  earlier: lines,
  /** What the person asked for after the goal. */
  requests: lines,
  done: lines,
  failed: lines,
  open_questions: lines,
  next_steps: lines,
  files: lines,
});

export const DeliveredHandoff = HandoffOutput.extend({
  /** Set if the hand-off's chat may still be working. */
  caution: z.string().optional(),
  pinned: z.array(z.object({ id: z.string(), path: z.string(), title: z.string(), text: z.string() })).optional(),
});

export const ListedHandoff = HandoffOutput.extend({
  path: z.string(),
  /**
   * The next agent here gets an `open` hand-off. A `superseded` hand-off has a newer one, and `elsewhere` means another
   * branch or checkout.
   */
  status: z.enum(["open", "claimed", "superseded", "elsewhere"]),
  session_id: z.string().optional(),
  claimed: z.object({ at: z.string(), agent: z.string().optional(), session_id: z.string().optional() }).optional(),
});
export type ListedHandoff = z.output<typeof ListedHandoff>;

const entries = (what: string) => oneOrMany(text(2000), 30).optional().describe(`for create: ${what}; may be repeated`);

export const HandoffInput = z.strictObject({
  action: z.enum(["list", "show", "create", "accept"]).default("list").describe("list, show, create or accept"),
  id: text(100).optional().describe("for show and accept (default: the latest)"),
  goal: text(2000).optional().describe("for create: what the work is for"),
  done: entries("what was done"),
  failed: entries("what was tried and failed"),
  open_questions: entries("what is undecided"),
  next_steps: entries("what to do next"),
  files: entries("a file that was touched"),
  limit: count(1000).default(10).describe("for list: how many"),
  agent,
});
export type HandoffInput = z.output<typeof HandoffInput>;

export function toHandoffOutput(handoff: Handoff): z.output<typeof HandoffOutput> {
  const { id, date, agent, branch, goal } = handoff;
  return {
    id,
    date,
    age: formatAge(date),
    agent,
    branch,
    goal,
    earlier: [...handoff.earlier],
    requests: [...handoff.requests],
    done: [...handoff.done],
    failed: [...handoff.failed],
    open_questions: [...handoff.open_questions],
    next_steps: [...handoff.next_steps],
    files: [...handoff.files],
  };
}

export function formatAge(date: string, now = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(date)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${plural(minutes, "minute")} ago`;
  if (minutes < 48 * 60) return `${plural(Math.floor(minutes / 60), "hour")} ago`;
  return `${plural(Math.floor(minutes / 1440), "day")} ago`;
}
