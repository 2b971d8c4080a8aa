import { readRepoPolicy } from "../config/files/repo-file.ts";
import { AmsError } from "../platform/errors.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { WriteContext } from "./write-context.ts";

/** Whether this caller's word is enough to change Knowledge. */
export function mayDecide({ store, actor }: Pick<WriteContext, "store" | "actor">): boolean {
  return !actor.relayed || acceptsRelayedDecisions(store);
}

/** Read afresh: a sync may have brought a stricter policy since the scope was resolved. */
export function acceptsRelayedDecisions({ root }: MemoryStore): boolean {
  return readRepoPolicy(root).file?.review?.relayed !== "refuse";
}

export function requirePerson(
  writeContext: Pick<WriteContext, "store" | "actor">,
  command: string,
  details?: AmsError["details"],
): void {
  if (mayDecide(writeContext)) return;
  const message = `In the repository ${writeContext.store.scope.repository.name}, a decision that an agent relays is not enough.`;
  throw new AmsError("PERSON_REQUIRED", message, `Ask the user to run \`${command}\` in a terminal.`, details);
}
