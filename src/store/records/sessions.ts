import { fingerprint } from "../../platform/hash.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import { localDay, parseDate } from "../../text/dates/calendar.ts";
import { readLines, setFrontMatterFields } from "../../text/markdown/edit.ts";
import { escapeMarkers } from "../../text/markdown/markers.ts";
import { fileItemId } from "../../text/notes/item-address.ts";
import type { MemoryStore } from "../memory-store.ts";

// A session record is an agent's own account of a finished task, stored as Markdown under `sessions/`.

const headings = {
  completed: "Completed",
  decisions: "Decisions",
  failed_attempts: "Failed attempts",
  risks: "Risks",
  todos: "To do",
  next_actions: "Next actions",
  changed_files: "Changed files",
} as const;

export interface SessionRecord extends Partial<Record<keyof typeof headings, readonly string[]>> {
  readonly task: string;
  readonly agent?: string;
  readonly summary?: string;
  readonly tags?: readonly string[];
  readonly task_id?: string;
}

export interface StoredSession {
  readonly id: string;
  /** The path relative to the user's memory folder. */
  readonly path: string;
  /** The same session was recorded before. */
  readonly duplicate: boolean;
}

const dayMs = 24 * 3_600_000;

/**
 * Writes a session once. The file's name is a hash of the content, so a retry finds the first copy without a
 * search.
 */
export async function recordSession(
  store: MemoryStore,
  session: SessionRecord,
  project: string | undefined,
): Promise<StoredSession> {
  const now = new Date();
  const title = makeSnippet(session.task, new Map(), 120);
  const name = `${slugify(title)}-${fingerprint(JSON.stringify([project, session])).slice(0, 10)}.md`;
  const pathOn = (daysAgo: number) => {
    const day = localDay(new Date(now.getTime() - daysAgo * dayMs).toISOString());
    return `sessions/${day.replaceAll("-", "/")}/${name}`;
  };
  // The first copy may have been written in another time zone, so the neighbouring days are checked too.
  const earlier = [0, 1, 2, -1].map(pathOn).find((path, index) => {
    const text = store.read(store.userPath(path))?.toString();
    const date = text && parseDate(readLines(text).frontMatter.fields.get("date")?.[0] ?? "");
    return text !== undefined && (index === 0 || Math.abs(now.getTime() - Date.parse(date ?? "")) < dayMs);
  });
  const path = earlier ?? pathOn(0);
  if (!earlier) {
    const { agent, task_id, tags } = session;
    const fields = { date: now.toISOString(), agent, project, task_id, tags: tags?.join(", ") || undefined };
    await store.write(store.userPath(path), setFrontMatterFields(serializeSession(session, title), fields));
  }
  return { id: fileItemId(store.userPath(path)), path, duplicate: earlier !== undefined };
}

export function serializeSession(session: SessionRecord, title: string): string {
  const lists = Object.entries(headings).flatMap(([field, heading]) => {
    const entries = session[field as keyof typeof headings] ?? [];
    if (entries.length === 0) return [];
    const texts = field === "changed_files" ? entries.map(toInlineCode) : entries;
    return [`## ${heading}`, texts.map((entry) => `- ${entry.replaceAll("\n", "\n  ")}`).join("\n")];
  });
  const quoted = [session.task !== title && session.task, session.summary].flatMap((text) =>
    text ? text.replace(/^/gm, "> ") : [],
  );
  return `${escapeMarkers([`# ${title}`, ...quoted, ...lists].join("\n\n"))}\n`;
}

const toInlineCode = (text: string) => (/[`\n]/.test(text) ? text : `\`${text}\``);

export function slugify(title: string): string {
  const words = title
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? ["session"];
  return Array.from(words.join("-")).slice(0, 40).join("").replace(/-$/, "");
}
