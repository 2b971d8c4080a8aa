import { readGlobalConfig } from "../config/files/global-config.ts";
import { resolveScope, type Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { AmsError } from "../platform/errors.ts";
import { MemoryStore } from "../store/memory-store.ts";
import type { Caller, Context } from "./operation.ts";

export type ContextOptions = Partial<Pick<Context, "monitor" | "indexes" | "indexState" | "commits">> &
  Caller & { readonly findScope?: () => Scope };

/** `settings` may be a function, so that `doctor` can start even if the settings fail to load. */
export function createContext(
  settings: Settings | (() => Settings),
  { monitor = {}, indexes, indexState, commits, findScope, ...caller }: ContextOptions,
): Context {
  let loaded: Settings | undefined;
  let scope: Scope | undefined;
  return {
    monitor,
    indexes,
    indexState,
    commits,
    caller,
    get settings() {
      loaded ??= typeof settings === "function" ? settings() : settings;
      return loaded;
    },
    get scope() {
      requireEnabled(this.settings);
      scope ??= findScope?.() ?? resolveScope(this.settings, caller);
      return scope;
    },
  };
}

/** Unlike `openStore`, this never creates the repository. */
export function storeOf({ scope, settings }: Pick<Context, "scope" | "settings">): MemoryStore {
  return new MemoryStore(scope, settings.home);
}

export function requireEnabled({ config, checkout }: Settings): void {
  if (config.enabled !== false) return;
  const where = checkout?.folder ?? "its global configuration";
  throw new AmsError(
    "MEMORY_DISABLED",
    `AMS is disabled in ${where}.`,
    "A person can turn it on with `ams project enable`.",
  );
}

/** Bypasses the check in `scope`, for the few operations that may run in a project where memory is disabled. */
export function withScope({ settings, caller, monitor, indexes, commits }: Context, scope: Scope): Context {
  return { settings, caller, monitor, indexes, commits, scope };
}

/** Rereads the global configuration, so that the next step of a set-up sees what the last step wrote. */
export function reloadContext(
  context: Context,
  changes: Partial<Settings>,
  callerChanges: Partial<Caller> = {},
): Context {
  const { settings, caller, monitor, indexes, commits } = context;
  const { checkout = settings.checkout } = changes;
  const config = { ...readGlobalConfig(settings.home), enabled: checkout?.config?.enabled !== false };
  return createContext({ ...settings, config, ...changes }, { ...caller, ...callerChanges, monitor, indexes, commits });
}
