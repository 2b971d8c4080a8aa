import * as z from "zod";
import { isRecord } from "../../platform/collections.ts";
import { tokenEncodings } from "../../text/analysis/token-counter.ts";
import { phaseIds } from "../phases.ts";

export const Port = z.int().min(1).max(65_535);

export const optionalSection = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape).partial().optional();

const onOrOff = z.boolean();
const amount = z.number().min(0);

/** The keys that the global configuration sets and a project's may override. Descriptions go into docs/reference.md. */
export const preferenceKeys = {
  enabled: onOrOff.optional().describe("set by `project enable` and `project disable` (default: true)"),
  rerank: onOrOff.optional().describe("rerank unless --no-rerank is given (default: false)"),
  tokenizer: z.enum(tokenEncodings).optional().describe("counts `mem:N tkns` (default: o200k_base)"),
  phases: z
    .partialRecord(
      z.enum(phaseIds),
      z
        .strictObject({
          items: z.int().min(1).max(100).describe("the most results in this phase"),
          chars: z.int().min(50).describe("the most characters of their titles and snippets"),
          favours: z.array(z.string()).describe("item types to lift, or `knowledge`, `recent` or `exact`"),
        })
        .partial(),
    )
    .optional(),
  task: optionalSection({
    chars: z.int().min(50).describe("the characters that one task's searches share (default: 6000)"),
    cooldownMinutes: amount.describe("how long a task's repeated search is skipped (default: 10)"),
  }),
  usageStats: optionalSection({
    enabled: onOrOff.describe("record usage (default: true)"),
    dailyReport: optionalSection({
      enabled: onOrOff.describe("give yesterday's cost (default: true)"),
      autoOnFirstUse: onOrOff.describe("give it with the day's first `begin` (default: true)"),
    }),
  }),
  sync: optionalSection({
    intervalSeconds: amount.describe("how often a sync is due; the daemon takes the global one (default: 300)"),
    debounceSeconds: amount.describe("global only: the daemon pushes this long after the last write (default: 5)"),
    auto: onOrOff.describe("global only: the daemon pulls and pushes (default: true)"),
  }),
  ignorePaths: z
    .array(z.string())
    .optional()
    .describe("patterns as in .gitignore, for files that no import takes; both files' lists count"),
  history: optionalSection({
    auto: onOrOff.describe("the daemon and the hooks import chats (default: true)"),
    sync: onOrOff.describe("global only: commit and sync your imported chats (default: false)"),
    embedDays: amount.describe("older chats are found by keyword only (default: no limit)"),
  }),
  handoff: optionalSection({
    auto: onOrOff.describe("write and give hand-offs unasked (default: true)"),
    quietSeconds: z.number().min(1).describe("a chat that is quiet for this long leaves a hand-off (default: 180)"),
  }),
  recall: optionalSection({ auto: onOrOff.describe("hooks recall at prompts and failures (default: true)") }),
  docs: optionalSection({ auto: onOrOff.describe("the daemon imports the project's documents (default: true)") }),
  rest: optionalSection({ port: Port.describe("for `ams rest` (default: the daemon's)") }),
};

export const Secrets = optionalSection({
  allow: z
    .array(z.string().regex(/[^*]{4}/, "must have four characters besides *"))
    .describe("values that pass the secret scan; `*` stands for any characters"),
});

/** `over` wins, key by key, at any depth. */
export function mergeConfig<T>(under: T, over: unknown): T {
  if (!isRecord(under) || !isRecord(over)) return (over ?? under) as T;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, mergeConfig(under[key], value)])),
  };
}
