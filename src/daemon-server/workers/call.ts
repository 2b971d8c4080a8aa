import { join } from "node:path";
import { repoFileName } from "../../config/files/repo-file.ts";
import { projectsFolder } from "../../config/projects/projects.ts";
import { resolveScope, type Scope } from "../../config/scope.ts";
import type { Settings } from "../../config/settings.ts";
import { toFailure } from "../../operations/failure.ts";
import type { Caller, Context } from "../../operations/operation.ts";
import { deserializeError, type SerializedError } from "../../platform/errors.ts";
import { StampedCache } from "../../platform/fs/stamp.ts";
import type { Progress } from "../../platform/progress.ts";

// The plain data that passes between the server and its threads and processes.

/** Everything that a worker needs to create an operation's context. */
export interface WorkerCall extends Omit<Caller, "person">, Pick<Context, "indexState"> {
  readonly settings: Settings;
}

/** A thrown Error would lose its own fields on the way back from a worker. */
export type WorkerResult<T> = { value: T } | { failure: SerializedError };

/** A message from a bulk process to the server. */
export type BulkMessage<Value = unknown> =
  { progress: Progress } | { status: string } | { result: WorkerResult<Value> };

export async function captureResult<T>(work: () => Promise<T>): Promise<WorkerResult<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { failure: toFailure(error) };
  }
}

export function unwrapResult<T>(result: WorkerResult<T>): T {
  if ("failure" in result) throw deserializeError(result.failure);
  return result.value;
}

const scopeCache = new StampedCache<Scope>();

/** Caches `resolveScope`, which would otherwise take a tenth of every call. */
export function cachedScope({ settings, repository, user }: WorkerCall): Scope {
  const { config, checkout } = settings;
  return scopeCache.get(
    JSON.stringify([config, checkout, settings.namedProject, settings.user, repository, user]),
    () => resolveScope(settings, { repository, user }),
    ({ repository: main, attached, project }) => {
      // A project with no id may get an id from its first commit, which changes no single file that could be checked.
      if (project && !project.id) return undefined;
      const checkoutSource = checkout?.git ? join(checkout.git.common, "config") : checkout?.folder;
      return [
        join(main.root, repoFileName),
        ...[main, ...attached].map(({ root }) => join(root, projectsFolder)),
        ...(project?.records ?? []).map(({ id }) => join(main.root, projectsFolder, `${id}.json`)),
        ...(checkoutSource ? [checkoutSource] : []),
      ];
    },
  );
}
