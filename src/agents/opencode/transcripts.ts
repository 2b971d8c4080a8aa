import { dirname, join, resolve } from "node:path";
import { uniq } from "es-toolkit";
import { folderOf } from "../folders.ts";
import { deliver } from "../transcripts/deliver.ts";
import { databaseAt } from "../transcripts/foreign-database.ts";
import { filesUnder, sourceAt } from "../transcripts/listing.ts";
import type { Environment, TranscriptReader } from "../transcripts/reader.ts";
import { readDatabase } from "./database.ts";
import { messageFolderOf, readSessionFile } from "./files.ts";

const dataFolder = (env: Environment) => join(folderOf(env, "XDG_DATA_HOME", ".local", "share"), "opencode");
const databaseOf = (env: Environment) => resolve(dataFolder(env), env.OPENCODE_DB || "opencode.db");

export const opencodeTranscripts: TranscriptReader = {
  agent: "opencode",
  // The move to the database leaves the files behind.
  overlaps: true,
  roots: (env) => uniq([dataFolder(env), dirname(databaseOf(env))]),
  sources: (env, skip) => [
    ...filesUnder(join(dataFolder(env), "storage", "session"), /\.json$/, 1, skip).flatMap((path) =>
      sourceAt({ agent: "opencode", format: "files", path }, skip, [messageFolderOf(path)]),
    ),
    // A build from another release channel has a database of its own.
    ...uniq([...filesUnder(dataFolder(env), /^opencode(-.+)?\.db$/, 0, skip), databaseOf(env)]).flatMap((path) =>
      databaseAt({ agent: "opencode", format: "database", path }, skip),
    ),
  ],
  read: async ({ format, path }, reading) =>
    format === "database" ? readDatabase(path, reading) : deliver(reading, readSessionFile(path, reading)),
};
