import type { Context } from "../operations/operation.ts";
import { toAmsError } from "../platform/errors.ts";
import type { OutputOf } from "../registry/operations.ts";
import { approve, reopen, review } from "../review/operations.ts";
import { execute } from "./execute.ts";
import { discardKeys, editText, readKey } from "./keyboard.ts";
import { formatCount, printable } from "./output/format.ts";
import { bold, dim, renderError } from "./output/style.ts";
import { type QueuedCandidate, renderCandidate, renderDecision, renderQueue, renderReopened } from "./views/review.ts";

const verdictsByKey = { a: "approve", s: "skip", n: "never" } as const;
const exitsByKey = { l: "later", u: "undo", q: "quit" } as const;
const print = (text: string) => process.stdout.write(`${text}\n`);

const steps = { review, approve, reopen };

/** Runs one step of the review, on this machine or on the team server. */
const perform = <Key extends keyof typeof steps>(key: Key, input: unknown, context: Context) =>
  execute({ key, operation: steps[key] }, input, context) as Promise<OutputOf<Key>>;

/** A decision that this review made and can undo, with the candidates that had been left for later by then. */
interface OwnDecision {
  readonly id: string;
  readonly at: string;
  readonly deferred: string[];
}

/**
 * Shows one candidate at a time, and takes one key press for each. The queue is read again after every decision,
 * because an approval changes which notes the next candidate resembles.
 */
export async function runInteractiveReview(
  input: Record<string, unknown>,
  context: Context,
  commit: () => Promise<void>,
): Promise<void> {
  const { limit = Number.POSITIVE_INFINITY } = input as { limit?: number };
  const decided: OwnDecision[] = [];
  let deferred: string[] = [];
  let committing = Promise.resolve();
  for (let round = 0; decided.length + deferred.length < Math.max(1, limit); round++) {
    const except = deferred.length > 0 ? deferred : undefined;
    const queue = await perform("review", { ...input, limit: Math.min(1, limit), except }, context);
    const [candidate] = queue.candidates;
    const seen = decided.length + deferred.length;
    if (!candidate) {
      if (seen === 0) print(renderQueue(queue));
      break;
    }
    if (round > 0) await discardKeys();
    print(`\n${renderCandidate(candidate, `${seen + 1}/${decided.length + queue.pending}`)}\n`);
    const outcome = await decideOn(candidate, context, decided.length > 0);
    if (outcome === "quit") break;
    if (outcome === "later") deferred = [...deferred, candidate.id];
    if (typeof outcome === "object") decided.push({ id: candidate.id, at: outcome.at, deferred });
    const undone = outcome === "undo" && decided.pop();
    if (undone && (await undoDecision(undone, context))) deferred = undone.deferred;
    committing = committing.then(commit);
  }
  await committing;
  if (decided.length > 0)
    print(dim(`\n${formatCount(decided.length, "candidate")} decided. \`ams reopen ID\` takes one back.`));
}

async function undoDecision({ id, at }: OwnDecision, context: Context): Promise<boolean> {
  try {
    print(renderReopened(await perform("reopen", { id, at }, context)));
    return true;
  } catch (error) {
    print(renderError(toAmsError(error)));
    return false;
  }
}

/** Asks for a key and carries it out. Returns `stale` if the candidate was changed or decided elsewhere meanwhile. */
async function decideOn(
  { id, hash, content, similar }: QueuedCandidate,
  context: Context,
  canUndo: boolean,
): Promise<{ at: string } | "stale" | "later" | "undo" | "quit"> {
  const numbers = similar.map((_, index) => index + 1);
  const words = ["approve", "edit", "skip", "never", "later", ...(canUndo ? ["undo"] : []), "quit"];
  const choices = words.map((word) => `[${bold(word.slice(0, 1))}]${word.slice(1)}`);
  if (numbers.length > 0) choices.splice(2, 0, `[${bold(numbers.join("/"))}] replace that`);
  let draft = content;
  for (;;) {
    const key = await readKey(`  ${choices.join(" ")}\n`, [...words.map((word) => word[0]), ...numbers].join(""));
    if (key in exitsByKey) return exitsByKey[key as keyof typeof exitsByKey];
    const edited = key === "e" ? await editText(draft) : undefined;
    if (key === "e" && edited === undefined) continue;
    draft = edited ?? draft;
    const replaced = similar[Number(key) - 1];
    if (replaced?.partial) {
      const question = `  That supersedes all of ${printable(replaced.path)}, not only the part shown. [y]es [n]o\n`;
      if ((await readKey(question, "yn")) !== "y") continue;
    }
    const decision = verdictsByKey[key as keyof typeof verdictsByKey];
    try {
      const result = await perform(
        "approve",
        { id, hash, decision, content: edited, supersedes: replaced?.id },
        context,
      );
      print(renderDecision(result));
      return result.repeated ? "stale" : result;
    } catch (thrown) {
      const error = toAmsError(thrown);
      print(renderError(error));
      if (["ALREADY_DECIDED", "CANDIDATE_CHANGED"].includes(error.code)) return "stale";
    }
  }
}
