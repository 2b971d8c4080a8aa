import { compareText } from "../../platform/collections.ts";
import { StampedCache } from "../../platform/fs/stamp.ts";
import { fingerprint } from "../../platform/hash.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import { parseDate } from "../../text/dates/calendar.ts";
import { decodeText } from "../../text/encoding.ts";
import { readLines, setFrontMatterFields } from "../../text/markdown/edit.ts";
import { escapeMarkers } from "../../text/markdown/markers.ts";
import { screen } from "../../text/secrets/screen.ts";
import type { MemoryStore } from "../memory-store.ts";
import { type HandoffList, handoffHeadings, handoffLists } from "./handoff-lists.ts";

// A hand-off is a file that says where work was left off. docs/reference/file-format.md defines it.

/** Each entry of a list is one line. */
export interface HandoffContent extends Readonly<Record<HandoffList, readonly string[]>> {
  readonly goal: string;
}

export interface Handoff extends HandoffContent {
  readonly id: string;
  /** The time of the chat's last turn, or of writing by hand. It tells one version of the hand-off from the next. */
  readonly date: string;
  readonly project: string;
  readonly agent?: string;
  /** Set only if the hand-off was built from a chat. */
  readonly session_id?: string;
  readonly branch?: string;
  /** `machine` and `checkout` are random names, which reveal no path or host. */
  readonly machine?: string;
  readonly checkout?: string;
  /** The agent that the hand-off is addressed to, if only one. */
  readonly to?: string;
  /** The ids of the hand-offs that this one quotes. */
  readonly follows: readonly string[];
}

export function buildHandoffContent(
  goal: string,
  entriesOf: (list: HandoffList) => readonly string[] | undefined,
): HandoffContent {
  return { goal, ...Object.fromEntries(handoffLists.map((list) => [list, entriesOf(list) ?? []])) } as HandoffContent;
}

export const idOfHandoff = ({ agent, session_id }: ChatRef) =>
  `h-${fingerprint(`${agent} ${session_id}`).slice(0, 12)}`;

export const newestFirst = (a: Handoff, b: Handoff) => compareText(b.date, a.date) || compareText(a.id, b.id);

/** The limit for one machine in one project. A hand-off that was built from a chat can be rebuilt from History. */
const maxKept = 30;

/** A hand-written hand-off is never pruned, because its file is the only copy. */
const isWrittenByHand = ({ session_id, to }: Handoff) => session_id === undefined && to === undefined;

/** The path is relative to the user's memory folder. */
export const pathOfHandoff = ({ project, id }: Pick<Handoff, "project" | "id">) => `handoffs/${project}/${id}.md`;
export const fileOfHandoff = (store: MemoryStore, name: Pick<Handoff, "project" | "id">) =>
  store.userPath(pathOfHandoff(name));

/** Finds the hand-offs that were built from these chats, and those that quote them. */
export function findHandoffsQuoting(store: MemoryStore, chats: readonly ChatRef[]): Handoff[] {
  const ids = new Set(chats.map(idOfHandoff));
  return readHandoffs(store).filter(({ id, follows }) => [id, ...follows].some((handoffId) => ids.has(handoffId)));
}

/** Reads the hand-offs of `projects`, or of all projects, newest first. Files that do not parse are skipped. */
export function readHandoffs(store: MemoryStore, projects?: readonly string[]): Handoff[] {
  return store
    .list(store.userPath("handoffs"))
    .filter((project) => projects?.includes(project) ?? true)
    .flatMap((project) =>
      store.list(store.userPath(`handoffs/${project}`)).flatMap((name) => {
        const id = /^(h-[\da-f]+)\.md$/.exec(name)?.[1];
        return (id && readHandoff(store, { project, id })) || [];
      }),
    )
    .sort(newestFirst);
}

/** A starting agent waits while all of its project's hand-offs are read, so they are cached. */
const handoffCache = new StampedCache<Handoff | undefined>();

function readHandoff(store: MemoryStore, name: Pick<Handoff, "project" | "id">): Handoff | undefined {
  try {
    const file = fileOfHandoff(store, name);
    const { allowedSecrets } = store.scope;
    const sanitize = (body: string) => screen(body, allowedSecrets).text;
    const read = () => parseHandoff(decodeText(store.read(file) ?? Buffer.of()).text, name, sanitize);
    return handoffCache.get(JSON.stringify([store.root, file, allowedSecrets]), read, () => [store.absolutePath(file)]);
  } catch {
    return undefined; // A symbolic link or a binary file must not hide the other hand-offs.
  }
}

/** Writes a hand-off, and prunes this machine's oldest ones. The caller holds the `files` lock. */
export async function writeHandoff(store: MemoryStore, handoff: Handoff): Promise<void> {
  await store.write(fileOfHandoff(store, handoff), serializeHandoff(handoff));
  const prunable = readHandoffs(store, [handoff.project]).filter(
    (other) => other.machine === handoff.machine && !isWrittenByHand(other),
  );
  for (const old of prunable.slice(maxKept)) store.remove(fileOfHandoff(store, old));
}

export function serializeHandoff(handoff: Handoff): string {
  const { date, agent, session_id, branch, machine, checkout, to, follows } = handoff;
  const sections = handoffLists.flatMap((list) =>
    handoff[list].length > 0
      ? [`## ${handoffHeadings[list]}`, handoff[list].map((entry) => `- ${entry}`).join("\n")]
      : [],
  );
  const body = escapeMarkers([`# ${handoff.goal}`, ...sections].join("\n\n"));
  const fields = { date, agent, session_id, branch, machine, checkout, to, follows: follows.join(" ") || undefined };
  return setFrontMatterFields(`${body}\n`, fields);
}

/** `sanitize` is applied to the body, where a person may have typed anything. */
export function parseHandoff(
  text: string,
  name: Pick<Handoff, "project" | "id">,
  sanitize = (body: string) => body,
): Handoff | undefined {
  const { lines, frontMatter } = readLines(text);
  const field = (key: string) => frontMatter.fields.get(key)?.[0];
  const body = sanitize(lines.slice(frontMatter.lineCount).join("\n")).split("\n");
  const goalAt = body.findIndex((line) => /^#\s+\S/.test(line));
  const goal = body[goalAt]?.slice(1).trim();
  const date = parseDate(field("date") ?? "");
  if (!goal || !date) return undefined;
  const entries = parseLists(body.toSpliced(goalAt, 1));
  return {
    ...name,
    date,
    agent: field("agent"),
    session_id: field("session_id"),
    branch: field("branch"),
    machine: field("machine"),
    checkout: field("checkout"),
    to: field("to"),
    follows: field("follows")?.split(" ") ?? [],
    ...buildHandoffContent(goal, (list) => entries.get(list)),
  };
}

const normalizeHeading = (heading: string) =>
  heading
    .toLowerCase()
    .match(/\p{L}+/gu)
    ?.join(" ");

/** Text that a person adds under no heading, or under an unknown heading, counts as a later request. */
function parseLists(lines: readonly string[]): Map<HandoffList, string[]> {
  const entries = new Map<HandoffList, string[]>();
  let list: HandoffList = "requests";
  let label = "";
  let mayContinueEntry = false;
  for (const line of lines) {
    const heading = /^#+\s+(.*?)[\s:：]*$/.exec(line)?.[1];
    const bullet = /^\s*(?:[-*+]|\d+[.)])(?:\s|$)/.exec(line)?.[0];
    const text = line.slice(bullet?.length).trim();
    if (heading !== undefined) {
      const knownList = handoffLists.find(
        (name) => normalizeHeading(handoffHeadings[name]) === normalizeHeading(heading),
      );
      list = knownList ?? "requests";
      label = knownList ? "" : `${heading}: `;
    } else if (text) {
      const earlier = entries.get(list) ?? [];
      const continuesEntry = mayContinueEntry && !bullet;
      entries.set(list, continuesEntry ? earlier.with(-1, `${earlier.at(-1)} ${text}`) : [...earlier, label + text]);
    }
    mayContinueEntry = heading === undefined && text !== "";
  }
  return entries;
}
