import { transcriptReaders } from "../agents/clients/transcript-readers.ts";
import type { Launcher } from "../agents/launch/launcher.ts";
import type { TranscriptChat, TranscriptReader, TranscriptSource } from "../agents/transcripts/reader.ts";
import { findCheckout } from "../config/projects/checkout.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { realPath } from "../platform/fs/paths.ts";
import type { ProjectContext } from "../transactions/project-context.ts";

export interface NativeSession {
  readonly id: string;
  readonly source: TranscriptSource;
  /** Both times are in milliseconds since 1970. */
  readonly began: number;
  readonly ended: number;
  /** The prompts are not redacted. */
  readonly prompts: readonly string[];
}

const ignore = () => {};

/**
 * Reads a client's sessions from its own files, because what it can resume does not depend on what AMS has imported.
 */
export class NativeSessions {
  readonly #reader: TranscriptReader | undefined;
  readonly #sources: TranscriptSource[];
  readonly #listingProblems: string[] = [];

  constructor(
    private readonly projectContext: ProjectContext,
    private readonly launcher: Launcher,
  ) {
    this.#reader = transcriptReaders.find(({ agent }) => agent === launcher.agent);
    const sources = this.#reader?.listSources(projectContext.settings.agentVariables, (path, why) =>
      this.#listingProblems.push(`${path}: ${why}`),
    );
    this.#sources = (sources ?? []).sort((a, b) => b.modifiedMs - a.modifiedMs);
  }

  /** Throws if a source cannot be read, so that a session that is only out of reach is not taken for deleted. */
  async has(id: string): Promise<boolean> {
    const problems = [...this.#listingProblems];
    for (const source of this.#sources) {
      try {
        if (await this.launcher.canResume(source, id)) return true;
      } catch (error) {
        problems.push(`${source.path}: ${messageOf(error)}`);
      }
    }
    if (problems.length === 0) return false;
    const message = `The sessions of ${this.launcher.title} cannot be read (${problems[0]}).`;
    throw new AmsError("STORAGE_FAILED", message, "Try again, or start a new one with --fresh.");
  }

  /**
   * Yields this checkout's sessions that were active since `sinceMs`, the newest source first. A damaged source yields
   * none.
   */
  async *activeSince(sinceMs: number): AsyncGenerator<NativeSession, undefined> {
    const knownFolders = [this.projectContext.checkout.folder];
    // A file's time may be rounded down.
    for (const source of this.#sources.filter(({ modifiedMs }) => modifiedMs >= sinceMs - 2000)) {
      const chats: TranscriptChat[] = [];
      const readOptions = {
        knownFolders,
        wants: this.#isInCheckout,
        onChat: async (chat: TranscriptChat) => void chats.push(chat),
      };
      await this.#reader?.read(source, { ...readOptions, onSkip: ignore, onUnknownType: ignore }).catch(ignore);
      const sessions = chats
        .filter(({ parent }) => parent?.kind !== "subagent")
        .map((chat) => toNativeSession(chat, source));
      for (const session of sessions.sort((a, b) => b.ended - a.ended))
        if (session.ended >= sinceMs && (await this.launcher.canResume(source, session.id))) yield session;
    }
  }

  readonly #isInCheckout = (folder: string | undefined): boolean => {
    const { checkout, settings } = this.projectContext;
    if (folder === undefined) return false;
    const root = this.launcher.startsAtRoot ? realPath(folder) : findCheckout(folder, settings.home)?.folder;
    return root === checkout.folder;
  };
}

function toNativeSession({ id, started, turns }: TranscriptChat, source: TranscriptSource): NativeSession {
  const toMs = (text: string | undefined) => (text ? Date.parse(text) : source.modifiedMs);
  const prompts = turns.flatMap(({ kind, text }) => (kind === "prompt" ? text : []));
  return { id, source, prompts, began: toMs(started ?? turns[0]?.at), ended: toMs(turns.at(-1)?.at) };
}
