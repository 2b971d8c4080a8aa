import * as z from "zod";
import { updateGlobalConfig } from "../config/files/global-config.ts";
import { mergeConfig } from "../config/files/preferences.ts";
import type { Settings } from "../config/settings.ts";
import { defineOperation } from "../operations/operation.ts";
import { count, flag, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { takeUsageNotice, UsageNotice, usageTotalsFields } from "./metering.ts";
import { breakDownUsage, dayRangeOf, reportUsage, usagePeriods } from "./report.ts";

const period = (description: string) =>
  z
    .union([z.boolean(), text(100)])
    .optional()
    .describe(description);

/** Saves the daily-report switch if one was given, and returns the usage settings that then apply. */
async function applyReportSwitch({ home, config }: Settings, enabled: boolean | undefined) {
  const change = enabled === undefined ? undefined : { dailyReport: { enabled } };
  if (change) {
    await updateGlobalConfig(home, (globalConfig) => {
      globalConfig.usageStats = mergeConfig(globalConfig.usageStats ?? {}, change);
    });
  }
  return mergeConfig(config.usageStats ?? {}, change);
}

export const usage = defineOperation({
  name: "usage_report",
  summary: "Show how many tokens the memory has added to agents' chats",
  command: "usage",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  switches: ["enable_report", "disable_report"],
  input: z.strictObject({
    day: period("one day (the default), such as 2026-07-02"),
    week: period("the week, from Monday, that a day is in"),
    month: period("one month, such as 2026-07"),
    period: z.enum(usagePeriods).optional().describe("the same as --day, --week or --month"),
    date: text(100).optional().describe("a day in the period (default: today)"),
    enable_report: flag("mention yesterday's cost at the day's first `ams begin`"),
    disable_report: flag("stop mentioning it"),
  }),
  output: z.object({
    enabled: z.boolean(),
    daily_report: z.boolean(),
    period: z.enum(usagePeriods),
    from: z.string(),
    to: z.string(),
    ...usageTotalsFields,
    average_tokens: z.int(),
    max_tokens: z.int(),
    total_bytes: z.int(),
    tokenizer: z.string(),
    top_tasks: z.array(z.object({ task: z.string(), ...usageTotalsFields })),
    days: z.array(z.object({ date: z.string(), ...usageTotalsFields })),
  }),
  async run(input, { settings, scope }) {
    const [period = "day", ...others] = usagePeriods.filter((name) => input[name] || input.period === name);
    if (others.length > 0 || (input.enable_report && input.disable_report))
      throw new AmsError("INVALID_INPUT", "Give one period, and at most one report switch.", "See `ams help usage`.");
    const days = dayRangeOf(period, typeof input[period] === "string" ? input[period] : input.date);
    const reportSwitch = input.enable_report || input.disable_report ? !input.disable_report : undefined;
    const { enabled = true, dailyReport } = await applyReportSwitch(settings, reportSwitch);
    const report = reportUsage(new MemoryStore(scope, settings.home), enabled ? days : undefined);
    return {
      enabled,
      daily_report: dailyReport?.enabled ?? true,
      period,
      ...days,
      ...report,
      tokenizer: report.tokenizer || settings.tokenizer,
    };
  },
});

export const usageNotice = defineOperation({
  name: "usage_report_notice",
  summary: "Print yesterday's token cost in one line, once a day",
  command: "usage notice",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({ usage_report_notice: UsageNotice.nullable() }),
  run: async (_input, context) => ({ usage_report_notice: takeUsageNotice(context) ?? null }),
});

const UsageShares = z.array(z.object({ name: z.string().nullable(), ...usageTotalsFields }));

export const usageBreakdown = defineOperation({
  name: "usage_breakdown",
  summary: "Split the tokens that memory has cost by day, project and agent",
  command: "usage breakdown [days]",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({ days: count(366).default(30).describe("how many days, up to today") }),
  output: z.object({
    from: z.string(),
    to: z.string(),
    ...usageTotalsFields,
    days: z.array(z.object({ date: z.string(), ...usageTotalsFields })),
    projects: UsageShares,
    agents: UsageShares,
  }),
  async run({ days }, context) {
    const { openStore } = await import("../transactions/write-context.ts");
    return breakDownUsage(await openStore(context, context.scope), days);
  },
});
