import { recall } from "../../src/hooks/recall.ts";
import { mean } from "../../src/platform/collections.ts";
import type { Monitor } from "../../src/platform/progress.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import { runTasks } from "./asking.ts";
import type { Task } from "./tasks.ts";

type Prompts = Record<"answerable" | "everyday" | "unrelated", readonly Task[]>;

/** How often a prompt's hook speaks, and how often what it says holds an expected item. */
export async function measureUnasked(
  readContext: ReadContext,
  prompts: Prompts,
  monitor: Monitor,
): Promise<Record<string, number>> {
  const outcomesOf = (kind: keyof Prompts) =>
    runTasks(
      `recall on ${kind} prompts`,
      prompts[kind],
      async ({ query, grades }) => {
        const items = await recall(readContext, { moment: "prompt", text: query });
        return { speaks: items.length > 0, isRight: items.some(({ id, path }) => grades.has(id) || grades.has(path)) };
      },
      monitor,
    );
  const silenceOn = async (kind: keyof Prompts) => mean((await outcomesOf(kind)).map(({ speaks }) => Number(!speaks)));
  const answers = (await outcomesOf("answerable")).filter(({ speaks }) => speaks);
  return {
    answered: answers.length / prompts.answerable.length,
    right: mean(answers.map(({ isRight }) => Number(isRight))),
    silent_everyday: await silenceOn("everyday"),
    silent_unrelated: await silenceOn("unrelated"),
  };
}
