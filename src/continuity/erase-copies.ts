import type { MemoryStore } from "../ledger/ledger.ts";
import { eraseInjections } from "./injections.ts";
import { inState } from "./site.ts";
import { eraseParcels } from "./workstreams/launch-folder.ts";

/** Whatever this machine keeps of the texts that agents were given, or were about to be. */
export function eraseCopies(store: MemoryStore): void {
  inState(store, eraseInjections);
  eraseParcels(store.home);
}
