import { readRepoPolicy } from "../config/repo-file.ts";
import type { Actor } from "../ledger/candidate.ts";
import type { MemoryStore } from "../ledger/ledger.ts";
import { AmsError } from "../platform/errors.ts";
import type { ReadContext } from "../retrieval/memory.ts";

/** What a review works with: the files, their index, and who is there. */
export interface WriteContext {
  readonly store: MemoryStore;
  readonly readContext: ReadContext;
  readonly actor: Actor;
}

/** Whether this caller's word is enough to change Knowledge. */
export function mayDecide({ store, actor }: Pick<WriteContext, "store" | "actor">): boolean {
  return !actor.relayed || takesRelayed(store);
}

/** Read afresh: a sync may have brought a stricter policy since the scope was resolved. */
export function takesRelayed({ root }: MemoryStore): boolean {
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
