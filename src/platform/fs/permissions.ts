import { chmodSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** The modes for files and folders that no other account on the machine may read. */
export const ownerOnly = { file: 0o600, folder: 0o700 } as const;

const groupAndOtherBits = 0o077;
const stickyBit = 0o1000;

/**
 * Removes other accounts' access to a path, and returns whether that changed anything. It leaves alone a path that
 * another account owns, a shared folder such as /tmp, and a path on a disk that has no modes.
 */
export function restrictToOwner(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || stats.uid !== process.getuid?.() || !(stats.mode & groupAndOtherBits) || stats.mode & stickyBit)
      return false;
    chmodSync(path, stats.mode & ~groupAndOtherBits);
    return !(statSync(path).mode & groupAndOtherBits);
  } catch {
    // The code that uses the path will report what is wrong with it.
    return false;
  }
}

/** Restricts a folder and, if it was open to others, everything in it. Symbolic links are not followed. */
export function restrictTreeToOwner(folder: string): void {
  if (!restrictToOwner(folder)) return;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) restrictTreeToOwner(join(folder, entry.name));
    else if (entry.isFile()) restrictToOwner(join(folder, entry.name));
  }
}
