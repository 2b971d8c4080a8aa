import { cpSync, readFileSync, rmSync } from "node:fs";
import { transcriptReaders } from "../../../src/agents/clients/transcript-readers.ts";
import { findFiles } from "../../../src/agents/transcripts/sources.ts";
import { packagePath } from "../../../src/platform/fs/paths.ts";
import { connect } from "../../../src/platform/sqlite/connection.ts";
import { newHome } from "./fixtures.ts";

/** Reads every transcript under a home folder. `resumes` carries each source's position from one call to the next. */
export async function readHome(home, { env = {}, knownFolders = [], resumes = new Map(), wants = () => true } = {}) {
  const result = { chats: [], skipped: [], unknown: [], thrown: [], stamps: [] };
  for (const reader of transcriptReaders) {
    for (const source of reader.listSources({ HOME: home, ...env }, (_, reason) => result.skipped.push(reason))) {
      const request = {
        resume: resumes.get(source.path),
        knownFolders,
        wants,
        onChat: async (chat) => void result.chats.push(chat),
        onSkip: (reason) => result.skipped.push(reason),
        onUnknownType: (type) => result.unknown.push(type),
      };
      result.stamps.push(source.stamp);
      const resume = await reader.read(source, request).catch((error) => void result.thrown.push(error));
      resumes.set(source.path, resume && JSON.parse(JSON.stringify(resume)));
    }
  }
  return result;
}

export const linesOf = ({ turns }) => turns.map(({ kind, text }) => `${kind}: ${text}`);

/**
 * Makes a home folder with the files that a real client wrote for test/clients/chats.record.ts. It becomes this process's
 * HOME, since it also holds the user's slash commands.
 */
export function recordedHome(name: string): string {
  const home = newHome();
  cpSync(packagePath("test", "fixtures", "recorded", name), home, { recursive: true });
  for (const dump of findFiles(home, /\.db\.sql$/, 4)) {
    const db = connect(dump.replace(/\.sql$/, ""));
    db.exec(`PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF; ${readFileSync(dump, "utf8")}`).close();
    rmSync(dump);
  }
  process.env.HOME = home;
  return home;
}

export const markedLines = ({ turns }) =>
  turns.map(({ kind, text, rewound }) => `${rewound ? "(rewound) " : ""}${kind}: ${text}`);
