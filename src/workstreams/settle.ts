import { launcherNamed } from "../agents/launching/launchers.ts";
import { claimOf } from "../handoffs/claims.ts";
import type { Injection } from "../handoffs/injections.ts";
import { isSameChat } from "../handoffs/local-chats.ts";
import { shellWord } from "../platform/paths.ts";
import { inState, type ProjectContext } from "../transactions/project-context.ts";
import { recordDelivery, withdraw } from "./delivery.ts";
import { LaunchFolder } from "./launch-folder.ts";
import { NativeSessions } from "./native-sessions.ts";
import { type Recognised, recognise } from "./recognise.ts";
import { type Launch, saveWorkstream, type Workstream } from "./store.ts";

/** Who hears what a launch has to report. */
export interface Audience {
  say(message: string): void;
  /** Set where a person can answer. */
  readonly ask?: (question: string) => Promise<string | undefined>;
  count(delivered: Injection): void;
}

const maxMembers = 30;

/** Once its client has ended: links the launch's session, and counts or takes back its hand-off. Safe to repeat. */
export async function settle(
  projectContext: ProjectContext,
  workstream: Workstream,
  audience: Audience,
): Promise<Workstream> {
  const { launch, ...rest } = workstream;
  if (!launch) return workstream;
  const { agent } = launch;
  const [launcher, folder] = [launcherNamed(agent), new LaunchFolder(projectContext.settings.home, launch.id)];
  const recognised = await recognise(launch, folder, new NativeSessions(projectContext, launcher));
  const { ids, rivals, isByTime } = recognised;
  if (rivals) {
    const command = launcher.command([], { resume: "ID", flags: [] }).map(shellWord).join(" ");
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
  if (!receiver) await withdraw(projectContext, launch);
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
  { ids, reader }: Recognised,
): { receiver?: string; isFromFolder?: boolean } {
  if (!handoff) return { receiver: ids[0] };
  if (proof === "courier") {
    const first = ids.find((id) => folder.read("sessions")?.startsWith(id));
    return folder.read("delivered") === undefined ? {} : { receiver: first, isFromFolder: true };
  }
  const taker = inState(projectContext.store, (state) => claimOf(state, handoff));
  const receiver = taker && ids.find((id) => id === (taker.session_id ?? id));
  return receiver ? { receiver } : { receiver: reader, isFromFolder: true };
}
