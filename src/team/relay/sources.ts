import type { Link } from "../../client/team-server.ts";
import type { HookSources } from "../../hooks/answer.ts";
import type { ProjectContext } from "../../transactions/project-context.ts";
import { relay } from "./call.ts";
import { fetchHandoffs } from "./handoffs.ts";

/** A server that is slow or away costs a hook only what it would have added: this laptop's hand-off still arrives. */
export function sourcesOnServer(projectContext: ProjectContext, link: Link, expires: number): HookSources {
  const within = (share: number): Link => ({
    ...link,
    signal: AbortSignal.timeout(Math.min(10_000, Math.max(0, Math.floor(share * (expires - Date.now()))))),
  });
  return {
    fetchHandoffs: () => fetchHandoffs(projectContext, within(0.4)),
    recollect: (wanted) => relay(within(0.8), "relay_recall", wanted),
  };
}
