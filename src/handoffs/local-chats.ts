import { type GlobalConfig, readGlobalConfig } from "../config/files/global-config.ts";
import { type ChatSpan, type ImportCursor, readCursors, readHookedTranscripts } from "../importing/chats/cursors.ts";
import { DestinationResolver } from "../importing/chats/destinations.ts";
import { estimateNewBytes, listChatSources, planChatImport } from "../importing/chats/plan.ts";
import { SourceImporter } from "../importing/chats/source-importer.ts";
import { compareText } from "../platform/collections.ts";
import { idOfHandoff } from "../store/records/handoffs.ts";
import { History } from "../store/records/history.ts";
import { chatTombstone, readTombstones } from "../store/records/tombstones.ts";
import { type ChatRef, type Turn, withoutRewound } from "../text/chat/turn.ts";
import type { ProjectContext } from "../transactions/project-context.ts";

/** A person's chat in one checkout. */
export interface LocalChat extends ChatRef {
  readonly span: ChatSpan;
  /** The redacted turns that were not rewound. The list is empty if the chat has been removed. */
  turns(): readonly Turn[];
}

// While an agent waits, only this much is read. The rest is left to the import.
const maxSources = 12;
const maxBytes = 64 * 1024 * 1024;

/** A checkout's chats: the imported turns, and any turns that the transcripts have gained since the import. */
export class LocalChats {
  readonly #cursors: Map<string, ImportCursor>;
  readonly #unstoredTurns = new Map<string, readonly Turn[]>();
  readonly #forgotten: string[];
  readonly #config: GlobalConfig;
  readonly #destinations: DestinationResolver;
  readonly #history: History;

  constructor(private readonly projectContext: ProjectContext) {
    const { store, checkout } = projectContext;
    this.#cursors = readCursors(store);
    this.#forgotten = readTombstones(store);
    this.#config = readGlobalConfig(store.home);
    this.#destinations = new DestinationResolver(store, this.#config, [checkout]);
    this.#history = new History(store);
  }

  /** Reads the newest transcripts' tails as an import would, but stores nothing, so that it waits for no lock. */
  async readNewTurns(): Promise<this> {
    const { store, settings, checkout } = this.projectContext;
    if (settings.config.history?.auto === false) return this;
    const { scope, home } = store;
    const listing = listChatSources({ env: settings.agentVariables, hooked: readHookedTranscripts(store) });
    const plan = planChatImport(listing, { cursors: this.#cursors, destinations: this.#destinations });
    const job = { scope, home, config: this.#config, projects: [checkout], forgotten: this.#forgotten };
    const reader = new SourceImporter(
      { ...job, knownFolders: [checkout.folder], isDryRun: true },
      ({ header, turns }) => this.#unstoredTurns.set(chatTombstone(header), turns),
    );
    const tasks = [...plan.parallel, ...plan.sequential].sort((a, b) => b.source.modifiedMs - a.source.modifiedMs);
    let sources = 0;
    let bytes = 0;
    for (const task of tasks) {
      if (task.cursor?.failure?.hangs || bytes + estimateNewBytes(task) > maxBytes) continue;
      const { cursor, chats } = await reader.importSource(task);
      this.#cursors.set(cursor.path, cursor);
      // Another project's transcript is closed after its first line, so it costs little.
      if (chats.length > 0) bytes += estimateNewBytes(task);
      sources += chats.length > 0 ? 1 : 0.1;
      if (sources >= maxSources) break;
    }
    return this;
  }

  /** Returns the matching chats, the most recently active first. */
  filter(predicate: (chat: LocalChat) => boolean): LocalChat[] {
    return [...this.#matching(predicate)];
  }

  /** Returns the most recently active of the matching chats. */
  find(predicate: (chat: LocalChat) => boolean): LocalChat | undefined {
    return this.#matching(predicate).next().value;
  }

  /** Whether the agent has begun a chat since `instant` that holds nothing worth keeping, such as only "go on". */
  hasEmptyChatSince(agent: string, instant: string): boolean {
    return [...this.#cursors.values()].some(
      (cursor) =>
        cursor.agent === agent &&
        cursor.modifiedMs > Date.parse(instant) &&
        Object.keys(cursor.chats).length + cursor.passedOver.length === 0,
    );
  }

  /** This is a generator, because finding a folder's checkout takes a walk up the file system. */
  *#matching(predicate: (chat: LocalChat) => boolean): Generator<LocalChat, undefined> {
    const chatsByRecency = [...this.#cursors.values()]
      .flatMap(({ agent, chats }) =>
        Object.entries(chats).flatMap(([session_id, { folder, span }]) =>
          span ? { agent, session_id, folder, span } : [],
        ),
      )
      .sort((a, b) => compareText(b.span.ended, a.span.ended));
    // One chat may be in several sources.
    const seen = new Set(this.#forgotten);
    for (const { folder, ...fields } of chatsByRecency) {
      const key = chatTombstone(fields);
      const chat = {
        ...fields,
        turns: () => withoutRewound(this.#unstoredTurns.get(key) ?? this.#storedTurns(fields)),
      };
      if (!seen.has(key) && predicate(chat) && this.#isInCheckout(folder)) yield chat;
      seen.add(key);
    }
  }

  #isInCheckout(folder: string | undefined): boolean {
    return this.#destinations.resolve(folder)?.checkout?.folder === this.projectContext.checkout.folder;
  }

  #storedTurns(chat: ChatRef & { span: ChatSpan }): Turn[] {
    const likelyPath = this.#history.pathFor({ ...chat, date: chat.span.began });
    return this.#history.readParts(chat, likelyPath).flatMap(({ turns }) => turns);
  }
}

export const idleMsOf = ({ span }: LocalChat) => Date.now() - Date.parse(span.ended);

/** The id and date that the chat's hand-off has, whether or not it has been written. */
export const handoffVersionOf = (chat: LocalChat) => ({ id: idOfHandoff(chat), date: chat.span.ended });

export const isSameChat = (a: Partial<ChatRef>, b: Partial<ChatRef>) =>
  a.session_id !== undefined && a.session_id === b.session_id && a.agent === b.agent;
