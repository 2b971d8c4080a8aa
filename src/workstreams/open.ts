import { join } from "node:path";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { withLock } from "../platform/lock.ts";
import type { ProjectContext } from "../transactions/project-context.ts";
import { withdraw } from "./delivery.ts";
import { folderProblem, isFolderOf, projectProblem } from "./identity.ts";
import { LaunchFolder, launchesFolder } from "./launch-folder.ts";
import { isAlive } from "./processes.ts";
import { type Audience, settle } from "./settle.ts";
import { listWorkstreams, readWorkstream, removeWorkstream, type Workstream } from "./store.ts";

/** For a launcher whose client has just ended. */
const timeoutMs = 4000;

/** Gives `work` the checkout's workstream to itself, with nothing left over from an earlier launch. */
export async function withWorkstream<T>(
  projectContext: ProjectContext,
  audience: Audience,
  work: (workstream: Workstream | undefined) => Promise<T>,
): Promise<T> {
  const [{ home }, { folder }] = [projectContext.settings, projectContext.checkout];
  let isOurs = false;
  try {
    return await withLock(join(launchesFolder(home), `${fingerprint(folder)}.lock`), { timeoutMs }, async () => {
      isOurs = true;
      const workstream = validated(projectContext, audience);
      if (workstream?.launch?.processes.some(isAlive)) throw busy(workstream);
      return work(workstream && (await settle(projectContext, workstream, audience)));
    });
  } catch (error) {
    if (isOurs || !(error instanceof AmsError) || error.code !== "BUSY") throw error;
    const workstream = readWorkstream(home, folder);
    throw busy(typeof workstream === "object" ? workstream : undefined);
  }
}

function busy(workstream: Workstream | undefined): AmsError {
  const { launch } = workstream ?? {};
  const who = launch ? `${launch.agent} (process ${launch.processes.findLast(isAlive)?.pid})` : "Another launch";
  const fix = "Quit it first. To work beside it, start the client directly or use another worktree.";
  return new AmsError("BUSY", `${who} is running in this checkout's workstream.`, fix);
}

/** Sessions are tied to the folder and the project that they ran in, so none is resumed in another. */
function validated({ settings: { home }, checkout: { folder }, project }: ProjectContext, { say }: Audience) {
  const stored = readWorkstream(home, folder);
  const problem =
    stored === "damaged"
      ? "has a damaged record"
      : stored && (folderProblem(stored) ?? projectProblem(stored, project));
  if (problem) say(`${folder} ${problem}, so its earlier sessions are not resumed.`);
  else if (typeof stored === "object") return stored;
  const moved = listWorkstreams(home).workstreams.find(
    (one) => one.folder !== folder && one.born && isFolderOf(one, folder),
  );
  if (moved) say(`This checkout has been moved from ${moved.folder}, so its earlier sessions are not resumed.`);
  return undefined;
}

/** Called as a new workstream begins: until then, moving the folder back would mend the old one. */
export async function dropSuperseded(projectContext: ProjectContext): Promise<void> {
  const [{ home }, { folder }] = [projectContext.settings, projectContext.checkout];
  for (const old of listWorkstreams(home).workstreams) {
    if (old.folder !== folder && !(old.born && isFolderOf(old, folder))) continue;
    if (old.launch) {
      await withdraw(projectContext, old.launch);
      new LaunchFolder(home, old.launch.id).remove();
    }
    removeWorkstream(home, old.folder);
  }
}
