import type { Launcher } from "../agents/launch/launcher.ts";
import { formatAge } from "../handoffs/schemas.ts";
import type { LinkedSession } from "../handoffs/state/workstreams.ts";
import { shorten } from "../importing/chats/excerpts.ts";
import { AmsError } from "../platform/errors.ts";
import { screen } from "../text/secrets/screen.ts";
import type { ProjectContext } from "../transactions/project-context.ts";
import type { LaunchReporter } from "./finish-launch.ts";
import { type NativeSession, NativeSessions } from "./native-sessions.ts";

const offeredMs = 30 * 24 * 3_600_000;

/** The one that the client last ran in, if it still has it. */
export async function findLinkedSession(
  projectContext: ProjectContext,
  launcher: Launcher,
  members: readonly LinkedSession[],
  { say }: LaunchReporter,
) {
  const id = members.findLast(({ agent }) => agent === launcher.agent)?.session_id;
  if (id === undefined || (await new NativeSessions(projectContext, launcher).has(id))) return id;
  say(`${launcher.title} no longer has this workstream's session ${id}. Starting a new one.`);
  return undefined;
}

/** Asks whether a new workstream should begin with the checkout's newest session of one of these clients. */
export async function offerRecentSession(
  projectContext: ProjectContext,
  launchers: readonly Launcher[],
  { ask }: LaunchReporter,
) {
  if (!ask) return undefined;
  let newest: { launcher: Launcher; session: NativeSession } | undefined;
  for (const launcher of launchers) {
    const since = newest?.session.ended ?? Date.now() - offeredMs;
    const { value: session } = await new NativeSessions(projectContext, launcher).activeSince(since).next();
    if (session) newest = { launcher, session };
  }
  if (!newest) return undefined;
  const { launcher, session } = newest;
  const about = JSON.stringify(shorten(screen(session.prompts[0] ?? session.id).text, 60));
  const age = formatAge(new Date(session.ended).toISOString());
  const answer = await ask(`Go on with the ${launcher.title} session ${about} (${age})? [Y/n] `);
  if (answer === undefined) throw new AmsError("INTERRUPTED", "Nothing was started.", "Run the command again.");
  return /^\s*(y(es)?)?\s*$/i.test(answer) ? { launcher, id: session.id } : undefined;
}
