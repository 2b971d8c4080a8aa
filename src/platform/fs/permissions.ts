import { chmodSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** Modes for what no other account of the machine may read. */
export const ownerOnly = { file: 0o600, folder: 0o700 } as const;

const [othersMay, sticky] = [0o077, 0o1000];

/**
 * Takes away other accounts' access, and says whether that changed anything. What is not this account's own is left
 * alone, as is a folder for everyone such as /tmp, and whatever lies on a disk that has no modes.
 */
export function restrictToOwner(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || stats.uid !== process.getuid?.() || !(stats.mode & othersMay) || stats.mode & sticky) return false;
    chmodSync(path, stats.mode & ~othersMay);
    return !(statSync(path).mode & othersMay);
  } catch {
    return false; // whatever needs the path reports what is wrong with it
  }
}

/** A folder that was open has its content restricted too. No link is followed. */
export function restrictTreeToOwner(folder: string): void {
  if (!restrictToOwner(folder)) return;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) restrictTreeToOwner(join(folder, entry.name));
    else if (entry.isFile()) restrictToOwner(join(folder, entry.name));
  }
}
