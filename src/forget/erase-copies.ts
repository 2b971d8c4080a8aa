import { eraseInjections } from "../handoffs/injections.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { inState } from "../transactions/project-context.ts";
import { eraseParcels } from "../workstreams/launch-folder.ts";

/** Whatever this machine keeps of the texts that agents were given, or were about to be. */
export function eraseCopies(store: MemoryStore): void {
  inState(store, eraseInjections);
  eraseParcels(store.home);
}
