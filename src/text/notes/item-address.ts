// This is separate from note.ts so that a search does not load the Markdown parser.
import { fingerprint } from "../../platform/hash.ts";

export interface ItemAddress {
  readonly id: string;
  /** The file's path, as the index stores it. */
  readonly file: string;
}

export function fileItemId(path: string): string {
  return fingerprint(path.normalize("NFC")).slice(0, 12);
}

export const isWholeFile = ({ id, file }: ItemAddress) => id === fileItemId(file);
