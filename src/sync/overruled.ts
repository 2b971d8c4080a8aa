import { posix } from "node:path";
import { machineId } from "../platform/sqlite/state.ts";
import type { Overruled } from "../store/approved-items.ts";
import { isApproval } from "../store/candidate.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { Proposals } from "../store/proposals.ts";

/** This machine's decisions that lose to an earlier one among the files that were pulled, whichever machine merged them. */
export function overruledHere(store: MemoryStore, pulled: readonly string[]): (Overruled & { content?: string })[] {
  const folder = store.userPath("proposals/decisions");
  const ids = pulled.flatMap((path) => (posix.dirname(path) === folder ? posix.basename(path).split(".", 1) : []));
  const proposals = new Proposals(store);
  return proposals.contested().flatMap((id) => {
    if (!ids.includes(id)) return [];
    const [first] = proposals.decisionsOn(id);
    const [own] = proposals.decisionsOn(id, machineId(store.home));
    if (!first || !own) return [];
    const agrees = isApproval(first)
      ? isApproval(own) && own.content_hash === first.content_hash
      : own.decision === first.decision;
    if (agrees) return [];
    return { id, stands: first.decision, overruled: own.decision, ...(own.content && { content: own.content }) };
  });
}
