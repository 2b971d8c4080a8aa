import { eraseInjections } from "../handoffs/state/injections.ts";
import { eraseLaunchHandoffs } from "../handoffs/state/launch-folder.ts";
import { dropFacts } from "../importing/backlog/backlog.ts";
import type { ExtractedFact } from "../importing/facts/fact.ts";
import { recordDirectChange } from "../review/write-note.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { fileOfHandoff, findHandoffsQuoting } from "../store/records/handoffs.ts";
import { addTombstones } from "../store/records/tombstones.ts";
import type { ChatRef } from "../text/chat/turn.ts";
import { requirePerson } from "../transactions/actor.ts";
import { withStoreState } from "../transactions/project-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";

/** What `ams forget` would do. Nothing changes until `applyErasure` is called. */
export interface Erasure {
  readonly steps: readonly ErasureStep[];
  /** The tombstones that keep an import from bringing the content back. */
  readonly tombstones: readonly string[];
  /** The shared notes that contain the content, and are left alone. */
  readonly sharedNotes: string[];
  /** Whether a fact in the import backlog must go too. */
  shouldDropFact(fact: ExtractedFact): boolean;
}

export interface ErasureStep {
  /** The path in the repository. */
  readonly file: string;
  readonly kind: "chat" | "record" | "note" | "candidate" | "usage";
  readonly action: "remove" | "edit";
  /** Enough of the content for a person to recognise it. */
  readonly excerpt?: string;
  apply(): Promise<unknown>;
}

export function planRemoval(
  store: MemoryStore,
  file: string,
  kind: ErasureStep["kind"],
  excerpt?: string,
): ErasureStep {
  return { file, kind, action: "remove", excerpt, apply: async () => store.remove(file) };
}

/**
 * Hand-offs quote parts of turns, so they are removed whole. One that is still needed is built again from what is left.
 */
export function planHandoffRemovals(store: MemoryStore, chats: readonly ChatRef[]): ErasureStep[] {
  return findHandoffsQuoting(store, chats).map((handoff) =>
    planRemoval(store, fileOfHandoff(store, handoff), "record"),
  );
}

/** The tombstones are written first, so that nothing comes back after a crash, and a second run removes the rest. */
export async function applyErasure(
  writeContext: WriteContext,
  { steps, tombstones, shouldDropFact }: Erasure,
): Promise<void> {
  const { store } = writeContext;
  if (steps.some(({ kind }) => kind === "note")) requirePerson(writeContext, "ams forget");
  await addTombstones(store, tombstones);
  dropFacts(store, shouldDropFact);
  for (const step of steps) {
    await step.apply();
    if (step.kind !== "note") continue;
    const path = step.file.slice(store.userPath("").length);
    await recordDirectChange(writeContext, "write", { path }, store.read(step.file) ?? "");
  }
}

/** Erases this machine's copies of the texts that agents were given, or were about to be given. */
export function eraseCopies(store: MemoryStore): void {
  withStoreState(store, eraseInjections);
  eraseLaunchHandoffs(store.home);
}
