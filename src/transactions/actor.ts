import { readRepoPolicy } from "../config/files/repo-file.ts";
import { AmsError } from "../platform/errors.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { Actor } from "../store/proposals/candidate.ts";

/** Who is acting, and in which store. */
interface ActorInStore {
  readonly store: MemoryStore;
  readonly actor: Actor;
}

/** Whether this actor's word is enough to change Knowledge. */
export function mayDecide({ store, actor }: ActorInStore): boolean {
  return !actor.relayed || acceptsRelayedDecisions(store);
}

/** Reads the policy afresh, since a sync may have brought a stricter one after the scope was resolved. */
export function acceptsRelayedDecisions({ root }: MemoryStore): boolean {
  return readRepoPolicy(root).file?.review?.relayed !== "refuse";
}

/**
 * Throws if the decision is relayed and the repository's policy refuses those. `command` is what a person would run
 * instead.
 */
export function requirePerson({ store, actor }: ActorInStore, command: string, details?: AmsError["details"]): void {
  if (mayDecide({ store, actor })) return;
  const message = `In the repository ${store.scope.repository.name}, a decision that an agent relays is not enough.`;
  throw new AmsError("PERSON_REQUIRED", message, `Ask the user to run \`${command}\` in a terminal.`, details);
}
