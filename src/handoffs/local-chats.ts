import { type GlobalConfig, readGlobalConfig } from "../config/files/global-config.ts";
import { type ChatSpan, type ImportCursor, readCursors, readHookedTranscripts } from "../importing/chats/cursors.ts";
import { DestinationResolver } from "../importing/chats/destinations.ts";
import { estimateNewBytes, planChatImport } from "../importing/chats/plan.ts";
import { SourceImporter } from "../importing/chats/source-importer.ts";
import { compareText } from "../platform/collections.ts";
import { History } from "../store/records/history.ts";
import { chatTombstone, readTombstones } from "../store/records/tombstones.ts";
import { type ChatRef, type Turn, withoutRewound } from "../text/chat/turn.ts";
import type { ProjectContext } from "../transactions/project-context.ts";

/** A person's chat in one checkout. */
export interface LocalChat extends ChatRef {
  readonly span: ChatSpan;
  /** Redacted, and without those that were rewound. None if it has been removed. */
  turns(): readonly Turn[];
}

/** What is read while an agent waits. The rest is left to the import. */
const most = { sources: 12, bytes: 64 * 1024 * 1024 };

/** The chats of a checkout, as the import knows them and as their transcripts have gone on since. */
export class LocalChats {
  readonly #cursors: Map<string, ImportCursor>;
  readonly #unstored = new Map<string, readonly Turn[]>();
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
    const wanted = { agents: undefined, env: settings.agentVariables, since: undefined };
    const plan = planChatImport({ ...wanted, hooked: readHookedTranscripts(store) }, this.#cursors, this.#destinations);
    const job = { scope, home, config: this.#config, projects: [checkout], forgotten: this.#forgotten };
    const reader = new SourceImporter(
      { ...job, knownFolders: [checkout.folder], isDryRun: true },
      ({ header, turns }) => this.#unstored.set(chatTombstone(header), turns),
    );
    let [sources, bytes] = [0, 0];
    for (const task of [...plan.parallel, ...plan.sequential].sort(
      (a, b) => b.source.modifiedMs - a.source.modifiedMs,
    )) {
      if (task.cursor?.failure?.hangs || bytes + estimateNewBytes(task) > most.bytes) continue;
      const { cursor, chats } = await reader.importSource(task);
      this.#cursors.set(cursor.path, cursor);
      // Another project's is put down after its first line.
      if (chats.length > 0) bytes += estimateNewBytes(task);
      sources += chats.length > 0 ? 1 : 0.1;
      if (sources >= most.sources) break;
    }
    return this;
  }

  /** Those that pass, the last to be active first. */
  filter(passes: (chat: LocalChat) => boolean): LocalChat[] {
    return [...this.#matching(passes)];
  }

  /** The last to be active of those that pass. */
  find(passes: (chat: LocalChat) => boolean): LocalChat | undefined {
    return this.#matching(passes).next().value;
  }

  /** The agent has begun a chat since `instant` in which nothing worth keeping has been said, such as only "go on". */
  hasEmptyChatSince(agent: string, instant: string): boolean {
    return [...this.#cursors.values()].some(
      (cursor) =>
        cursor.agent === agent &&
        cursor.modifiedMs > Date.parse(instant) &&
        Object.keys(cursor.chats).length + cursor.passedOver.length === 0,
    );
  }

  /** Lazily, since finding a folder's checkout takes a walk. */
  *#matching(passes: (chat: LocalChat) => boolean): Generator<LocalChat, undefined> {
    const known = [...this.#cursors.values()]
      .flatMap(({ agent, chats }) =>
        Object.entries(chats).flatMap(([session_id, { folder, span }]) =>
          span ? { agent, session_id, folder, span } : [],
        ),
      )
      .sort((a, b) => compareText(b.span.ended, a.span.ended));
    // One chat may be in several sources.
    const passed = new Set(this.#forgotten);
    for (const { folder, ...name } of known) {
      const mark = chatTombstone(name);
      const chat = { ...name, turns: () => withoutRewound(this.#unstored.get(mark) ?? this.#storedTurns(name)) };
      if (!passed.has(mark) && passes(chat) && this.#isHere(folder)) yield chat;
      passed.add(mark);
    }
  }

  #isHere(folder: string | undefined): boolean {
    return this.#destinations.resolve(folder)?.checkout?.folder === this.projectContext.checkout.folder;
  }

  #storedTurns(chat: ChatRef & { span: ChatSpan }): Turn[] {
    const likelyPath = this.#history.pathFor({ ...chat, date: chat.span.began });
    return this.#history.readParts(chat, likelyPath).flatMap(({ turns }) => turns);
  }
}

export const isSameChat = (a: Partial<ChatRef>, b: Partial<ChatRef>) =>
  a.session_id !== undefined && a.session_id === b.session_id && a.agent === b.agent;
