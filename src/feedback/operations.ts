import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { agent, count, flag, NamedItem, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { type FeedbackSignal, feedbackSignals } from "../store/records/feedback.ts";

const normalizeSignal = (value: unknown) =>
  String(value).trim().toLowerCase().replace(/[ -]/, "_").replace("unhelpful", "not_helpful");
const isSignal = (value: unknown) => feedbackSignals.some((signal) => signal === normalizeSignal(value));
const signal = text(1000).optional();

const FeedbackInput = z.strictObject({
  target: text(1000).optional().describe("an item's id or path"),
  signal: signal.describe(feedbackSignals.join(", ")),
  outcome: signal.describe("the same as the signal"),
  hash: text(1000).optional().describe("the same as the target"),
  last: z
    .union([z.boolean(), count(100), text(100)])
    .optional()
    .describe("rate every result of the last search or context pack, or of the last N"),
  task_id: text(200).optional().describe("from `ams begin`: with --last, only that task's"),
  reason: text(500).optional().describe("what is wrong, for whoever reviews it"),
  list: flag("only list the results of the latest searches"),
  dry_run: flag("only show what would be rated"),
  agent,
});

export const feedback = defineOperation({
  name: "feedback",
  summary: "Rate an item, such as helpful or wrong; ratings affect later searches",
  command: "feedback [target] [signal]",
  suggests: { signal: feedbackSignals, outcome: feedbackSignals },
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: FeedbackInput,
  output: z.union([
    z.object({
      signal: z.enum(feedbackSignals),
      recorded: z.boolean(),
      rated: z.array(NamedItem.extend({ version: z.string(), repeated: z.boolean(), reliability: z.number() })),
      commit: z.string().nullable().optional(),
    }),
    z.object({ recalls: z.array(z.object({ at: z.string(), operation: z.string(), items: z.array(NamedItem) })) }),
  ]),
  async run(input, context) {
    const { listRecalls, recordFeedback } = await import("./rate.ts");
    const { reason, task_id, dry_run, agent = context.caller.agent } = input;
    if (input.list) return listRecalls(context, parseCount(input.last) ?? 5, { task_id, agent });
    return recordFeedback(context, { ...parseArguments(input), reason, task_id, dry_run, agent });
  },
});

function parseCount(last: z.output<typeof FeedbackInput>["last"]): number | undefined {
  return /^[1-9]\d?$/.test(String(last)) ? Number(last) : undefined;
}

/** With --last there is no target, so the signal may have been typed in its place, or as the value of --last. */
function parseArguments({ last, hash, outcome, ...input }: z.output<typeof FeedbackInput>) {
  const invalid = (message: string) => new AmsError("INVALID_INPUT", message, "See `ams help feedback`.");
  const isSignalInTarget = (last || hash) && isSignal(input.target);
  const signalText = input.signal ?? outcome ?? (isSignalInTarget ? input.target : last);
  const target = hash ?? (isSignalInTarget ? undefined : input.target);
  if (!isSignal(signalText)) throw invalid(`signal: must be one of ${feedbackSignals.join(", ")}`);
  if (Boolean(target) === Boolean(last)) throw invalid("Give an item's id or path, or else last.");
  if (last && last !== true && last !== signalText && !parseCount(last))
    throw invalid("last: must be a number from 1 to 99");
  return { target, signal: normalizeSignal(signalText) as FeedbackSignal, last: parseCount(last) ?? 1 };
}
