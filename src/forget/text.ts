import { readFileSync } from "node:fs";
import { join } from "node:path";
import { partition, uniq } from "es-toolkit";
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
import { decodeForScanning } from "../text/encoding.ts";
import { joinPieces, removeItemPieces, setFrontMatterFields, splitIntoPieces } from "../text/markdown/edit.ts";
import { markdownExtension } from "../text/markdown/links.ts";
import { type Erasure, type ErasureStep, planHandoffRemovals, planRemoval } from "./erasure.ts";

/** Plans the removal of every turn, item, line and record in the user's folder that contains `text`. */
export function planForgetText(store: MemoryStore, text: string): Erasure {
  const phrase = new Phrase(text);
  const history = new History(store);
  const excerptsByFile = findFilesContaining(store, phrase);
  const [ownFiles, sharedNotes] = partition([...excerptsByFile.keys()], (file) => file.startsWith(store.userPath("")));

  // A chat's History files, summary and hand-offs are planned together, and every other file on its own.
  const chats = listChats(store, history, ownFiles);
  const chatPlans = chats.map((header) => planChatErasure(store, history, header, phrase));
  const chatSteps = [...planHandoffRemovals(store, chats), ...chatPlans.flatMap(({ steps }) => steps)];
  const chatFiles = new Set(chatSteps.map(({ file }) => file));
  const otherSteps = ownFiles
    .filter((file) => !chatFiles.has(file))
    .flatMap((file) => planFileErasure(store, file, phrase));

  const stepsByFile = new Map([...otherSteps, ...chatSteps].map((step) => [step.file, step]));
  return {
    steps: Array.from(stepsByFile.values(), (step) => ({ ...step, excerpt: excerptsByFile.get(step.file) })),
    tombstones: uniq([...chatPlans.flatMap(({ tombstones }) => tombstones), phraseTombstone(text)]),
    sharedNotes,
    shouldDropFact: ({ quote, title = "" }) => phrase.isIn(quote) || phrase.isIn(title),
  };
}

/**
 * Searches the user's own Markdown and JSON files, and the shared notes. Returns an excerpt for each file that matches.
 */
function findFilesContaining(store: MemoryStore, phrase: Phrase): Map<string, string> {
  const excerptsByFile = new Map<string, string>();
  for (const file of listBackupFiles(store.root)) {
    const isSearched = file.startsWith(store.userPath(""))
      ? /\.jsonl?$/.test(file) || markdownExtension.test(file)
      : markdownExtension.test(file) && locateFile(file, store.scope.user);
    const excerpt = isSearched ? phrase.findExcerpt(readSearchableText(store, file)) : undefined;
    if (excerpt !== undefined) excerptsByFile.set(file, excerpt);
  }
  return excerptsByFile;
}

const unescapeJson = (json: string) =>
  json.replace(/\\(["\\nt])/g, (_, character) => (/[nt]/.test(character) ? " " : character));

function readSearchableText({ root }: MemoryStore, file: string): string {
  try {
    const text = decodeForScanning(readFileSync(join(root, file))).join("\n");
    return markdownExtension.test(file) ? text : unescapeJson(text);
  } catch {
    // The file cannot be read, so no search finds it either.
    return "";
  }
}

/** Returns one header for each chat that has a History file among `files`. */
function listChats(store: MemoryStore, history: History, files: readonly string[]): ChatHeader[] {
  const historyFiles = files.filter((file) => file.startsWith(`${store.userPath("")}history/`));
  const headers = historyFiles.flatMap((file) => history.readPart(file)?.header ?? []);
  return [...new Map(headers.map((header) => [chatTombstone(header), header])).values()];
}

/** Removes the matching turns. The title and the summary are made again, since they may quote only part of a turn. */
function planChatErasure(
  store: MemoryStore,
  history: History,
  header: ChatHeader,
  phrase: Phrase,
): Pick<Erasure, "steps" | "tombstones"> {
  const parts = history.readParts(header);
  const matches = ({ text }: Turn) => phrase.isIn(text);
  const turns = parts.flatMap((part) => part.turns);
  const [matchingTurns, keptTurns] = partition(turns, matches);
  const summary = history.findSummary(header);

  // If any of its files would be left with no turns, the whole chat is removed.
  if (keptTurns.length === 0 || parts.some((part) => part.turns.every(matches))) {
    const summarySteps = summary ? [planRemoval(store, summary, "record")] : [];
    const partSteps = parts.map(({ path }) => planRemoval(store, path, "chat"));
    return { steps: [...summarySteps, ...partSteps], tombstones: [chatTombstone(header)] };
  }

  const title =
    phrase.isIn(header.title) || header.title === chooseTitle(turns) ? chooseTitle(keptTurns) : header.title;
  const branch = phrase.isIn(header.branch ?? "") ? undefined : header.branch;
  const isHeaderChanged = title !== header.title || branch !== header.branch;
  const planRewrite = (file: string, kind: ErasureStep["kind"], text: string): ErasureStep[] =>
    store.read(file)?.toString() === text ? [] : [{ file, kind, action: "edit", apply: () => store.write(file, text) }];
  const summarySteps = summary ? planRewrite(summary, "record", summarizeChat({ ...header, title }, keptTurns)) : [];
  const partSteps = parts.flatMap((part) => {
    const text = withoutTurns(part, matches);
    return planRewrite(part.path, "chat", isHeaderChanged ? setFrontMatterFields(text, { title, branch }) : text);
  });
  return { steps: [...summarySteps, ...partSteps], tombstones: matchingTurns.map(turnTombstone) };
}

function planFileErasure(store: MemoryStore, file: string, phrase: Phrase): ErasureStep[] {
  const path = file.slice(store.userPath("").length);
  const planEdit = (kind: ErasureStep["kind"], edit: (text: string) => string): ErasureStep[] => [
    { file, kind, action: "edit", apply: () => editNote(store, file, edit) },
  ];
  if (path.startsWith("usage/")) return planEdit("usage", (text) => eraseFromJsonLines(phrase, text));
  if (path.startsWith("proposals/candidates/")) return [planRemoval(store, file, "candidate")];

  const decidedId = /^proposals\/decisions\/([\w-]+)\./.exec(path)?.[1];
  if (decidedId) {
    // The candidate is removed too, because without its decision it would be pending again.
    const candidateFile = new Proposals(store).candidateFileOf(decidedId);
    const files = store.has(candidateFile) ? [candidateFile, file] : [file];
    return files.map((proposalFile) => planRemoval(store, proposalFile, "candidate"));
  }

  if (!markdownExtension.test(file)) return [];
  if (locateFile(file, store.scope.user)?.tier === "knowledge")
    return planEdit("note", (text) => eraseFromNote(phrase, text, file));
  const content = readSearchableText(store, file);
  if (!path.startsWith("history/") && isNamedAfter(phrase, file, content)) return [planRemoval(store, file, "record")];
  return eraseFromRecord(phrase, content) === content
    ? []
    : planEdit("record", (text) => eraseFromRecord(phrase, text));
}

/**
 * A session's file is named after its title, and a document's summary after the document's path, so editing would leave
 * a trace.
 */
function isNamedAfter(phrase: Phrase, file: string, content: string): boolean {
  const title = /^# .*/m.exec(content)?.[0];
  const documentPath = parseSummaryPath(file) && /^Summary of `(.*)`/m.exec(content)?.[1];
  return [title, documentPath].some((name) => name && phrase.isIn(name));
}

function eraseFromJsonLines(phrase: Phrase, text: string): string {
  return text.replace(/.+\n?/g, (line) => (phrase.isIn(unescapeJson(line)) ? "" : line));
}

/** Without these lines a record would lose its project or its date, and a chat could no longer be parsed. */
const structuralLine =
  /^((?:---|(?:agent|session_id|date|project|type|subagent_of|fork_of|related): "[\w:.+-]+"|## \w+ · [\d:.TZ-]+(?: · rewound)?|## (?:User|Assistant)(?: · rewound)?)\r?\n)/m;

function eraseFromRecord(phrase: Phrase, text: string): string {
  // The split leaves the structural lines at the odd positions.
  return text
    .split(structuralLine)
    .map((piece, index) => (index % 2 === 1 ? piece : phrase.removeMatchingLines(piece)))
    .join("");
}

/** An approved item is removed whole. From a person's own text, only the matching lines are removed. */
function eraseFromNote(phrase: Phrase, text: string, file: string): string {
  const pieces = splitIntoPieces(text, file);
  const matchingIds = new Set(
    pieces.flatMap((piece) => (piece.id !== undefined && phrase.isIn(piece.text) ? piece.id : [])),
  );
  const keptPieces = removeItemPieces(pieces, (id) => matchingIds.has(id));
  return joinPieces(
    keptPieces.map((piece) => (piece.id === undefined ? { text: phrase.removeMatchingLines(piece.text) } : piece)),
  );
}
