import * as z from "zod";
import type { Handoff } from "../store/handoffs.ts";
import { ageOf } from "./age.ts";

const lines = z.array(z.string());

export const HandoffShape = z.object({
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

export const DeliveredHandoff = HandoffShape.extend({
  /** Set if the chat that it is from may still be working. */
  caution: z.string().optional(),
  pinned: z.array(z.object({ id: z.string(), path: z.string(), title: z.string(), text: z.string() })).optional(),
});

export function shown(handoff: Handoff): z.output<typeof HandoffShape> {
  const { id, date, agent, branch, goal, earlier, requests, done, failed, open_questions, next_steps, files } = handoff;
  const lists = { earlier, requests, done, failed, open_questions, next_steps, files };
  const copies = Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, [...list]]));
  return { id, date, age: ageOf(date), agent, branch, goal, ...(copies as Record<keyof typeof lists, string[]>) };
}
