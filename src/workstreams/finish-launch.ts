import { readFileSync } from "node:fs";
import { getLauncher } from "../agents/clients/launchers.ts";
import { isSameChat } from "../handoffs/local-chats.ts";
import { findClaim } from "../handoffs/state/claims.ts";
import type { Injection } from "../handoffs/state/injections.ts";
import { LaunchFolder } from "../handoffs/state/launch-folder.ts";
import { type Launch, saveWorkstream, type Workstream } from "../handoffs/state/workstreams.ts";
import { quoteForShell } from "../platform/fs/paths.ts";
import { fingerprint } from "../platform/hash.ts";
import { type ProjectContext, withStoreState } from "../transactions/project-context.ts";
import { recordDelivery, withdrawCatchUp } from "./catch-up.ts";
import { type NativeSession, NativeSessions } from "./native-sessions.ts";

/** Who hears what a launch has to report. */
export interface LaunchReporter {
  say(message: string): void;
  /** Set where a person can answer. */
  readonly ask?: (question: string) => Promise<string | undefined>;
  count(delivered: Injection): void;
}

const maxMembers = 30;

/** Once its client has ended: links the launch's session, and counts or takes back its hand-off. Safe to repeat. */
export async function finishLaunch(
  projectContext: ProjectContext,
  workstream: Workstream,
  audience: LaunchReporter,
): Promise<Workstream> {
  const { launch, ...rest } = workstream;
  if (!launch) return workstream;
  const { agent } = launch;
  const [launcher, folder] = [getLauncher(agent), new LaunchFolder(projectContext.settings.home, launch.id)];
  const recognised = await identifySessions(launch, folder, new NativeSessions(projectContext, launcher));
  const { ids, rivals, isByTime } = recognised;
  if (rivals) {
    const command = launcher.buildArguments([], { resume: "ID", flags: [] }).map(quoteForShell).join(" ");
    audience.say(
      `Several ${launcher.title} sessions ran here at once (${rivals.join(", ")}), so none was linked. ` +
        `Link yours with \`ams run ${agent} ${command}\`.`,
    );
  }
  if (isByTime && launch.isNewSession)
    audience.say(
      `Linked ${launcher.title} session ${ids[0]}, the only one that began here meanwhile. ` +
        `If it is not yours, use \`ams run ${agent} --fresh\`.`,
    );

  const { receiver, isFromFolder } = receiverOf(projectContext, launch, folder, recognised);
  const text = isFromFolder && (folder.read("delivered") ?? folder.read("waiting"));
  const delivered = receiver && text && recordDelivery(projectContext, launch, { agent, session_id: receiver }, text);
  if (delivered) audience.count(delivered);
  if (!receiver) await withdrawCatchUp(projectContext, launch);
  if (!receiver && ids.length > 0) audience.say(`${launcher.title} did not take its hand-off. Its next run gets it.`);

  const linked = ids.map((session_id) => {
    const before = rest.members.find((one) => isSameChat(one, { agent, session_id }))?.told ?? {};
    return { agent, session_id, told: session_id === receiver ? { ...before, ...launch.told } : before };
  });
  const others = rest.members.filter((one) => !linked.some((own) => isSameChat(one, own)));
  const all = [...others, ...linked];
  const isResumable = (at: number) => !all.slice(at + 1).some((later) => later.agent === all[at]?.agent);
  const settled = { ...rest, members: all.filter((_, at) => at >= all.length - maxMembers || isResumable(at)) };
  saveWorkstream(projectContext.settings.home, settled);
  folder.remove();
  return settled;
}

/** The session that got what the launch had to tell, if one did. A hook or a tool call has counted what it gave. */
function receiverOf(
  projectContext: ProjectContext,
  { handoff, proof }: Launch,
  folder: LaunchFolder,
  { ids, reader }: LaunchSessions,
): { receiver?: string; isFromFolder?: boolean } {
  if (!handoff) return { receiver: ids[0] };
  if (proof === "courier") {
    const first = ids.find((id) => folder.read("sessions")?.startsWith(id));
    return folder.read("delivered") === undefined ? {} : { receiver: first, isFromFolder: true };
  }
  const taker = withStoreState(projectContext.store, (state) => findClaim(state, handoff));
  const receiver = taker && ids.find((id) => id === (taker.session_id ?? id));
  return receiver ? { receiver } : { receiver: reader, isFromFolder: true };
}

export interface LaunchSessions {
  /** The sessions that the launch worked in, with the one it ended in last. */
  readonly ids: readonly string[];
  /** Those of which any might be its own, if that cannot be told. */
  readonly rivals?: readonly string[];
  /** Nothing but the time at which it began speaks for the session. */
  readonly isByTime?: boolean;
  /** The session whose transcript shows that it has read the launch's hand-off. */
  readonly reader?: string;
}

/** `opencode run` keeps a prompt inside quotes. */
export const promptFingerprint = (prompt: string) => fingerprint(prompt.trim().replace(/^"(.*)"$/s, "$1")).slice(0, 12);

/** Which sessions were a launch's own, by the best evidence that its client leaves. */
export async function identifySessions(
  launch: Launch,
  folder: LaunchFolder,
  sessions: NativeSessions,
): Promise<LaunchSessions> {
  const log = (folder.read("sessions") ?? "").split("\n").filter(Boolean);
  const noted = log.filter((id, at) => log.lastIndexOf(id) === at);
  // Most launches are settled without reading a transcript. What cannot be read now is reported on resuming.
  const named = noted.length > 1 ? undefined : (noted[0] ?? launch.session_id);
  if (named && (await sessions.has(named).catch(() => true))) return { ids: [named] };

  const began = Date.parse(launch.began);
  const active: NativeSession[] = [];
  for await (const session of sessions.activeSince(began)) active.push(session);
  // A courier hears of subagents too, and of sessions in other folders.
  if (launch.proof === "courier") return { ids: noted.filter((id) => active.some((one) => one.id === id)) };
  if (launch.proof === "transcript") {
    const holding = (some: NativeSession[], text: string) =>
      some.filter(({ source }) => readFileSync(source.path).includes(text)).map(({ id }) => id);
    const ids = holding(active, folder.label).reverse();
    const labelled = active.filter(({ id }) => ids.includes(id));
    return { ids, reader: launch.handoff && holding(labelled, `Hand-off ${launch.handoff.id}`).at(-1) };
  }
  // One that was given its id would have shown by now.
  if (launch.session_id && launch.isNewSession) return { ids: [] };

  const possible = active.filter((one) => !launch.isNewSession || one.began >= began);
  const prompted = possible.filter(({ prompts }) =>
    prompts.some((one) => launch.fingerprints.includes(promptFingerprint(one))),
  );
  const timely = (list: NativeSession[]) => list.filter((one) => one.began <= folder.aliveUntil);
  const likeliest = [timely(prompted), prompted, timely(possible)].find((list) => list.length > 0) ?? [];
  const ids = [...new Set(likeliest.map(({ id }) => id))];
  return ids.length > 1 ? { ids: [], rivals: ids } : { ids, isByTime: ids.length > 0 && prompted.length === 0 };
}
