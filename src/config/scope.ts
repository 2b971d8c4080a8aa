import { userInfo } from "node:os";
import { checkName, namePattern } from "./names.ts";
import { findRepository, type Repository } from "./repositories.ts";
import type { Settings } from "./settings.ts";

/** Whose memory an operation works on. Resolved once, at the edge. */
export interface Scope {
  readonly repository: Repository;
  readonly user: string;
  /** Where it is set, other projects' items are left out of searches. */
  readonly project?: string;
}

export function resolveScope(settings: Settings, asked: { repository?: string; user?: string } = {}): Scope {
  return {
    repository: findRepository(settings.home, settings.config, asked.repository),
    user: checkName("user", asked.user ?? settings.user ?? loginName()),
  };
}

/** The default user. It differs between team mates, so their folders do not collide when they first sync. */
function loginName(): string {
  try {
    const name = userInfo().username.replace(/[^\p{L}\p{N}._-]+/gu, "-");
    return namePattern.test(name) ? name : "user";
  } catch {
    return "user"; // a container may run under an id that has no name
  }
}
