import * as z from "zod";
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
  /** The goals of the chats that it carries on. */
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
  /** Set if the chat that it is from may still be working. */
  caution: z.string().optional(),
  pinned: z.array(z.object({ id: z.string(), path: z.string(), title: z.string(), text: z.string() })).optional(),
});

export function toHandoffOutput(handoff: Handoff): z.output<typeof HandoffOutput> {
  const { id, date, agent, branch, goal, earlier, requests, done, failed, open_questions, next_steps, files } = handoff;
  const lists = { earlier, requests, done, failed, open_questions, next_steps, files };
  const copies = Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, [...list]]));
  return { id, date, age: formatAge(date), agent, branch, goal, ...(copies as Record<keyof typeof lists, string[]>) };
}

export function formatAge(date: string, now = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(date)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${plural(minutes, "minute")} ago`;
  return `${minutes < 48 * 60 ? plural(Math.floor(minutes / 60), "hour") : plural(Math.floor(minutes / 1440), "day")} ago`;
}
