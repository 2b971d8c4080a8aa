import { type Context, perform } from "../operations/operation.ts";
import { approve, review } from "../operations/review.ts";
import { toAmsError } from "../platform/errors.ts";
import { formatCount } from "./format.ts";
import { editText, readKey } from "./keys.ts";
import { renderError } from "./views/render.ts";
import { type Candidate, renderCandidate, renderDecision, renderQueue } from "./views/review.ts";
import { bold, dim } from "./views/style.ts";

const verdictsByKey = { a: "approve", s: "skip", n: "never" } as const;
const print = (text: string) => process.stdout.write(`${text}\n`);

/** A key press a candidate. The queue is read again after each, since a decision changes what the next resembles. */
export async function runQueue(
  input: Record<string, unknown>,
  context: Context,
  commit: () => Promise<void>,
): Promise<void> {
  const { limit = Number.POSITIVE_INFINITY, offset = 0 } = input as { limit?: number; offset?: number };
  let [decided, left] = [0, 0];
  let committing = Promise.resolve();
  while (decided + left < Math.max(1, limit)) {
    const queue = await perform(review, { ...input, limit: Math.min(1, limit), offset: offset + left }, context);
    const [candidate] = queue.candidates;
    if (!candidate) {
      if (decided + left === 0) print(renderQueue(queue));
      break;
    }
    print(`\n${renderCandidate(candidate, `${decided + left + 1}/${decided + queue.pending}`)}\n`);
    const outcome = await decideOn(candidate, context);
    if (outcome === "quit") break;
    if (outcome === "later") left++;
    else decided++;
    committing = committing.then(commit);
  }
  await committing;
  if (decided > 0) print(dim(`\n${formatCount(decided, "candidate")} decided.`));
}

async function decideOn(
  { id, hash, content, similar }: Candidate,
  context: Context,
): Promise<"decided" | "later" | "quit"> {
  const numbers = similar.map((_, index) => index + 1);
  const choices = [
    ...["approve", "edit", "skip", "never"].map((word) => bold(word.slice(0, 1)) + word.slice(1)),
    ...(numbers.length > 0 ? [`${bold(numbers.join("/"))} replace that item`] : []),
    `${bold("l")}ater`,
    `${bold("q")}uit`,
  ];
  for (;;) {
    const key = await readKey(`  ${choices.join(dim(" · "))}\n`, `aesnlq ${numbers.join("")}`);
    if (key === "q") return "quit";
    if (key === "l" || key === " ") return "later";
    const edited = key === "e" ? await editText(content) : undefined;
    if (key === "e" && edited === undefined) continue;
    const decision = verdictsByKey[key as keyof typeof verdictsByKey];
    try {
      print(
        renderDecision(
          await perform(
            approve,
            { id, hash, decision, content: edited, supersedes: similar[Number(key) - 1]?.id },
            context,
          ),
        ),
      );
      return "decided";
    } catch (error) {
      print(renderError(toAmsError(error)));
    }
  }
}
