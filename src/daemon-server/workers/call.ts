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

/** What a context is made from, as plain data that can go to another thread or process. */
export interface WorkerCall extends Omit<Caller, "person">, Pick<Context, "upkeep"> {
  readonly settings: Settings;
}

/** An Error would lose its own fields on the way back. */
export type WorkerResult<T> = { value: T } | { failure: SerializedError };

/** What a bulk process tells its server. */
export type BulkMessage<Value = unknown> = { progress: Progress } | { said: string } | { outcome: WorkerResult<Value> };

export async function captureResult<T>(work: () => Promise<T>): Promise<WorkerResult<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { failure: toFailure(error) };
  }
}

export function unwrapResult<T>(outcome: WorkerResult<T>): T {
  if ("failure" in outcome) throw deserializeError(outcome.failure);
  return outcome.value;
}

const scopes = new StampedCache<Scope>();

/** `resolveScope`, which would otherwise take a tenth of every call. */
export function cachedScope({ settings, repository, user }: WorkerCall): Scope {
  const { config, checkout } = settings;
  return scopes.get(
    JSON.stringify([config, checkout, settings.namedProject, settings.user, repository, user]),
    () => resolveScope(settings, { repository, user }),
    ({ repository: own, attached, project }) => {
      // A project with no id yet may get one from its first commit, which no one file stands for.
      if (project && !project.id) return undefined;
      return [
        join(own.root, repoFileName),
        ...[own, ...attached].map(({ root }) => join(root, projectsFolder)),
        ...(project?.records ?? []).map(({ id }) => join(own.root, projectsFolder, `${id}.json`)),
        ...(checkout ? [checkout.git ? join(checkout.git.common, "config") : checkout.folder] : []),
      ];
    },
  );
}
