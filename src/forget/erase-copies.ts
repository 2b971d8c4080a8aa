import { eraseInjections } from "../handoffs/state/injections.ts";
import { eraseLaunchHandoffs } from "../handoffs/state/launch-folder.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { inState } from "../transactions/project-context.ts";

/** Whatever this machine keeps of the texts that agents were given, or were about to be. */
export function eraseCopies(store: MemoryStore): void {
  inState(store, eraseInjections);
  eraseLaunchHandoffs(store.home);
}
