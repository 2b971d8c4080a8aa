import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { userFolder } from "../ledger/layout.ts";
import type { Database } from "../platform/sqlite.ts";
import type { Notice } from "./notices.ts";

/** An index that is open for reading. Keep it open, and later reads are warm. */
export interface ReadContext {
  readonly db: Database;
  readonly scope: Scope;
  readonly settings: Settings;
  /** What went wrong in bringing it up to date. */
  readonly notices: readonly Notice[];
}

export function notesFolderOf({ scope }: ReadContext): string {
  return join(scope.repository.root, userFolder(scope.user));
}
