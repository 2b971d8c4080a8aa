import { readCharter } from "../config/repo-file.ts";
import type { Witness } from "../ledger/candidate.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { AmsError } from "../platform/errors.ts";
import type { Memory } from "../retrieval/memory.ts";

/** What a review works with: the files, their index, and who is there. */
export interface Desk {
  readonly ledger: Ledger;
  readonly memory: Memory;
  readonly witness: Witness;
}

/** Whether this caller's word is enough to change Knowledge. */
export function mayDecide({ ledger, witness }: Pick<Desk, "ledger" | "witness">): boolean {
  return !witness.relayed || takesRelayed(ledger);
}

/** Read afresh: a sync may have brought a stricter policy since the scope was resolved. */
export function takesRelayed({ root }: Ledger): boolean {
  return readCharter(root).file?.review?.relayed !== "refuse";
}

export function requirePerson(
  desk: Pick<Desk, "ledger" | "witness">,
  command: string,
  details?: AmsError["details"],
): void {
  if (mayDecide(desk)) return;
  const message = `In the repository ${desk.ledger.scope.repository.name}, a decision that an agent relays is not enough.`;
  throw new AmsError("PERSON_REQUIRED", message, `Ask the user to run \`${command}\` in a terminal.`, details);
}
