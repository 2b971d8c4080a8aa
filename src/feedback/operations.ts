import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { agent, count, flag, NamedItem, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { plural } from "../platform/strings.ts";
import { type FeedbackSignal, feedbackSignals } from "../store/records/feedback.ts";
import { withReadContext } from "../transactions/read-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";

const normalizeSignal = (written: unknown) =>
  String(written).trim().toLowerCase().replace(/[ -]/, "_").replace("unhelpful", "not_helpful");
const isSignal = (written: unknown) => feedbackSignals.some((signal) => signal === normalizeSignal(written));
const signal = text(1000).optional();

const Input = z.strictObject({
  target: text(1000).optional().describe("an item's id or path"),
  signal: signal.describe(feedbackSignals.join(", ")),
  outcome: signal.describe("the same as the signal"),
  hash: text(1000).optional().describe("the same as the target"),
  last: z
    .union([z.boolean(), count(100), text(100)])
    .optional()
    .describe("rate all that the last search or context pack gave, or the last N"),
  task_id: text(200).optional().describe("from `ams begin`: with --last, only that task's"),
  reason: text(500).optional().describe("what is wrong, for whoever reviews it"),
  list: flag("only show what the last recalls gave"),
  dry_run: flag("only show what would be rated"),
  agent,
});

export const feedback = defineOperation({
  name: "feedback",
  summary: "Rate an item, to order results of about equal relevance",
  command: "feedback [target] [signal]",
  suggests: { signal: feedbackSignals, outcome: feedbackSignals },
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: Input,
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
    const { lastRecalls, itemsOfRecalls, requireRecalledItems, findItemToRate, rateItems } = await import("./rate.ts");
    const { task_id, dry_run, agent = context.caller.agent } = input;
    if (input.list)
      return withReadContext(context, (readContext) => ({
        recalls: lastRecalls(readContext, parseCount(input.last) ?? 5, { task_id, agent }).map((recall) => ({
          at: recall.at,
          operation: recall.operation,
          items: itemsOfRecalls(readContext, [recall]).map(({ record }) => NamedItem.parse(record)),
        })),
      }));

    const { target, signal, last } = parseRatingInput(input);
    const work = async (writeContext: WriteContext) => {
      const { readContext, store } = writeContext;
      const items = target
        ? [findItemToRate(readContext, target)]
        : requireRecalledItems(readContext, lastRecalls(readContext, last, { task_id, agent }));
      const rated = await rateItems(writeContext, items, {
        signal,
        reason: store.sanitize(input.reason, "reason"),
        task_id,
        dry_run,
      });
      return {
        result: { signal, recorded: !dry_run, rated },
        message: `Rate ${plural(rated.length, "item")} ${signal}`,
      };
    };
    // An agent's is a record like any other: it neither waits for git nor comes between a person and their `ams undo`.
    if (context.caller.channel === "cli" || dry_run)
      return (await import("../undo/undoable-write.ts")).withUndoableWrite(
        context,
        { action: "feedback", agent, isPreview: dry_run },
        work,
      );
    return (await import("../transactions/write-context.ts")).withWriteContext(context, { agent }, work);
  },
});

function parseCount(last: z.output<typeof Input>["last"]): number | undefined {
  return /^[1-9]\d?$/.test(String(last)) ? Number(last) : undefined;
}

/** With --last there is no target, so the signal may have been typed in its place, or as the value of --last. */
function parseRatingInput({ last, hash, outcome, ...input }: z.output<typeof Input>) {
  const invalid = (message: string) => new AmsError("INVALID_INPUT", message, "See `ams help feedback`.");
  const standsForSignal = (last || hash) && isSignal(input.target);
  const written = input.signal ?? outcome ?? (standsForSignal ? input.target : last);
  const target = hash ?? (standsForSignal ? undefined : input.target);
  if (!isSignal(written)) throw invalid(`signal: must be one of ${feedbackSignals.join(", ")}`);
  if (Boolean(target) === Boolean(last)) throw invalid("Give an item's id or path, or else last.");
  if (last && last !== true && last !== written && !parseCount(last))
    throw invalid("last: must be a number from 1 to 99");
  return { target, signal: normalizeSignal(written) as FeedbackSignal, last: parseCount(last) ?? 1 };
}
