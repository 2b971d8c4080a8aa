import { type Brief, fitted, maxBriefTokens, renderBrief } from "../handoffs/brief.ts";
import { claim, releaseClaimsOf } from "../handoffs/claims.ts";
import { addDelivered } from "../handoffs/injections.ts";
import { saveHandoffs } from "../handoffs/leave.ts";
import { updateLiveChat } from "../handoffs/live-chats.ts";
import { marked } from "../handoffs/marked-text.ts";
import { shortened } from "../importing/chats/gists.ts";
import { fileOfHandoff, type Handoff, pathOfHandoff } from "../store/handoffs.ts";
import type { Source } from "../text/turn.ts";
import { inState, type ProjectContext } from "../transactions/project-context.ts";
import type { News } from "./news.ts";
import type { Launch } from "./store.ts";

const waiting = { timeoutMs: 5000 };

/** It is dated by the work that it tells of, so that old work shows its age. */
export function parcelOf({ settings }: ProjectContext, { handoff, covers }: News): string | undefined {
  if (!handoff) return undefined;
  const textOf = (brief: Brief) => marked(renderBrief(brief), settings.tokenizer);
  const dated: Handoff = { ...handoff, date: covers.at(-1)?.date ?? handoff.date };
  const brief = fitted({ handoff: dated, pinned: [] }, (one) => textOf(one).tokens <= maxBriefTokens);
  return brief && textOf(brief).text;
}

/** What goes by a courier is claimed, so that no hook repeats it. Else a hook or a tool call takes it. */
export async function dispatch(
  projectContext: ProjectContext,
  launch: Launch,
  { handoff, covers }: News,
): Promise<void> {
  const { agent, session_id, proof, id } = launch;
  if (!handoff) return;
  inState(projectContext.store, (state) => {
    if (proof === "courier")
      for (const one of [handoff, ...covers]) claim(state, [one], { agent, session_id, injection: id });
    // A session that was greeted in an earlier run would be passed over.
    else if (session_id && !launch.isNewSession)
      updateLiveChat(state, { agent, session_id }, { origin: "resume", greeting: undefined, hasEnded: false });
  });
  if (!projectContext.store.scope.policy.refusal) await saveHandoffs(projectContext, [handoff], waiting);
}

export async function withdraw({ store }: ProjectContext, { id, handoff }: Launch): Promise<void> {
  inState(store, (state) => releaseClaimsOf(state, { injection: id }));
  const file = handoff && fileOfHandoff(store, handoff);
  if (file && store.has(file)) await store.withLock("files", async () => store.remove(file), waiting);
}

/** For `ams recalls`. Gives what to count, and nothing the second time. */
export function recordDelivery(
  { store, settings }: ProjectContext,
  { id, began, handoff }: Launch,
  to: Source,
  text: string,
) {
  if (!handoff) return undefined;
  const tokens = Number(/mem:(\d+) tkns\n[^\n]*$/.exec(text)?.[1]);
  const title = shortened(/^Goal: (.*)/m.exec(text)?.[1] ?? "", 80);
  const items = [{ id: handoff.id, path: pathOfHandoff(handoff), title, why: "the workstream went on meanwhile" }];
  const injection = {
    id,
    ...to,
    at: began,
    project: handoff.project,
    text,
    tokens,
    tokenizer: settings.tokenizer,
    items,
  };
  return inState(store, (state) => {
    claim(state, [handoff], to);
    return addDelivered(state, { ...injection, moment: "start" });
  });
}
