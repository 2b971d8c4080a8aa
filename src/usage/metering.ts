import * as z from "zod";
import type { Context } from "../operations/operation.ts";
import { messageOf } from "../platform/errors.ts";
import { getState, setState } from "../platform/sqlite/state.ts";
import { plural } from "../platform/strings.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { addDays, today } from "../text/dates/calendar.ts";
import { recordUsage } from "./events.ts";
import { reportUsage } from "./report.ts";

export const usageTotalsFields = { calls: z.int(), total_tokens: z.int() };
export const UsageNotice = z.object({ date: z.string(), ...usageTotalsFields, message: z.string() });

type UsageContext = Pick<Context, "scope" | "settings">;

interface AnswerCost {
  readonly token_count: number;
  readonly bytes: number;
  readonly tokenizer: string;
}

/** Returns yesterday's cost in one line, to the day's first caller only. */
export function takeUsageNotice({
  scope,
  settings: { home, config },
}: UsageContext): z.output<typeof UsageNotice> | undefined {
  if (config.usageStats?.enabled === false || config.usageStats?.dailyReport?.enabled === false) return undefined;
  const key = `usage notice of ${scope.user} in ${scope.repository.root}`;
  if (getState(home, key) === today()) return undefined;
  const date = addDays(today(), -1);
  const { calls, total_tokens } = reportUsage(new MemoryStore(scope, home), { from: date, to: date });
  if (calls === 0 || setState(home, key, today()) === today()) return undefined;
  return { date, calls, total_tokens, message: `AMS yesterday: ${plural(calls, "call")}, mem:${total_tokens} tkns` };
}

/**
 * Usage is synced and outlives a forgotten chat, so what a hook injects is counted under these labels, never under
 * the chat's words.
 */
export const automaticTaskLabels = { handoff: "(hand-off)", recall: "(recall)" };

/** Records what an answer cost. A failure is only reported, and does not withhold the answer. */
export function countUsage(
  { scope, settings, caller, monitor }: UsageContext & Partial<Context>,
  call: { operation: string; task: string; task_id?: string },
  { token_count: tokens, bytes, tokenizer }: AnswerCost,
): void {
  if (settings.config.usageStats?.enabled === false) return;
  try {
    recordUsage(new MemoryStore(scope, settings.home), {
      ...call,
      tokens,
      bytes,
      tokenizer,
      project: scope.project?.id,
      agent: caller?.agent,
    });
  } catch (error) {
    monitor?.say?.(`The cost of this answer was not recorded: ${messageOf(error)}`);
  }
}
