import { join } from "node:path";
import { projectsFolder } from "../../config/projects.ts";
import { repoFileName } from "../../config/repo-file.ts";
import { resolveScope, type Scope } from "../../config/scope.ts";
import { StampedCache } from "../../platform/stamped-cache.ts";
import type { Call } from "./call.ts";

const scopes = new StampedCache<Scope>();

/** `resolveScope`, which would otherwise take a tenth of every call. */
export function scopeOf({ settings, repository, user }: Call): Scope {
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
