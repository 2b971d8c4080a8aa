import type { Finding } from "../importing/finding.ts";
import type { Candidate } from "../store/candidate.ts";
import { fileOfHandoff, handoffsQuoting } from "../store/handoffs.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { Proposals } from "../store/proposals.ts";
import type { Source } from "../text/turn.ts";

/** What a `forget` would do. Nothing is changed until `apply`. */
export interface Erasure {
  readonly steps: readonly Step[];
  /** For the list that keeps an import from bringing it back. */
  readonly marks: readonly string[];
  isDropped(finding: Finding): boolean;
}

export interface Step {
  /** In the repository. */
  readonly file: string;
  readonly kind: "chat" | "record" | "note" | "candidate" | "usage";
  readonly action: "remove" | "edit";
  /** What a person needs to recognise it. */
  readonly excerpt?: string;
  apply(): Promise<unknown>;
}

export function removal(store: MemoryStore, file: string, kind: Step["kind"], excerpt?: string): Step {
  return { file, kind, action: "remove", excerpt, apply: async () => store.remove(file) };
}

/** They quote turns in part. One that is still needed is built again from what is left. */
export function removalOfHandoffs(store: MemoryStore, chats: readonly Source[]): Step[] {
  return handoffsQuoting(store, chats).map((handoff) => removal(store, fileOfHandoff(store, handoff), "record"));
}

/** Only those that wait. */
export function removalOfCandidates(store: MemoryStore, isRemoved: (candidate: Candidate) => boolean): Step[] {
  const proposals = new Proposals(store);
  return proposals
    .pending()
    .filter(isRemoved)
    .map(({ id, content }) => removal(store, proposals.fileOf(id), "candidate", content));
}
