import { readFileSync } from "node:fs";
import { fingerprint } from "../platform/hash.ts";
import type { LaunchFolder } from "./launch-folder.ts";
import type { NativeSession, NativeSessions } from "./native-sessions.ts";
import type { Launch } from "./store.ts";

export interface Recognised {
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
export const fingerprintOf = (prompt: string) => fingerprint(prompt.trim().replace(/^"(.*)"$/s, "$1")).slice(0, 12);

/** Which sessions were a launch's own, by the best evidence that its client leaves. */
export async function recognise(launch: Launch, folder: LaunchFolder, sessions: NativeSessions): Promise<Recognised> {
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
    prompts.some((one) => launch.fingerprints.includes(fingerprintOf(one))),
  );
  const timely = (list: NativeSession[]) => list.filter((one) => one.began <= folder.aliveUntil);
  const likeliest = [timely(prompted), prompted, timely(possible)].find((list) => list.length > 0) ?? [];
  const ids = [...new Set(likeliest.map(({ id }) => id))];
  return ids.length > 1 ? { ids: [], rivals: ids } : { ids, isByTime: ids.length > 0 && prompted.length === 0 };
}
