import * as z from "zod";
import { isRecord } from "../../platform/collections.ts";
import { tokenEncodings } from "../../text/analysis/token-counter.ts";
import { phaseIds } from "../phases.ts";

export const Port = z.int().min(1).max(65_535);

/** A section of a configuration file in which every key is optional and unknown keys are errors. */
export const optionalSection = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape).partial().optional();

const flag = z.boolean();
const nonNegative = z.number().min(0);

/** The keys that the global configuration sets and a project's may override. Descriptions go into docs/reference.md. */
export const preferenceKeys = {
  enabled: flag.optional().describe("set by `project enable` and `project disable` (default: true)"),
  rerank: flag.optional().describe("rerank unless --no-rerank is given (default: false)"),
  tokenizer: z
    .enum(tokenEncodings)
    .optional()
    .describe("the encoding in which token costs are counted (default: o200k_base)"),
  phases: z
    .partialRecord(
      z.enum(phaseIds),
      z
        .strictObject({
          items: z.int().min(1).max(100).describe("the most results in this phase"),
          chars: z.int().min(50).describe("the most characters of their titles and snippets"),
          favours: z.array(z.string()).describe("item types to rank higher, or `knowledge`, `recent` or `exact`"),
        })
        .partial(),
    )
    .optional(),
  task: optionalSection({
    chars: z.int().min(50).describe("the characters that one task's searches share (default: 6000)"),
    cooldownMinutes: nonNegative.describe("how long a task's repeated search is skipped (default: 10)"),
  }),
  usageStats: optionalSection({
    enabled: flag.describe("record usage (default: true)"),
    dailyReport: optionalSection({
      enabled: flag.describe("report yesterday's token cost once a day (default: true)"),
      autoOnFirstUse: flag.describe("include that report in the day's first `ams begin` (default: true)"),
    }),
  }),
  sync: optionalSection({
    intervalSeconds: nonNegative.describe("how often a sync is due; the daemon takes the global one (default: 300)"),
    debounceSeconds: nonNegative.describe("global only: the daemon pushes this long after the last write (default: 5)"),
    auto: flag.describe("global only: the daemon pulls and pushes (default: true)"),
  }),
  ignorePaths: z
    .array(z.string())
    .optional()
    .describe(
      "patterns as in .gitignore, for files to keep out of imports; the global and the project's lists both apply",
    ),
  history: optionalSection({
    auto: flag.describe("the daemon and the hooks import chats (default: true)"),
    sync: flag.describe("global only: commit and sync your imported chats (default: false)"),
    embedDays: nonNegative.describe("older chats are found by keyword only (default: no limit)"),
  }),
  handoff: optionalSection({
    auto: flag.describe("write and deliver hand-offs automatically (default: true)"),
    quietSeconds: z.number().min(1).describe("a chat that is quiet for this long leaves a hand-off (default: 180)"),
  }),
  recall: optionalSection({
    auto: flag.describe("hooks add relevant notes to prompts and failed commands (default: true)"),
  }),
  docs: optionalSection({ auto: flag.describe("the daemon imports the project's documents (default: true)") }),
  rest: optionalSection({ port: Port.describe("for `ams rest` (default: the daemon's)") }),
};

export const Secrets = optionalSection({
  allow: z
    .array(z.string().regex(/[^*]{4}/, "must have four characters besides *"))
    .describe("values that pass the secret scan; `*` stands for any characters"),
});

/** Merges two configurations key by key, at any depth. `override` wins. */
export function mergeConfig<T>(base: T, override: unknown): T {
  if (!isRecord(base) || !isRecord(override)) return (override ?? base) as T;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(override).map(([key, value]) => [key, mergeConfig(base[key], value)])),
  };
}
