import { eraseInjections } from "../handoffs/state/injections.ts";
import { eraseLaunchHandoffs } from "../handoffs/state/launch-folder.ts";
import { dropFacts } from "../importing/backlog/backlog.ts";
import type { ExtractedFact } from "../importing/facts/fact.ts";
import { recordDirectChange } from "../review/write-note.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { Candidate } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { fileOfHandoff, findHandoffsQuoting } from "../store/records/handoffs.ts";
import { addTombstones } from "../store/records/tombstones.ts";
import type { ChatRef } from "../text/chat/turn.ts";
import { requirePerson } from "../transactions/actor.ts";
import { withStoreState } from "../transactions/project-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";

/** What a `forget` would do. Nothing is changed until `apply`. */
export interface Erasure {
  readonly steps: readonly ErasureStep[];
  /** For the list that keeps an import from bringing it back. */
  readonly marks: readonly string[];
  isDropped(finding: ExtractedFact): boolean;
}

export interface ErasureStep {
  /** In the repository. */
  readonly file: string;
  readonly kind: "chat" | "record" | "note" | "candidate" | "usage";
  readonly action: "remove" | "edit";
  /** What a person needs to recognise it. */
  readonly excerpt?: string;
  apply(): Promise<unknown>;
}

export function removal(store: MemoryStore, file: string, kind: ErasureStep["kind"], excerpt?: string): ErasureStep {
  return { file, kind, action: "remove", excerpt, apply: async () => store.remove(file) };
}

/** They quote turns in part. One that is still needed is built again from what is left. */
export function removalOfHandoffs(store: MemoryStore, chats: readonly ChatRef[]): ErasureStep[] {
  return findHandoffsQuoting(store, chats).map((handoff) => removal(store, fileOfHandoff(store, handoff), "record"));
}

/** Only those that wait. */
export function removalOfCandidates(store: MemoryStore, isRemoved: (candidate: Candidate) => boolean): ErasureStep[] {
  const proposals = new Proposals(store);
  return proposals
    .listPending()
    .filter(isRemoved)
    .map(({ id, content }) => removal(store, proposals.candidateFileOf(id), "candidate", content));
}

/** The marks go first, so that after a crash nothing comes back, and running it again removes the rest. */
export async function applyErasure(writeContext: WriteContext, { steps, marks, isDropped }: Erasure): Promise<void> {
  const { store } = writeContext;
  if (steps.some(({ kind }) => kind === "note")) requirePerson(writeContext, "ams forget");
  await addTombstones(store, marks);
  dropFacts(store, isDropped);
  for (const step of steps) {
    await step.apply();
    if (step.kind === "note")
      await recordDirectChange(
        writeContext,
        "write",
        { path: step.file.slice(store.userPath("").length) },
        store.read(step.file) ?? "",
      );
  }
}

/** Whatever this machine keeps of the texts that agents were given, or were about to be. */
export function eraseCopies(store: MemoryStore): void {
  withStoreState(store, eraseInjections);
  eraseLaunchHandoffs(store.home);
}
