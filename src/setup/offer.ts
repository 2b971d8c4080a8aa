import { existsSync } from "node:fs";
import { type Checkout, findCheckout } from "../config/checkout.ts";
import type { Settings } from "../config/settings.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath } from "../platform/paths.ts";
import { plural } from "../text/plural.ts";
import type { FoundProject } from "./found-projects.ts";

// Which projects `ams setup` imports.

export function checkoutNamed(name: string, { home, workingFolder }: Settings): Checkout {
  const folder = absolutePath(name, workingFolder);
  const checkout = existsSync(folder) ? findCheckout(folder, home) : undefined;
  if (checkout?.config?.enabled === false)
    throw new AmsError("MEMORY_DISABLED", `AMS is disabled in ${checkout.folder}.`, "Run `ams project enable` there.");
  if (checkout) return checkout;
  throw new AmsError(
    "UNKNOWN_PROJECT",
    `${folder} is in no git repository, and no project that was set up.`,
    "Give --project a project's folder, or run `ams project init` in this one first.",
  );
}

/** Numbers and ranges, from 1. Undefined if the answer is anything else. */
function numbersIn(answer: string, most: number): number[] | undefined {
  const ranges = answer.split(/[\s,，]+/).map((word) => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(word) ?? [];
    return [Number(first), Number(last)] as const;
  });
  if (!ranges.every(([first, last]) => first >= 1 && first <= last && last <= most)) return undefined;
  return ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, index) => first + index));
}

/** None where nobody can be asked. */
export async function offer(found: readonly FoundProject[], { caller, monitor }: Context): Promise<FoundProject[]> {
  if (found.length === 0 || !caller.person) return [];
  const menu = found.map(
    ({ checkout, chats, agents }, index) =>
      `  ${index + 1}. ${checkout.folder.replace(/\p{Cc}/gu, " ")} (${plural(chats, "chat")}: ${agents.join(", ")})\n`,
  );
  for (let lead = `Your agents have worked in:\n${menu.join("")}`; ; lead = "") {
    const answer = (await caller.person.ask(`${lead}Import which? all, none, or numbers [all]: `))?.trim();
    if (answer === undefined || /^(none|no?)$/i.test(answer)) return [];
    if (/^(all|a|y|yes|)$/i.test(answer)) return [...found];
    const numbers = numbersIn(answer, found.length);
    if (numbers) return found.filter((_, index) => numbers.includes(index + 1));
    monitor.say?.(`Give numbers from 1 to ${found.length}, such as 1 3-5.`);
  }
}
