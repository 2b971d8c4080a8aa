import { dirname, join, resolve } from "node:path";
import { uniq } from "es-toolkit";
import { type AgentEnvironment, folderFromVariable } from "../../folders.ts";
import { databaseAt } from "../../transcripts/client-database.ts";
import { emitChat, type TranscriptReader } from "../../transcripts/reader.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { readDatabase } from "./database.ts";
import { messageFolderOf, readSessionFile } from "./files.ts";

const dataFolder = (env: AgentEnvironment) =>
  join(folderFromVariable(env, "XDG_DATA_HOME", ".local", "share"), "opencode");
const databaseOf = (env: AgentEnvironment) => resolve(dataFolder(env), env.OPENCODE_DB || "opencode.db");

export const opencodeTranscripts: TranscriptReader = {
  agent: "opencode",
  // The move to the database leaves the files behind.
  overlaps: true,
  watchFolders: (env) => uniq([dataFolder(env), dirname(databaseOf(env))]),
  listSources: (env, skip) => [
    ...findFiles(join(dataFolder(env), "storage", "session"), /\.json$/, 1, skip).flatMap((path) =>
      statSource({ agent: "opencode", format: "files", path }, skip, [messageFolderOf(path)]),
    ),
    // A build from another release channel has a database of its own.
    ...uniq([...findFiles(dataFolder(env), /^opencode(-.+)?\.db$/, 0, skip), databaseOf(env)]).flatMap((path) =>
      databaseAt({ agent: "opencode", format: "database", path }, skip),
    ),
  ],
  read: async ({ format, path }, reading) =>
    format === "database" ? readDatabase(path, reading) : emitChat(reading, readSessionFile(path, reading)),
};
