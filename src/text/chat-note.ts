import { uniq } from "es-toolkit";
import { withoutBlobs } from "./blobs.ts";
import { parseChat } from "./chat.ts";
import { chunksOfChat } from "./chat-chunks.ts";
import { toName } from "./links.ts";
import { readMetadata } from "./metadata.ts";
import { fileItem, type Note } from "./note.ts";

/**
 * Reads an imported conversation as one item; undefined for any other file. What was said is not taken
 * for Markdown, so it makes no link, tag or heading.
 */
export function parseChatNote(text: string, path: string): Note | undefined {
  const chat = parseChat(text);
  if (!chat) return undefined;
  const warnings: string[] = [];
  const metadata = readMetadata(chat.fields, path, (message) => void warnings.push(message));
  const chunks = chunksOfChat(
    chat.turns.map((turn) => ({ ...turn, text: withoutBlobs(turn.text) })),
    metadata.date ?? "",
  );
  const date = metadata.date ?? (chunks[0]?.turns?.[0]?.[1] || undefined);
  const item = fileItem({ heading: undefined, chunks, links: [], tags: [] }, { ...metadata, date }, path);
  const names = uniq([...item.names, toName(chat.header.session_id)]);
  return { items: [{ ...item, names, properties: [] }], unchanged: [], warnings };
}
