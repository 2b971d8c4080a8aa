import { releaseClaimsOf } from "../handoffs/claims.ts";
import type { LocalChats } from "../handoffs/local-chats.ts";
import type { Handoff } from "../store/handoffs.ts";
import type { Source } from "../text/turn.ts";
import { inState, type ProjectContext } from "../transactions/project-context.ts";
import { isAlive } from "./processes.ts";
import { type Launch, readWorkstream } from "./store.ts";

// What the ordinary hand-offs need to know of a launch.

function launchIn({ settings, checkout }: ProjectContext): Launch | undefined {
  const workstream = readWorkstream(settings.home, checkout.folder);
  return typeof workstream === "object" ? workstream.launch : undefined;
}

/** A launch's hand-off is for its own session while it runs. One that was killed could not withdraw it. */
export function withoutStrays(
  projectContext: ProjectContext,
  stored: Handoff[],
  chats: LocalChats,
  receiver: Partial<Source>,
): Handoff[] {
  const launch = stored.some(({ to }) => to !== undefined) ? launchIn(projectContext) : undefined;
  if (!launch?.handoff) return stored;
  const isRunning = launch.processes.some(isAlive);
  const isAnother = receiver.session_id && launch.session_id && receiver.session_id !== launch.session_id;
  if (isRunning && !isAnother) return stored;
  // Killed before anything was said, it must not keep the hand-offs that it took.
  if (!isRunning && !chats.find(({ agent, span }) => agent === launch.agent && span.ended > launch.began))
    inState(projectContext.store, (state) => releaseClaimsOf(state, { injection: launch.id }));
  return stored.filter(({ id }) => id !== launch.handoff?.id);
}

/** The agent that runs in this checkout's workstream, if it is one of these. */
export function launchedAgent(projectContext: ProjectContext, among: readonly string[]): string | undefined {
  const launch = launchIn(projectContext);
  return launch && among.includes(launch.agent) && launch.processes.some(isAlive) ? launch.agent : undefined;
}
