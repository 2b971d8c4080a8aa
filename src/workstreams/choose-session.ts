import { findProgram, getLauncher, launchers } from "../agents/clients/launchers.ts";
import type { Launcher } from "../agents/launch/launcher.ts";
import { formatAge } from "../handoffs/schemas.ts";
import type { LinkedSession, Workstream } from "../handoffs/state/workstreams.ts";
import { shorten } from "../importing/chats/excerpts.ts";
import { AmsError } from "../platform/errors.ts";
import { screen } from "../text/secrets/screen.ts";
import type { ProjectContext } from "../transactions/project-context.ts";
import type { LaunchReporter } from "./finish-launch.ts";
import { type NativeSession, NativeSessions } from "./native-sessions.ts";

export interface SessionChoice {
  readonly launcher: Launcher;
  readonly session_id?: string;
  /** `chosen` means that the user's own arguments choose the session. */
  readonly mode: "new" | "resumed" | "chosen";
}

export interface LaunchRequest {
  /** By default, the client that ran last. */
  readonly launcher?: Launcher;
  readonly args: readonly string[];
  readonly fresh?: boolean;
  readonly yolo?: boolean;
  /** Stops a launch whose client has not started yet. */
  readonly signal?: AbortSignal;
}

const maxOfferedAgeMs = 30 * 24 * 3_600_000;

/** Decides which client to launch, and whether it resumes a session or starts a new session. */
export async function chooseSession(
  projectContext: ProjectContext,
  workstream: Workstream | undefined,
  request: LaunchRequest,
  reporter: LaunchReporter,
): Promise<SessionChoice> {
  const launcher = request.launcher ?? (workstream && getLauncher(workstream.lastAgent));
  const intent = launcher?.parseIntent(request.args);
  if (launcher && intent?.kind === "chosen") return { launcher, session_id: intent.id, mode: "chosen" };
  // Only a new workstream adopts a session: later, an old session must not replace the workstream's newer history.
  if (!workstream && !request.fresh) {
    const candidates = launcher ? [launcher] : launchers.filter(findProgram);
    const adopted = await offerRecentSession(projectContext, candidates, reporter);
    if (adopted) return adopted;
  }
  if (!launcher)
    throw new AmsError(
      "NOT_FOUND",
      "This checkout has no workstream to go on with.",
      "Name a client: `ams run claude`.",
    );
  if (workstream && !request.fresh) {
    const session_id = await findLinkedSession(projectContext, launcher, workstream.members, reporter);
    if (session_id) return { launcher, session_id, mode: "resumed" };
  }
  return { launcher, session_id: launcher.idFlag && crypto.randomUUID(), mode: "new" };
}

/** Returns the id of the session that the client last ran in this workstream, if the client still has it. */
async function findLinkedSession(
  projectContext: ProjectContext,
  launcher: Launcher,
  sessions: readonly LinkedSession[],
  { say }: LaunchReporter,
): Promise<string | undefined> {
  const id = sessions.findLast(({ agent }) => agent === launcher.agent)?.session_id;
  if (id === undefined || (await new NativeSessions(projectContext, launcher).has(id))) return id;
  say(`${launcher.title} no longer has this workstream's session ${id}. Starting a new one.`);
  return undefined;
}

/** Asks whether a new workstream should begin with the checkout's newest session of one of these clients. */
async function offerRecentSession(
  projectContext: ProjectContext,
  candidates: readonly Launcher[],
  { ask }: LaunchReporter,
): Promise<SessionChoice | undefined> {
  if (!ask) return undefined;
  let newest: { launcher: Launcher; session: NativeSession } | undefined;
  for (const launcher of candidates) {
    const since = newest?.session.ended ?? Date.now() - maxOfferedAgeMs;
    const { value: session } = await new NativeSessions(projectContext, launcher).activeSince(since).next();
    if (session) newest = { launcher, session };
  }
  if (!newest) return undefined;
  const { launcher, session } = newest;
  const title = JSON.stringify(shorten(screen(session.prompts[0] ?? session.id).text, 60));
  const age = formatAge(new Date(session.ended).toISOString());
  const answer = await ask(`Go on with the ${launcher.title} session ${title} (${age})? [Y/n] `);
  if (answer === undefined) throw new AmsError("INTERRUPTED", "Nothing was started.", "Run the command again.");
  return /^\s*(y(es)?)?\s*$/i.test(answer) ? { launcher, session_id: session.id, mode: "resumed" } : undefined;
}
