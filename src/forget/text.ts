import { readFileSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import { listBackupFiles } from "../backup/backup.ts";
import { chooseTitle, summarizeChat } from "../importing/chats/summary.ts";
import { parseSummaryPath } from "../importing/documents/summary-store.ts";
import { locateFile } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNote } from "../store/notes/edit.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { History, withoutTurns } from "../store/records/history.ts";
import { chatTombstone, phraseTombstone, turnTombstone } from "../store/records/tombstones.ts";
import { Phrase } from "../text/analysis/phrase.ts";
import type { ChatHeader } from "../text/chat/chat-file.ts";
import type { Turn } from "../text/chat/turn.ts";
import { decodeText } from "../text/encoding.ts";
import { joinPieces, removeItemPieces, setFrontMatterFields, splitIntoPieces } from "../text/markdown/edit.ts";
import { markdownExtension } from "../text/markdown/links.ts";
import { type Erasure, type ErasureStep, removal, removalOfHandoffs } from "./erasure.ts";

/** Every turn, item, line and record in the user's folder that holds `text`. `left` are the shared notes that do. */
export function planForgetText(store: MemoryStore, text: string): Erasure & { left: string[] } {
  const phrase = new Phrase(text);
  const [own, history] = [store.userPath(""), new History(store)];
  const holding = new Map(
    listBackupFiles(store.root)
      .filter((file) =>
        file.startsWith(own)
          ? /\.jsonl?$/.test(file) || markdownExtension.test(file)
          : markdownExtension.test(file) && locateFile(file, store.scope.user),
      )
      .flatMap((file) => {
        const excerpt = phrase.findExcerpt(readableTextOf(store, file));
        return excerpt === undefined ? [] : [[file, excerpt] as const];
      }),
  );
  const files = [...holding.keys()].filter((file) => file.startsWith(own));
  const chats = new Map(
    files.flatMap((file) => {
      const header = file.startsWith(`${own}history/`) && history.readPart(file)?.header;
      return header ? [[chatTombstone(header), header] as const] : [];
    }),
  );
  const ofChats = [...chats.values()].map((header) => planForChat(store, history, header, phrase));
  const ofKnown = [...removalOfHandoffs(store, [...chats.values()]), ...ofChats.flatMap(({ steps }) => steps)];
  const planned = new Set(ofKnown.map(({ file }) => file));
  const others = files.filter((file) => !planned.has(file)).flatMap((file) => planForFile(store, file, phrase));
  const steps = new Map([...others, ...ofKnown].map((step) => [step.file, step]));
  return {
    steps: Array.from(steps.values(), (step) => ({ ...step, excerpt: holding.get(step.file) })),
    marks: uniq([...ofChats.flatMap(({ marks }) => marks), phraseTombstone(text)]),
    isDropped: ({ quote, title = "" }) => phrase.isIn(quote) || phrase.isIn(title),
    left: [...holding.keys()].filter((file) => !file.startsWith(own)),
  };
}

const withoutEscapes = (json: string) => json.replace(/\\(["\\nt])/g, (_, sign) => (/[nt]/.test(sign) ? " " : sign));

function readableTextOf({ root }: MemoryStore, file: string): string {
  try {
    const { text } = decodeText(readFileSync(join(root, file)));
    return markdownExtension.test(file) ? text : withoutEscapes(text);
  } catch {
    return ""; // it is not text, and no search finds it either
  }
}

/** The title and the summary are made again, since they may quote a turn only in part. */
function planForChat(
  store: MemoryStore,
  history: History,
  header: ChatHeader,
  phrase: Phrase,
): Pick<Erasure, "steps" | "marks"> {
  const parts = history.readParts(header);
  const holds = ({ text }: Turn) => phrase.isIn(text);
  const turns = parts.flatMap(({ turns }) => turns);
  const kept = turns.filter((turn) => !holds(turn));
  const summary = history.findSummary(header);
  if (kept.length === 0 || parts.some(({ turns }) => turns.every(holds))) {
    const steps = [
      ...(summary ? [removal(store, summary, "record")] : []),
      ...parts.map(({ path }) => removal(store, path, "chat")),
    ];
    return { steps, marks: [chatTombstone(header)] };
  }
  const title = phrase.isIn(header.title) || header.title === chooseTitle(turns) ? chooseTitle(kept) : header.title;
  const branch = phrase.isIn(header.branch ?? "") ? undefined : header.branch;
  const edit = (file: string, kind: ErasureStep["kind"], text: string): ErasureStep[] =>
    store.read(file)?.toString() === text ? [] : [{ file, kind, action: "edit", apply: () => store.write(file, text) }];
  const isRenamed = title !== header.title || branch !== header.branch;
  const rewritten = parts.flatMap((part) => {
    const text = withoutTurns(part, holds);
    return edit(part.path, "chat", isRenamed ? setFrontMatterFields(text, { title, branch }) : text);
  });
  return {
    steps: [...(summary ? edit(summary, "record", summarizeChat({ ...header, title }, kept)) : []), ...rewritten],
    marks: turns.filter(holds).map(turnTombstone),
  };
}

function planForFile(store: MemoryStore, file: string, phrase: Phrase): ErasureStep[] {
  const inner = file.slice(store.userPath("").length);
  const editing = (kind: ErasureStep["kind"], edit: (text: string) => string): ErasureStep[] => [
    { file, kind, action: "edit", apply: () => editNote(store, file, edit) },
  ];
  if (inner.startsWith("usage/"))
    return editing("usage", (text) =>
      text.replace(/.+\n?/g, (line) => (phrase.isIn(withoutEscapes(line)) ? "" : line)),
    );
  const decided = /^proposals\/decisions\/([\w-]+)\./.exec(inner)?.[1];
  // With its decision gone, a candidate would be waiting again.
  const candidate = decided && new Proposals(store).candidateFileOf(decided);
  if (candidate && store.has(candidate)) return [candidate, file].map((one) => removal(store, one, "candidate"));
  if (decided || inner.startsWith("proposals/candidates/")) return [removal(store, file, "candidate")];
  if (!markdownExtension.test(file)) return [];

  if (locateFile(file, store.scope.user)?.tier === "knowledge")
    return editing("note", (text) => noteWithout(phrase, text, file));
  // A session's file is named after its title, and a document's summary after its path.
  const written = readableTextOf(store, file);
  const names = [/^# .*/m.exec(written)?.[0], parseSummaryPath(file) && /^Summary of `(.*)`/m.exec(written)?.[1]];
  if (!inner.startsWith("history/") && names.some((name) => name && phrase.isIn(name)))
    return [removal(store, file, "record")];
  return recordWithout(phrase, written) === written ? [] : editing("record", (text) => recordWithout(phrase, text));
}

/** Without these lines a record would lose its project or its date, and a chat would no longer be one. */
const frame =
  /^((?:---|(?:agent|session_id|date|project|type|subagent_of|fork_of|related): "[\w:.+-]+"|## \w+ · [\d:.TZ-]+(?: · rewound)?|## (?:User|Assistant)(?: · rewound)?)\r?\n)/m;

function recordWithout(phrase: Phrase, text: string): string {
  return text
    .split(frame)
    .map((piece, index) => (index % 2 === 1 ? piece : phrase.removeMatchingLines(piece)))
    .join("");
}

/** An approved item goes whole. Of a person's own text, only the lines go. */
function noteWithout(phrase: Phrase, text: string, file: string): string {
  const pieces = splitIntoPieces(text, file);
  const ids = new Set(pieces.flatMap(({ id, text }) => (id !== undefined && phrase.isIn(text) ? id : [])));
  const kept = removeItemPieces(pieces, (id) => ids.has(id));
  return joinPieces(
    kept.map((piece) => (piece.id === undefined ? { text: phrase.removeMatchingLines(piece.text) } : piece)),
  );
}
