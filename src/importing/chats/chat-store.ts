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
import { type ChatRef as ChatName, type Turn, withoutRewound } from "../../text/chat/turn.ts";
import { setFrontMatterFields } from "../../text/markdown/edit.ts";
import { fileItemId } from "../../text/notes/item-address.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { extractStatements } from "../facts/statements.ts";
import type { ImportedChat } from "./cursors.ts";
import type { ChatDestination } from "./destinations.ts";
import { mergeTurns } from "./merge.ts";
import { type ScreenedTurn, screenText, screenTurns } from "./screen-turns.ts";
import { chooseTitle, summarizeChat } from "./summary.ts";

export interface SavedChat {
  /** `removed` is by a person. An `empty` chat has nothing to keep, and whatever was stored of it is gone. */
  readonly outcome: "imported" | "updated" | "unchanged" | "removed" | "empty";
  /** In all, and of those how many are new. */
  readonly turns: number;
  readonly newTurns: number;
  readonly redactions: number;
  readonly facts: readonly ExtractedFact[];
  readonly retraction?: Retraction;
  /** All of it as it may be kept, unless it has no file. */
  readonly whole?: { readonly header: ChatHeader; readonly turns: readonly Turn[] };
}

/** Some of a chat's stored turns were rewound, or had been misread. */
export interface Retraction {
  readonly chat: ChatName;
  /** As its findings name it. */
  readonly source: string;
  /** Those of its findings that still hold. */
  readonly quotes: readonly string[];
}

const nothingNew = { newTurns: 0, redactions: 0, facts: [] };

/** Brings one chat's History and summary up to date with a reading. */
export class ChatStore {
  readonly #history: History;
  readonly #forgotten: ReadonlySet<string>;
  readonly #hasForgottenText: boolean;
  readonly #forgottenPhrases: ReturnType<typeof forgottenPhrases>;
  #unplaced: readonly string[] | undefined;

  constructor(
    private readonly store: MemoryStore,
    forgotten: readonly string[],
    private readonly isDryRun: boolean,
  ) {
    this.#history = new History(store);
    this.#forgotten = new Set(forgotten);
    this.#hasForgottenText = forgotten.some((mark) => mark.startsWith("text "));
    this.#forgottenPhrases = forgottenPhrases(forgotten);
  }

  isKnown(name: ChatName): boolean {
    return this.#forgotten.has(chatTombstone(name)) || this.#history.readParts(name).length > 0;
  }

  /** Undefined if the chat has nothing that may be kept yet. `before` is what the last import knew of it. */
  async save(
    chat: TranscriptChat,
    source: Pick<TranscriptSource, "agent" | "modifiedMs">,
    destination: ChatDestination,
    before: ImportedChat | undefined,
    merge = mergeTurns,
  ): Promise<SavedChat | undefined> {
    const name = { agent: source.agent, session_id: chat.id };
    const family = [name, ...(chat.parent?.kind === "subagent" ? [{ ...name, session_id: chat.parent.id }] : [])];
    const began = chat.turns[0]?.at ?? chat.started ?? new Date(source.modifiedMs).toISOString();
    const likelyPath = this.#history.pathFor({ ...name, date: before?.span?.began ?? began });
    let parts = this.#history.markHandEdits(this.#history.readParts(name, before && likelyPath));
    const wasDeleted = before !== undefined && !before.isEmpty && parts.length === 0;
    if (wasDeleted || family.some((one) => this.#forgotten.has(chatTombstone(one))))
      return { outcome: "removed", turns: 0, ...nothingNew };
    if (chat.folder !== undefined && !chat.isTail && this.#isUnplaced(parts))
      parts = await this.#moved(parts, destination);

    const [stored, old] = [parts.flatMap(({ turns }): readonly Turn[] => turns), parts[0]?.header];
    const ended = before?.span?.ended;
    const read = this.#capture(chat, destination, { stored, header: old, ended });
    const turns = chat.isInternal ? [] : merge(stored, read, { ...chat, ended, isEdited: parts.some(isPartEdited) });
    if (turns.length === 0) return old || chat.isInternal ? this.#remove(name, parts) : undefined;

    const date = turns[0]?.at ?? old?.date ?? began;
    const title = chooseTitle(turns, this.#givenTitle(chat, old, stored));
    const header = old
      ? { ...old, ...parentOf(chat), title, date }
      : await this.#headerOf(chat, { title, ...name, date }, destination);
    const whole = { header, turns };
    const firstChange = turns.findIndex((turn, position) => !isSameTurn(turn, stored[position]));
    if (firstChange < 0 && turns.length === stored.length && title === old?.title)
      return { outcome: "unchanged", turns: turns.length, whole, ...nothingNew };

    const first = parts[0]?.path ?? this.#history.pathFor(header);
    if (!this.isDryRun) await this.#write(parts, whole, first);
    const same = firstChange < 0 ? turns.length : firstChange;
    const [added, gone] = [
      without(turns.slice(same), stored.slice(same)),
      without(stored.slice(same), turns.slice(same)),
    ];
    // A subagent's prompts are its parent's words, not a person's. A dry run proposes nothing.
    const findingsIn = (some: readonly Turn[]) =>
      header.subagent_of || this.isDryRun ? [] : this.#findingsIn(some, header, first);
    const isRetracted = gone.some(
      ({ kind, text }) => kind === "prompt" || (kind === "answer" && !added.some((turn) => turn.text.startsWith(text))),
    );
    return {
      outcome: old ? "updated" : "imported",
      turns: turns.length,
      whole,
      newTurns: Math.max(0, turns.length - stored.length),
      redactions: sum(added.map((turn: Partial<ScreenedTurn>) => turn.redactions ?? 0)),
      facts: findingsIn(added),
      ...(isRetracted && {
        retraction: { chat: name, source: fileItemId(first), quotes: findingsIn(turns).map(({ quote }) => quote) },
      }),
    };
  }

  /** The reading's turns as they may be stored. `ended` is the time of the last turn that an import has seen. */
  #capture(
    chat: TranscriptChat,
    destination: ChatDestination,
    { stored, header, ended }: { stored: readonly Turn[]; header?: ChatHeader; ended?: string },
  ): ScreenedTurn[] {
    const policy = {
      ...destination,
      allowedSecrets: this.store.scope.allowedSecrets,
      root: destination.checkout?.folder ?? chat.folder,
      mainRoot: destination.checkout?.mainFolder,
      folder: chat.folder,
    };
    // Once its parent's transcript is gone, a fork cannot tell what it copied.
    const isCopied = ({ at }: Turn) => header?.fork_of && !chat.parent && at && at < header.date;
    // Where the time of a turn or of its forgetting is unknown, a turn is old if an import may have seen it.
    const mayBeOld = ({ at }: Turn) => header && !chat.isTail && !(at && ended && at > ended);
    const isForgotten = (turn: Turn) =>
      (this.#hasForgottenText && this.#forgotten.has(turnTombstone(turn))) ||
      (this.#forgottenPhrases.some(
        ({ digest, until }) =>
          (until && turn.at ? turn.at <= until : mayBeOld(turn)) && containsDigestedPhrase(turn.text, digest),
      ) &&
        !stored.some(({ text }) => text === turn.text));
    return screenTurns(chat.turns, policy).filter((turn) => !isCopied(turn) && !isForgotten(turn));
  }

  /** The client's title, or one that is stored and was not made from the opening prompt. */
  #givenTitle({ title = "" }: TranscriptChat, old: ChatHeader | undefined, stored: readonly Turn[]): string {
    const given = screenText(title, this.store.scope.allowedSecrets).text;
    if (given && !this.#forgottenPhrases.some(({ digest }) => containsDigestedPhrase(given, digest))) return given;
    return old && old.title !== chooseTitle(stored) ? old.title : "";
  }

  /** The summary comes first: until History is written, a retry does both again. One that a person deleted stays so. */
  async #write(
    parts: readonly ChatPart[],
    { header, turns }: NonNullable<SavedChat["whole"]>,
    first: string,
  ): Promise<void> {
    const old = parts[0]?.header;
    const found = old && this.#history.findSummary(old);
    if (!header.subagent_of && (found || !old)) {
      const summary = found && old.date === header.date ? found : this.#history.summaryPathFor(header);
      await this.store.writeInBulk(summary, summarizeChat(header, turns));
      if (found && found !== summary) this.store.remove(found);
    }
    for (const [path, text] of planChatWrites(parts, turns, { first, header })) {
      if (text === undefined) this.store.remove(path);
      else await this.store.writeInBulk(path, text);
    }
    this.#history.registerPath(header, first);
  }

  #remove(chat: ChatName, parts: readonly ChatPart[]): SavedChat {
    const [first] = parts;
    const empty = { outcome: "empty" as const, turns: 0, ...nothingNew };
    if (!first || this.isDryRun) return empty;
    const summary = this.#history.findSummary(first.header);
    for (const path of [...(summary ? [summary] : []), ...parts.map(({ path }) => path).reverse()])
      this.store.remove(path);
    return { ...empty, retraction: { chat, source: fileItemId(first.path), quotes: [] } };
  }

  #isUnplaced([first]: readonly ChatPart[]): boolean {
    if (!first?.header.project || this.isDryRun) return false;
    this.#unplaced ??= unassignedProjectIds(this.store);
    return this.#unplaced.includes(first.header.project);
  }

  /** To the project that it has turned out to be of. The first part goes last, so that a retry does the rest. */
  async #moved(parts: readonly ChatPart[], destination: ChatDestination): Promise<ChatPart[]> {
    const project = await destination.projectId();
    if (project === parts[0]?.header.project) return [...parts];
    const summary = parts[0] && this.#history.findSummary(parts[0].header);
    if (summary)
      await this.store.writeInBulk(summary, setFrontMatterFields(String(this.store.read(summary)), { project }));
    for (const { path, text, header } of parts.toReversed())
      await this.store.writeInBulk(path, setFrontMatterFields(text, { project, checksum: header.checksum }));
    return parts.flatMap(({ path }) => this.#history.readPart(path) ?? []);
  }

  async #headerOf(
    chat: TranscriptChat,
    name: Pick<ChatHeader, "title" | "agent" | "session_id" | "date">,
    destination: ChatDestination,
  ): Promise<ChatHeader> {
    return {
      ...name,
      project: this.isDryRun ? undefined : await destination.projectId(),
      branch: screenText(chat.branch ?? "", this.store.scope.allowedSecrets).text,
      ...parentOf(chat),
    };
  }

  #findingsIn(turns: readonly Turn[], { agent, project, date }: ChatHeader, file: string): ExtractedFact[] {
    const prompts = withoutRewound(turns).filter(({ kind }) => kind === "prompt");
    const where = () => ({
      source: fileItemId(file),
      path: file.slice(this.store.userPath("").length),
      agent,
      project,
    });
    return prompts.flatMap(({ text, at = date }) =>
      extractStatements(text).map((statement) => ({ ...statement, ...where(), at })),
    );
  }
}

const parentOf = ({ parent }: TranscriptChat) =>
  parent && { [`${parent.kind}_of`]: parent.id, related: chatFileName(parent.id) };

/** The turns that `others` lack. A turn that has been marked as rewound is another turn. */
function without(turns: readonly Turn[], others: readonly Turn[]): readonly Turn[] {
  if (others.length === 0) return turns;
  const keyOf = ({ kind, at, rewound, text }: Turn) => `${kind} ${at} ${rewound} ${text}`;
  const keys = new Set(others.map(keyOf));
  return turns.filter((turn) => !keys.has(keyOf(turn)));
}
