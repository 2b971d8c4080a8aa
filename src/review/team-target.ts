import { readRepoPolicy } from "../config/files/repo-file.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { quoteForShell } from "../platform/fs/paths.ts";
import { isSharedPath } from "../store/note-path.ts";

/**
 * Refuses a shared note that would reach nobody. Where the team's repository is attached, it is only read, and
 * `shared/memory/` is a folder of the user's own. A command that names that repository with `--repo` means that folder.
 */
export function requireTeam({ scope, caller }: Context, targets: readonly string[]): void {
  const target = targets.find(isSharedPath);
  const { repository, attached, user } = scope;
  if (!target || attached.length === 0 || (caller.channel === "cli" && caller.repository !== undefined)) return;
  if (Object.keys(readRepoPolicy(repository.root).file?.users ?? {}).some((other) => other !== user)) return;
  const names = attached.map(({ name }) => name);
  const team = `--repo ${names.length === 1 ? names[0] : "NAME"}`;
  throw new AmsError(
    "READ_ONLY",
    `${target} would stay in ${repository.name}, which no one else uses, and not reach the team: what is attached (${names.join(", ")}) is only read from here.`,
    `Propose it there with \`ams remember TEXT --path ${quoteForShell(target)} ${team}\`, then run \`ams review ${team}\` and \`ams sync ${team}\`.`,
  );
}
