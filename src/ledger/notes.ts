import { AmsError, messageOf } from "../platform/errors.ts";
import { type EditableText, openText } from "../text/decode.ts";
import { appendBlock, hasItem, joinPieces, linesOf, piecesOf, readLines, setItem } from "../text/sections.ts";
import { maxFileMegabytes } from "./layout.ts";
import type { Ledger } from "./ledger.ts";

/** Rewrites a note in the encoding that it has. One with nothing left is removed. False if nothing changed. */
export async function editNote(ledger: Ledger, file: string, edit: (text: string) => string): Promise<boolean> {
  const { text, encode } = openNote(ledger, file);
  const edited = edit(text);
  if (edited === text) return false;
  const bytes = encode(edited);
  if (!bytes)
    throw new AmsError("INVALID_INPUT", `The encoding of ${file} cannot hold this text.`, "Save it as UTF-8.");
  if (bytes.length > Math.max(text.length, maxFileMegabytes * 1024 * 1024)) {
    throw new AmsError(
      "TOO_LARGE",
      `${file} would pass the limit of ${maxFileMegabytes} MB.`,
      "Choose another target.",
    );
  }
  if (edited.trim() === "") ledger.remove(file);
  else await ledger.write(file, bytes);
  return true;
}

export function openNote(ledger: Ledger, file: string): EditableText {
  const bytes = ledger.read(file) ?? Buffer.alloc(0);
  let problem = "its bytes are not valid in any one encoding";
  try {
    const opened = openText(bytes);
    if (opened) return opened;
  } catch (error) {
    problem = messageOf(error);
  }
  throw new AmsError("INVALID_INPUT", `${file} cannot be edited safely: ${problem}.`, "Save it as UTF-8 text.");
}

/** Safe to repeat: the note then has the item with this id once, or with no `item`, not at all. */
export function putItem(ledger: Ledger, file: string, id: string, item: string | undefined): Promise<boolean> {
  return editNote(ledger, file, (text) => requireItem(setItem(text, file, id, item), file, item && id));
}

/** The note with `own` as its own text. Its marked items are not that, and stay. */
export function withOwnText(text: string, file: string, own: string): string {
  const items = piecesOf(text, file).filter(({ id }) => id !== undefined);
  const rewritten = items.map((item) => item.text).reduce(appendBlock, own);
  return requireItem(rewritten, file, items[0]?.id);
}

function requireItem(text: string, file: string, id: string | undefined): string {
  const maySwallow = text.includes("```") || text.includes("~~~") || /^\s*(---|\+\+\+)/.test(text);
  if (id === undefined || !maySwallow || hasItem(text, file, id)) return text;
  const message = `The text of ${file} ends inside a code block or its front matter, which would swallow an item.`;
  throw new AmsError("INVALID_INPUT", message, "Close it, and try again.");
}

/** Sets keys of the front matter, or with undefined removes them. Its other lines stay as they are. */
export function withFields(text: string, fields: Readonly<Record<string, string | boolean | undefined>>): string {
  const { lineCount } = readLines(text).frontMatter;
  const lines = linesOf(text);
  const [fence = "---\n", ...inside] = linesOf(lines.slice(0, lineCount).join("").trimStart());
  const sign = fence.startsWith("+++") ? " =" : ":";
  const added = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}${sign} ${JSON.stringify(value)}\n`,
  );
  if (lineCount === 0) return added.length > 0 ? ["---\n", ...added, "---\n\n", text].join("") : text;
  const kept = inside.filter((line) => !Object.hasOwn(fields, /^\w+(?=\s*[:=])/.exec(line)?.[0].toLowerCase() ?? ""));
  return [fence, ...added, ...kept, ...lines.slice(lineCount)].join("");
}

/** The text outside the marked items. */
export function ownTextOf(text: string, file: string): string {
  return joinPieces(piecesOf(text, file).filter(({ id }) => id === undefined));
}
