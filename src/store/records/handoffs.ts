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

// Where work was left off, as a file. docs/format.md defines it.

/** Each entry is one line. */
export interface HandoffContent extends Readonly<Record<HandoffList, readonly string[]>> {
  readonly goal: string;
}

export interface Handoff extends HandoffContent {
  readonly id: string;
  /** An instant: of its chat's last turn, or when it was written by hand. It tells one version from the next. */
  readonly date: string;
  readonly project: string;
  readonly agent?: string;
  /** Only if it was built from a chat. */
  readonly session_id?: string;
  readonly branch?: string;
  /** These two are random names, which say nothing of a path or a host. */
  readonly machine?: string;
  readonly checkout?: string;
  /** The one agent that it is meant for. */
  readonly to?: string;
  /** The hand-offs that it quotes. */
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

/** Of one machine, in one project. One that was built from a chat can be built again, from History. */
const maxKept = 30;

/** Its file is the only copy of those words. */
const isWrittenByHand = ({ session_id, to }: Handoff) => session_id === undefined && to === undefined;

/** From the user's memory folder. */
export const pathOfHandoff = ({ project, id }: Pick<Handoff, "project" | "id">) => `handoffs/${project}/${id}.md`;
export const fileOfHandoff = (store: MemoryStore, name: Pick<Handoff, "project" | "id">) =>
  store.userPath(pathOfHandoff(name));

/** Those of these chats, and those that quote them. */
export function findHandoffsQuoting(store: MemoryStore, chats: readonly ChatRef[]): Handoff[] {
  const ids = new Set(chats.map(idOfHandoff));
  return readHandoffs(store).filter(({ id, follows }) => [id, ...follows].some((one) => ids.has(one)));
}

/** The newest first. With no `projects`, of all. A file that is no hand-off is passed over. */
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

/** An agent that starts waits while all of its project's are read. */
const handoffCache = new StampedCache<Handoff | undefined>();

function readHandoff(store: MemoryStore, name: Pick<Handoff, "project" | "id">): Handoff | undefined {
  try {
    const [file, { allowedSecrets }] = [fileOfHandoff(store, name), store.scope];
    const sanitize = (body: string) => screen(body, allowedSecrets).text;
    const read = () => parseHandoff(decodeText(store.read(file) ?? Buffer.of()).text, name, sanitize);
    return handoffCache.get(JSON.stringify([store.root, file, allowedSecrets]), read, () => [store.absolutePath(file)]);
  } catch {
    return undefined; // a link or no text, which must not cost an agent the others
  }
}

/** The caller holds the `files` lock. */
export async function writeHandoff(store: MemoryStore, handoff: Handoff): Promise<void> {
  await store.write(fileOfHandoff(store, handoff), serializeHandoff(handoff));
  const own = readHandoffs(store, [handoff.project]).filter(({ machine }) => machine === handoff.machine);
  for (const old of own.filter((one) => !isWrittenByHand(one)).slice(maxKept)) store.remove(fileOfHandoff(store, old));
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

/** `screened` is applied to the body, where a person may have typed anything. */
export function parseHandoff(
  text: string,
  name: Pick<Handoff, "project" | "id">,
  sanitize = (body: string) => body,
): Handoff | undefined {
  const { lines, frontMatter } = readLines(text);
  const field = (key: string) => frontMatter.fields.get(key)?.[0];
  const body = sanitize(lines.slice(frontMatter.lineCount).join("\n")).split("\n");
  const goalAt = body.findIndex((line) => /^#\s+\S/.test(line));
  const [goal, date] = [body[goalAt]?.slice(1).trim(), parseDate(field("date") ?? "")];
  if (!goal || !date) return undefined;
  const entries = parseLists(body.toSpliced(goalAt, 1));
  const [agent, session_id, branch] = [field("agent"), field("session_id"), field("branch")];
  return {
    ...{ ...name, date, agent, session_id, branch },
    ...{ machine: field("machine"), checkout: field("checkout"), to: field("to") },
    follows: field("follows")?.split(" ") ?? [],
    ...buildHandoffContent(goal, (list) => entries.get(list)),
  };
}

const normalizeHeading = (heading: string) =>
  heading
    .toLowerCase()
    .match(/\p{L}+/gu)
    ?.join(" ");

/** What a person adds under no heading, or one of their own, counts as a later request. */
function parseLists(lines: readonly string[]): Map<HandoffList, string[]> {
  const entries = new Map<HandoffList, string[]>();
  let [list, label, mayWrap]: [HandoffList, string, boolean] = ["requests", "", false];
  for (const line of lines) {
    const heading = /^#+\s+(.*?)[\s:：]*$/.exec(line)?.[1];
    const bullet = /^\s*(?:[-*+]|\d+[.)])(?:\s|$)/.exec(line)?.[0];
    const [text, own] = [line.slice(bullet?.length).trim(), entries.get(list) ?? []];
    if (heading !== undefined) {
      const known = handoffLists.find((one) => normalizeHeading(handoffHeadings[one]) === normalizeHeading(heading));
      [list, label] = known ? [known, ""] : ["requests", `${heading}: `];
    } else if (text)
      entries.set(list, mayWrap && !bullet ? own.with(-1, `${own.at(-1)} ${text}`) : [...own, label + text]);
    mayWrap = heading === undefined && text !== "";
  }
  return entries;
}
