import { posix } from "node:path";
import { readRepoPolicy } from "../config/files/repo-file.ts";
import { namePattern } from "../config/names.ts";
import { AmsError } from "../platform/errors.ts";
import { machineId } from "../platform/sqlite/state.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { type NoteItem, writeItems } from "../store/notes/edit.ts";
import { buildApprovedItems, readItemText } from "../store/proposals/approved-items.ts";
import { isApproval } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";

/** This machine's decisions that lose to an earlier one among the files that were pulled, whichever machine merged them. */
export function findOverruledLocalDecisions(
  store: MemoryStore,
  pulled: readonly string[],
): (OverruledDecision & { content?: string })[] {
  const folder = store.userPath("proposals/decisions");
  const ids = pulled.flatMap((path) => (posix.dirname(path) === folder ? posix.basename(path).split(".", 1) : []));
  const proposals = new Proposals(store);
  return proposals.contestedIds().flatMap((id) => {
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

export interface OverruledDecision {
  readonly id: string;
  readonly stands: string;
  readonly overruled: string;
}

/** After a merge: where two machines decided one candidate, puts the earlier decision's text in place of the later's. */
export async function resolveContestedDecisions(store: MemoryStore): Promise<OverruledDecision[]> {
  const settled: OverruledDecision[] = [];
  const users = Object.keys(readRepoPolicy(store.root).file?.users ?? {}).filter((name) => namePattern.test(name));
  for (const user of users) {
    const ofUser = new MemoryStore({ ...store.scope, user }, store.home);
    const proposals = new Proposals(ofUser);
    for (const id of proposals.contestedIds()) {
      const [first, ...later] = proposals.decisionsOn(id);
      const candidate = proposals.readCandidate(id);
      if (!first || !candidate) continue;
      for (const decision of later) {
        const changed = await replaceOverruledItems(store, () => [
          buildApprovedItems(ofUser, candidate, first),
          buildApprovedItems(ofUser, candidate, decision),
        ]);
        const agrees = isApproval(first) && first.content_hash === decision.content_hash;
        if (changed && !agrees) settled.push({ id, stands: first.decision, overruled: decision.decision });
      }
    }
  }
  return settled;
}

async function replaceOverruledItems(
  store: MemoryStore,
  itemsOfBoth: () => [standing: NoteItem[], later: NoteItem[]],
): Promise<boolean> {
  try {
    const [standing, later] = itemsOfBoth();
    // Only an item that still is as that decision wrote it: anything else, a person has changed since.
    const stale = later.filter((item) => readItemText(store, item) === item.text);
    return await writeItems(
      store,
      stale.map((item) => ({ ...item, text: standing.find(({ id }) => id === item.id)?.text })),
    );
  } catch (error) {
    // A target that can no longer be written must not stop every sync from now on.
    if (error instanceof AmsError) return false;
    throw error;
  }
}
