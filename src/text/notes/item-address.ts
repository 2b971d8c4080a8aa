// Apart from the parsers of notes, which a search would otherwise load.
import { fingerprint } from "../../platform/hash.ts";

export interface ItemAddress {
  readonly id: string;
  /** As the index has it. */
  readonly file: string;
}

export function fileItemId(path: string): string {
  return fingerprint(path.normalize("NFC")).slice(0, 12);
}

export const isWholeFile = ({ id, file }: ItemAddress) => id === fileItemId(file);
