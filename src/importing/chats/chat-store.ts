import { sum } from "es-toolkit";
import type { TranscriptChat, TranscriptSource } from "../../agents/transcripts/reader.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { unassignedProjectIds } from "../../store/projects.ts";
import {
  type ChatPart,
  chatFileName,
  History,
  isPartEdited,
  isSameTurn,
  planChatWrites,
} from "../../store/records/history.ts";
import { chatTombstone, forgottenPhrases, turnTombstone } from "../../store/records/tombstones.ts";
import { containsDigestedPhrase } from "../../text/analysis/phrase.ts";
import type { ChatHeader } from "../../text/chat/chat-file.ts";
import { type ChatRef, type Turn, withoutRewound } from "../../text/chat/turn.ts";
import { setFrontMatterFields } from "../../text/markdown/edit.ts";
import { fileItemId } from "../../text/notes/item-address.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { extractLastingStatements } from "../facts/statements.ts";
import type { ImportedChat } from "./cursors.ts";
import type { ChatDestination } from "./destinations.ts";
import { mergeTurns } from "./merge.ts";
import { type ScreenedTurn, screenText, screenTurns } from "./screen-turns.ts";
import { chooseTitle, summarizeChat } from "./summary.ts";

/** A whole chat, after secrets and private text have been removed. */
export interface ChatContent {
  readonly header: ChatHeader;
  readonly turns: readonly Turn[];
}

export interface SavedChat {
  /**
   * A `removed` chat was deleted or forgotten by a person. An `empty` chat has nothing to keep, and its files are gone.
   */
  readonly outcome: "imported" | "updated" | "unchanged" | "removed" | "empty";
  /** The number of turns that the chat has in all. */
  readonly turns: number;
  readonly newTurns: number;
  readonly redactions: number;
  /** The facts that the new turns state. */
  readonly facts: readonly ExtractedFact[];
  readonly retraction?: Retraction;
  /** Absent if the chat has no file. */
  readonly content?: ChatContent;
}

/** Says that some of a chat's stored turns were rewound or had been misread, so what was derived from them must go. */
export interface Retraction {
  readonly chat: ChatRef;
  /** The chat's item id, which is the `source` of its facts. */
  readonly source: string;
  /** The quotes of the chat's facts that still hold. */
  readonly quotes: readonly string[];
}

/** What History has of a chat. A long chat is stored in several parts, and a new chat has none. */
interface StoredChat {
  readonly parts: readonly ChatPart[];
  readonly header: ChatHeader | undefined;
  readonly turns: readonly Turn[];
}

const nothingNew = { newTurns: 0, redactions: 0, facts: [] };

/** Brings a chat's History files and its summary up to date with its transcript. */
export class ChatStore {
  readonly #history: History;
  readonly #tombstones: ReadonlySet<string>;
  readonly #hasTurnTombstones: boolean;
  readonly #forgottenPhrases: ReturnType<typeof forgottenPhrases>;
  #unassignedProjects: readonly string[] | undefined;

  constructor(
    private readonly store: MemoryStore,
    tombstones: readonly string[],
    private readonly isDryRun: boolean,
  ) {
    this.#history = new History(store);
    this.#tombstones = new Set(tombstones);
    this.#hasTurnTombstones = tombstones.some((tombstone) => tombstone.startsWith("text "));
    this.#forgottenPhrases = forgottenPhrases(tombstones);
  }

  /** Whether History has the chat, or had it until it was forgotten. */
  isKnown(chat: ChatRef): boolean {
    return this.#tombstones.has(chatTombstone(chat)) || this.#history.readParts(chat).length > 0;
  }

  /** Returns undefined if the chat has nothing to keep yet. `lastImport` is the chat's entry in the source's cursor. */
  async save(
    chat: TranscriptChat,
    source: Pick<TranscriptSource, "agent" | "modifiedMs">,
    destination: ChatDestination,
    lastImport: ImportedChat | undefined,
    merge = mergeTurns,
  ): Promise<SavedChat | undefined> {
    const ref = { agent: source.agent, session_id: chat.id };
    const began = chat.turns[0]?.at ?? chat.started ?? new Date(source.modifiedMs).toISOString();
    const ended = lastImport?.span?.ended;

    // 1. Load what History has. A chat that a person deleted or forgot does not come back.
    const likelyPath = this.#history.pathFor({ ...ref, date: lastImport?.span?.began ?? began });
    let parts = this.#history.markHandEdits(this.#history.readParts(ref, lastImport && likelyPath));
    const wasDeleted = lastImport !== undefined && !lastImport.isEmpty && parts.length === 0;
    if (wasDeleted || this.#isForgotten(ref, chat.parent)) return { outcome: "removed", turns: 0, ...nothingNew };
    if (chat.folder !== undefined && !chat.isTail && this.#isUnassigned(parts))
      parts = await this.#moveToProject(parts, destination);
    const stored: StoredChat = {
      parts,
      header: parts[0]?.header,
      turns: parts.flatMap((part): readonly Turn[] => part.turns),
    };

    // 2. Screen the transcript's turns for secrets, private text, ignored files and forgotten text.
    const screenedTurns = this.#screen(chat, destination, stored, ended);

    // 3. Merge them with the stored turns.
    const mergeOptions = { ...chat, ended, isEdited: parts.some(isPartEdited) };
    const turns = chat.isInternal ? [] : merge(stored.turns, screenedTurns, mergeOptions);
    if (turns.length === 0) return stored.header || chat.isInternal ? this.#remove(ref, parts) : undefined;

    const date = turns[0]?.at ?? stored.header?.date ?? began;
    const title = chooseTitle(turns, this.#findExplicitTitle(chat, stored));
    const header = stored.header
      ? { ...stored.header, ...toParentFields(chat), title, date }
      : await this.#createHeader(chat, { title, ...ref, date }, destination);
    const content = { header, turns };
    const diff = diffTurns(stored.turns, turns);
    if (!diff && title === stored.header?.title)
      return { outcome: "unchanged", turns: turns.length, content, ...nothingNew };

    // 4. Write the summary and History.
    const firstPath = parts[0]?.path ?? this.#history.pathFor(header);
    if (!this.isDryRun) await this.#write(parts, content, firstPath);

    // 5. Extract facts from the new turns, and retract those of turns that are gone.
    const addedTurns = diff?.added ?? [];
    return {
      outcome: stored.header ? "updated" : "imported",
      turns: turns.length,
      content,
      newTurns: Math.max(0, turns.length - stored.turns.length),
      redactions: sum(addedTurns.map((turn: Partial<ScreenedTurn>) => turn.redactions ?? 0)),
      facts: this.#extractFacts(addedTurns, header, firstPath),
      retraction: diff && needsRetraction(diff) ? this.#createRetraction(ref, content, firstPath) : undefined,
    };
  }

  /** A subagent's chat is forgotten with its parent. */
  #isForgotten(ref: ChatRef, parent: TranscriptChat["parent"]): boolean {
    if (this.#tombstones.has(chatTombstone(ref))) return true;
    return parent?.kind === "subagent" && this.#tombstones.has(chatTombstone({ ...ref, session_id: parent.id }));
  }

  /**
   * Returns the transcript's turns as they may be stored. `ended` is the time of the last turn that an import has seen.
   */
  #screen(
    chat: TranscriptChat,
    destination: ChatDestination,
    stored: StoredChat,
    ended: string | undefined,
  ): ScreenedTurn[] {
    const { header } = stored;
    const policy = {
      ignorePaths: destination.ignorePaths,
      allowedSecrets: this.store.scope.allowedSecrets,
      root: destination.checkout?.folder ?? chat.folder,
      mainRoot: destination.checkout?.mainFolder,
      folder: chat.folder,
    };
    // Once its parent's transcript is gone, a fork's reader cannot tell which turns were copied from the parent.
    const isCopiedFromParent = ({ at }: Turn) => header?.fork_of && !chat.parent && at && at < header.date;
    // A forgotten phrase may be said again later. When a time is missing, a turn counts as said before
    // the phrase was forgotten if an earlier import may have read that turn.
    const isSaidBefore = ({ at }: Turn, forgottenAt: string | undefined) =>
      forgottenAt && at ? at <= forgottenAt : header && !chat.isTail && !(at && ended && at > ended);
    const hasForgottenPhrase = (turn: Turn) =>
      this.#forgottenPhrases.some(
        ({ digest, until }) => isSaidBefore(turn, until) && containsDigestedPhrase(turn.text, digest),
      );
    const isForgotten = (turn: Turn) =>
      (this.#hasTurnTombstones && this.#tombstones.has(turnTombstone(turn))) ||
      (hasForgottenPhrase(turn) && !stored.turns.some(({ text }) => text === turn.text));
    return screenTurns(chat.turns, policy).filter((turn) => !isCopiedFromParent(turn) && !isForgotten(turn));
  }

  /** Returns the client's title, or else a stored title that was not made from the first prompt, or else "". */
  #findExplicitTitle({ title = "" }: TranscriptChat, { header, turns }: StoredChat): string {
    const clientTitle = screenText(title, this.store.scope.allowedSecrets).text;
    if (clientTitle && !this.#forgottenPhrases.some(({ digest }) => containsDigestedPhrase(clientTitle, digest)))
      return clientTitle;
    return header && header.title !== chooseTitle(turns) ? header.title : "";
  }

  async #createHeader(
    chat: TranscriptChat,
    fields: Pick<ChatHeader, "title" | "agent" | "session_id" | "date">,
    destination: ChatDestination,
  ): Promise<ChatHeader> {
    return {
      ...fields,
      project: this.isDryRun ? undefined : await destination.projectId(),
      branch: screenText(chat.branch ?? "", this.store.scope.allowedSecrets).text,
      ...toParentFields(chat),
    };
  }

  /**
   * The summary is written first, so that a retry after a crash writes both. A summary that a person deleted stays
   * deleted.
   */
  async #write(parts: readonly ChatPart[], { header, turns }: ChatContent, firstPath: string): Promise<void> {
    const oldHeader = parts[0]?.header;
    const oldSummary = oldHeader && this.#history.findSummary(oldHeader);
    if (!header.subagent_of && (oldSummary || !oldHeader)) {
      const summary = oldSummary && oldHeader.date === header.date ? oldSummary : this.#history.summaryPathFor(header);
      await this.store.writeInBulk(summary, summarizeChat(header, turns));
      if (oldSummary && oldSummary !== summary) this.store.remove(oldSummary);
    }
    for (const [path, text] of planChatWrites(parts, turns, { first: firstPath, header })) {
      if (text === undefined) this.store.remove(path);
      else await this.store.writeInBulk(path, text);
    }
    this.#history.registerPath(header, firstPath);
  }

  #remove(chat: ChatRef, parts: readonly ChatPart[]): SavedChat {
    const [firstPart] = parts;
    const emptyChat = { outcome: "empty" as const, turns: 0, ...nothingNew };
    if (!firstPart || this.isDryRun) return emptyChat;
    const summary = this.#history.findSummary(firstPart.header);
    if (summary) this.store.remove(summary);
    for (const { path } of parts.toReversed()) this.store.remove(path);
    return { ...emptyChat, retraction: { chat, source: fileItemId(firstPart.path), quotes: [] } };
  }

  /** Whether the chat was stored under the placeholder project for chats whose folder is unknown. */
  #isUnassigned([firstPart]: readonly ChatPart[]): boolean {
    if (!firstPart?.header.project || this.isDryRun) return false;
    this.#unassignedProjects ??= unassignedProjectIds(this.store);
    return this.#unassignedProjects.includes(firstPart.header.project);
  }

  /**
   * The first part is rewritten last, so that a retry after a crash still finds the chat unassigned and does the rest.
   */
  async #moveToProject(parts: readonly ChatPart[], destination: ChatDestination): Promise<ChatPart[]> {
    const project = await destination.projectId();
    if (project === parts[0]?.header.project) return [...parts];
    const summary = parts[0] && this.#history.findSummary(parts[0].header);
    if (summary)
      await this.store.writeInBulk(summary, setFrontMatterFields(String(this.store.read(summary)), { project }));
    for (const { path, text, header } of parts.toReversed())
      await this.store.writeInBulk(path, setFrontMatterFields(text, { project, checksum: header.checksum }));
    return parts.flatMap(({ path }) => this.#history.readPart(path) ?? []);
  }

  #extractFacts(turns: readonly Turn[], header: ChatHeader, file: string): ExtractedFact[] {
    // A subagent's prompts are its parent's words, not a person's. A dry run proposes nothing.
    if (header.subagent_of || this.isDryRun) return [];
    const prompts = withoutRewound(turns).filter(({ kind }) => kind === "prompt");
    return prompts.flatMap(({ text, at = header.date }) =>
      extractLastingStatements(text).map((statement) => ({
        ...statement,
        source: fileItemId(file),
        path: file.slice(this.store.userPath("").length),
        agent: header.agent,
        project: header.project,
        at,
      })),
    );
  }

  #createRetraction(chat: ChatRef, { header, turns }: ChatContent, file: string): Retraction {
    const quotes = this.#extractFacts(turns, header, file).map(({ quote }) => quote);
    return { chat, source: fileItemId(file), quotes };
  }
}

function toParentFields({ parent }: TranscriptChat) {
  return parent && { [`${parent.kind}_of`]: parent.id, related: chatFileName(parent.id) };
}

interface TurnDiff {
  readonly added: readonly Turn[];
  readonly removed: readonly Turn[];
}

/** Returns undefined if the two lists are the same. */
function diffTurns(oldTurns: readonly Turn[], newTurns: readonly Turn[]): TurnDiff | undefined {
  const firstChange = newTurns.findIndex((turn, position) => !isSameTurn(turn, oldTurns[position]));
  if (firstChange < 0 && newTurns.length === oldTurns.length) return undefined;
  const commonLength = firstChange < 0 ? newTurns.length : firstChange;
  const oldTail = oldTurns.slice(commonLength);
  const newTail = newTurns.slice(commonLength);
  return { added: subtractTurns(newTail, oldTail), removed: subtractTurns(oldTail, newTail) };
}

/** A turn that has been marked as rewound counts as a different turn. */
function subtractTurns(turns: readonly Turn[], others: readonly Turn[]): readonly Turn[] {
  if (others.length === 0) return turns;
  const keyOf = ({ kind, at, rewound, text }: Turn) => `${kind} ${at} ${rewound} ${text}`;
  const otherKeys = new Set(others.map(keyOf));
  return turns.filter((turn) => !otherKeys.has(keyOf(turn)));
}

/** Whether a prompt or an answer is gone. An answer that has only grown longer does not count. */
function needsRetraction({ added, removed }: TurnDiff): boolean {
  const hasGrown = (text: string) => added.some((turn) => turn.text.startsWith(text));
  return removed.some(({ kind, text }) => kind === "prompt" || (kind === "answer" && !hasGrown(text)));
}
