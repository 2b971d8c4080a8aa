import { posix } from "node:path";
import { readRepoPolicy } from "../config/files/repo-file.ts";
import { namePattern } from "../config/names.ts";
import { AmsError } from "../platform/errors.ts";
import { machineId } from "../platform/sqlite/state.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { type NoteItem, writeItems } from "../store/notes/edit.ts";
import { buildApprovedItems, readItemText } from "../store/proposals/approved-items.ts";
import { type Decision, isApproval } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import type { OverruledDecision } from "./schemas.ts";

// Two machines may decide the same candidate before they sync. The earliest decision then wins on both.

/** Finds this machine's decisions that lose to an earlier one in the pulled files, whichever machine merged them. */
export function findOverruledLocalDecisions(store: MemoryStore, pulled: readonly string[]): OverruledDecision[] {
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

/** After a merge, replaces the items of each later decision with those of the earliest. */
export async function resolveContestedDecisions(store: MemoryStore): Promise<OverruledDecision[]> {
  const overruled: OverruledDecision[] = [];
  const users = Object.keys(readRepoPolicy(store.root).file?.users ?? {}).filter((name) => namePattern.test(name));
  for (const user of users) {
    const userStore = new MemoryStore({ ...store.scope, user }, store.home);
    const proposals = new Proposals(userStore);
    for (const id of proposals.contestedIds()) {
      const [first, ...later] = proposals.decisionsOn(id);
      const candidate = proposals.readCandidate(id);
      if (!first || !candidate) continue;
      const itemsOf = (decision: Decision) => buildApprovedItems(userStore, candidate, decision);
      for (const decision of later) {
        const changed = await replaceOverruledItems(store, itemsOf, first, decision);
        const agrees = isApproval(first) && first.content_hash === decision.content_hash;
        if (changed && !agrees) overruled.push({ id, stands: first.decision, overruled: decision.decision });
      }
    }
  }
  return overruled;
}

async function replaceOverruledItems(
  store: MemoryStore,
  itemsOf: (decision: Decision) => NoteItem[],
  winner: Decision,
  loser: Decision,
): Promise<boolean> {
  try {
    const winningItems = itemsOf(winner);
    // An item that differs from what the losing decision wrote has been edited by a person since, and is left alone.
    const staleItems = itemsOf(loser).filter((item) => readItemText(store, item) === item.text);
    const replacements = staleItems.map((item) => ({
      ...item,
      text: winningItems.find(({ id }) => id === item.id)?.text,
    }));
    return await writeItems(store, replacements);
  } catch (error) {
    // A target that can no longer be written must not stop every sync from now on.
    if (error instanceof AmsError) return false;
    throw error;
  }
}
