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
  /** In milliseconds. */
  readonly began: number;
  readonly ended: number;
  /** Not redacted. */
  readonly prompts: readonly string[];
}

const ignore = () => {};

/** A client's sessions, from its own files: what it can resume does not depend on what AMS has imported. */
export class NativeSessions {
  readonly #reader: TranscriptReader | undefined;
  readonly #sources: TranscriptSource[];
  readonly #unlisted: string[] = [];

  constructor(
    private readonly projectContext: ProjectContext,
    private readonly launcher: Launcher,
  ) {
    this.#reader = transcriptReaders.find(({ agent }) => agent === launcher.agent);
    const listed = this.#reader?.listSources(projectContext.settings.agentVariables, (path, why) =>
      this.#unlisted.push(`${path}: ${why}`),
    );
    this.#sources = (listed ?? []).sort((a, b) => b.modifiedMs - a.modifiedMs);
  }

  /** It throws rather than call a session deleted that may only be out of reach. */
  async has(id: string): Promise<boolean> {
    const problems = [...this.#unlisted];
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

  /** This checkout's that were active since then, the newest source first. A damaged source has none. */
  async *activeSince(sinceMs: number): AsyncGenerator<NativeSession, undefined> {
    const knownFolders = [this.projectContext.checkout.folder];
    // A file's time may be rounded down.
    for (const source of this.#sources.filter(({ modifiedMs }) => modifiedMs >= sinceMs - 2000)) {
      const chats: TranscriptChat[] = [];
      const reading = {
        knownFolders,
        wants: this.#isHere,
        onChat: async (chat: TranscriptChat) => void chats.push(chat),
      };
      await this.#reader?.read(source, { ...reading, onSkip: ignore, onUnknownType: ignore }).catch(ignore);
      const sessions = chats.filter(({ parent }) => parent?.kind !== "subagent").map((chat) => sessionOf(chat, source));
      for (const session of sessions.sort((a, b) => b.ended - a.ended))
        if (session.ended >= sinceMs && (await this.launcher.canResume(source, session.id))) yield session;
    }
  }

  readonly #isHere = (folder: string | undefined): boolean => {
    const { checkout, settings } = this.projectContext;
    if (folder === undefined) return false;
    const root = this.launcher.startsAtRoot ? realPath(folder) : findCheckout(folder, settings.home)?.folder;
    return root === checkout.folder;
  };
}

function sessionOf({ id, started, turns }: TranscriptChat, source: TranscriptSource): NativeSession {
  const instant = (text: string | undefined) => (text ? Date.parse(text) : source.modifiedMs);
  const prompts = turns.flatMap(({ kind, text }) => (kind === "prompt" ? text : []));
  return { id, source, prompts, began: instant(started ?? turns[0]?.at), ended: instant(turns.at(-1)?.at) };
}
