import type { SessionOrigin } from "../agents/hooks/dialect.ts";
import { isRunning } from "../platform/process.ts";
import { type Handoff, idOfHandoff, newestFirst, readHandoffs } from "../store/records/handoffs.ts";
import type { ChatRef } from "../text/chat/turn.ts";
import { checkoutIdentityOf, type ProjectContext, withStoreState } from "../transactions/project-context.ts";
import { Branches, isSameBranch } from "./branches.ts";
import { buildChatHandoff, saveHandoffs } from "./build.ts";
import { isSameChat, type LocalChat, type LocalChats } from "./local-chats.ts";
import { findClaim, releaseClaims } from "./state/claims.ts";
import { retractUndelivered } from "./state/injections.ts";
import { readLiveChat } from "./state/live-chats.ts";
import { isAlive, type Launch, readWorkstream } from "./state/workstreams.ts";
import { combineContents } from "./summarize.ts";

/** Who would get a hand-off. */
export interface HandoffReceiver extends Partial<ChatRef> {
  /** An instant. It knows what happened before. */
  readonly since?: string;
}

export interface HandoffOffer {
  readonly handoff: Handoff;
  /** What it is made of, and so what is to be claimed. */
  readonly parts: readonly Handoff[];
  /** Goes with the hand-off of a chat that may not have stopped at all. */
  readonly caution?: string;
}

/** An agent writes to its transcript before every call. */
export const activeChatMs = 120_000;

/**
 * The newest chat's hand-off and the newest that was written by hand, for this checkout and branch, as far as
 * nobody has claimed them. An older one is never offered in their place: the work has moved on.
 */
export async function findOffer(
  projectContext: ProjectContext,
  chats: LocalChats,
  receiver: HandoffReceiver,
): Promise<HandoffOffer | undefined> {
  const branches = new Branches(projectContext.checkout);
  const stored = excludeLaunchHandoff(
    projectContext,
    readHandoffs(projectContext.store, projectContext.project.keys),
    chats,
    receiver,
  );
  const fitting = stored.filter(
    (one) => appliesToCheckout(projectContext, branches.current, one) && !isSameChat(one, receiver),
  );
  const chat = chats.find((one) => !isSameChat(one, receiver) && isSameBranch(branches.of(one.span), branches.current));
  const versionOfChat = chat && { id: idOfHandoff(chat), date: chat.span.ended };
  const written = fitting.find(({ session_id }) => session_id !== undefined);
  const isBehind = versionOfChat !== undefined && (!written || written.date < versionOfChat.date);
  const made = fitting.find(
    ({ session_id, to }) => session_id === undefined && (to ?? receiver.agent) === receiver.agent,
  );

  const [isLatestOpen, isMadeOpen] = withStoreState(projectContext.store, (state) => {
    retractUndelivered(state);
    const isOpen = (one: Pick<Handoff, "id" | "date"> | undefined) => one !== undefined && !findClaim(state, one);
    const latest = isBehind ? versionOfChat : written;
    // Claims stay on their machine, but a hand-off that follows one shows that it was taken.
    const wasFollowed = stored.some(({ follows }) => made && follows.includes(made.id));
    return [isOpen(latest) && (latest?.date ?? "") > (receiver.since ?? ""), isOpen(made) && !wasFollowed];
  });
  const built = isLatestOpen && isBehind && chat ? buildChatHandoff(projectContext, chat, stored) : undefined;
  // The agent must not wait for a write. The daemon makes up for one that fails.
  const { policy, repository } = projectContext.store.scope;
  if (built && (policy.file || repository.server))
    await saveHandoffs(projectContext, [built], { timeoutMs: 0 }).catch(() => {});

  const latest = isBehind ? built : isLatestOpen ? written : undefined;
  const parts = [latest, isMadeOpen ? made : undefined].filter((part) => part !== undefined);
  const lead = parts.at(-1);
  // One that is meant for this agent has the latest chat in it already.
  const handoff = lead && (lead.to ? lead : { ...lead, ...combineContents(parts), date: newestOf(parts) });
  return handoff && { parts, handoff, caution: latest && cautionFor(projectContext, latest) };
}

/** A client that is open may be working, or may have hit a limit and be waiting for its user to go on elsewhere. */
function cautionFor({ store }: ProjectContext, { agent, session_id, date }: Handoff): string | undefined {
  if (!agent || !session_id || Date.now() - Date.parse(date) > activeChatMs) return undefined;
  const { clientPid, hasEnded } = withStoreState(store, (state) => readLiveChat(state, { agent, session_id }));
  if (clientPid === undefined || hasEnded || !isRunning(clientPid)) return undefined;
  return `That ${agent} chat is still open, and may be working here now. Take over its task only if the user asks you to.`;
}

/** A chat that has been under way for this long needs nothing from before it. */
const settledMs = 10 * 60_000;

export function knownUntil(own: LocalChat | undefined, origin?: SessionOrigin): string | undefined {
  const { began = "", ended = "" } = own?.span ?? {};
  return own && (origin === "resume" || Date.parse(ended) - Date.parse(began) > settledMs) ? ended : undefined;
}

const newestOf = (handoffs: readonly Handoff[]) => handoffs.toSorted(newestFirst)[0]?.date ?? "";

/** Stands for the machine in one that was written on a team server, which knows no branch. */
export const serverMachine = "server";

/** Another machine's checkout stands for this one, but only on the very same branch. */
export function appliesToCheckout(
  projectContext: ProjectContext,
  branch: string | undefined,
  handoff: Handoff,
): boolean {
  const { machine, checkout } = checkoutIdentityOf(projectContext);
  if (handoff.machine === serverMachine) return true;
  if (handoff.machine !== machine) return handoff.branch === branch && handoff.to === undefined;
  return handoff.checkout === checkout && isSameBranch(handoff.branch, branch);
}

// What the ordinary hand-offs need to know of a launch.

function launchIn({ settings, checkout }: ProjectContext): Launch | undefined {
  const workstream = readWorkstream(settings.home, checkout.folder);
  return typeof workstream === "object" ? workstream.launch : undefined;
}

/** A launch's hand-off is for its own session while it runs. One that was killed could not withdraw it. */
export function excludeLaunchHandoff(
  projectContext: ProjectContext,
  stored: Handoff[],
  chats: LocalChats,
  receiver: Partial<ChatRef>,
): Handoff[] {
  const launch = stored.some(({ to }) => to !== undefined) ? launchIn(projectContext) : undefined;
  if (!launch?.handoff) return stored;
  const isRunning = launch.processes.some(isAlive);
  const isAnother = receiver.session_id && launch.session_id && receiver.session_id !== launch.session_id;
  if (isRunning && !isAnother) return stored;
  // Killed before anything was said, it must not keep the hand-offs that it took.
  if (!isRunning && !chats.find(({ agent, span }) => agent === launch.agent && span.ended > launch.began))
    withStoreState(projectContext.store, (state) => releaseClaims(state, { injection: launch.id }));
  return stored.filter(({ id }) => id !== launch.handoff?.id);
}

/** The agent that runs in this checkout's workstream, if it is one of these. */
export function findLaunchedAgent(projectContext: ProjectContext, among: readonly string[]): string | undefined {
  const launch = launchIn(projectContext);
  return launch && among.includes(launch.agent) && launch.processes.some(isAlive) ? launch.agent : undefined;
}
