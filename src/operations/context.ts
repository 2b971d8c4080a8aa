import { resolveScope, type Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import type { Monitor } from "../platform/progress.ts";
import type { Context, Surface } from "./operation.ts";

export interface Call {
  readonly channel: Surface;
  readonly repository?: string;
  readonly user?: string;
  readonly monitor?: Monitor;
}

export function createContext(settings: Settings, { channel, repository, user, monitor = {} }: Call): Context {
  let scope: Scope | undefined;
  return {
    settings,
    monitor,
    caller: { user, channel },
    get scope() {
      scope ??= resolveScope(settings, { repository, user });
      return scope;
    },
  };
}
