// Cursor keeps chats in four formats. This file reads the CLI's databases and the agent transcripts, and
// editor-database.ts reads the editor's two kinds of database.
import { readdirSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { uniq } from "es-toolkit";
import { type Database, selectValue, statement } from "../../../platform/sqlite/connection.ts";
import { type AgentEnvironment, applicationFolder } from "../../folders.ts";
import { asString, asText, asTimestamp, type JsonObject, parseObject } from "../../json-values.ts";
import { jsonCellSql, parseJsonCell, withClientDatabase } from "../../transcripts/client-database.ts";
import { JsonLines, readWholeFile } from "../../transcripts/json-lines.ts";
import {
  chatParent,
  emitChat,
  type ReadRequest,
  type TranscriptChat,
  type TranscriptReader,
} from "../../transcripts/reader.ts";
import { findFolderByHash, readSidecarJson } from "../../transcripts/sidecar-files.ts";
import { findFiles, statDatabase, statSource } from "../../transcripts/sources.ts";
import { findWorkspaceDatabases, readGlobalDatabase, readWorkspaceDatabase } from "./editor-database.ts";
import { cursorFolder } from "./hooks.ts";
import { CursorMessages } from "./messages.ts";

const editorFolder = (env: AgentEnvironment) => join(applicationFolder("Cursor", env), "User");

/** Matches `projects/<slug>/agent-transcripts/[<chat>/[subagents/]]<chat>.jsonl`, or `.txt`. */
const agentTranscriptPath = /([^/\\]+)[/\\]agent-transcripts[/\\](?:([^/\\]+)[/\\]subagents[/\\])?/;

export const cursorTranscripts: TranscriptReader = {
  agent: "cursor",
  hookFormat: "transcript",
  overlaps: true,
  watchFolders: (env) => [
    join(editorFolder(env), "globalStorage"),
    join(cursorFolder(env), "chats"),
    join(cursorFolder(env), "projects"),
  ],
  // The formats that keep the most of a chat come first.
  listSources(env, onSkip) {
    const statDatabases = (format: string, paths: string[]) =>
      paths.flatMap((path) => statDatabase({ agent: "cursor", format, path }, onSkip));
    return [
      ...statDatabases("editor", [join(editorFolder(env), "globalStorage", "state.vscdb")]),
      ...statDatabases("workspace", findWorkspaceDatabases(editorFolder(env), onSkip)),
      ...statDatabases("cli", findFiles(join(cursorFolder(env), "chats"), /^store\.db$/, 2, onSkip)),
      ...findFiles(join(cursorFolder(env), "projects"), /\.(jsonl|txt)$/, 4, onSkip)
        .filter((path) => agentTranscriptPath.test(path))
        .flatMap((path) => statSource({ agent: "cursor", format: "transcript", path }, onSkip)),
    ];
  },
  async read({ format, path }, request) {
    if (format === "editor") return readGlobalDatabase(path, request);
    if (format === "workspace") return readWorkspaceDatabase(path, request);
    if (format === "cli") return emitChat(request, await readCliDatabase(path, request));
    return emitChat(request, readAgentTranscript(path, request));
  },
};

/** The blobs that are not JSON are protobuf, and hold no message. */
const selectMessageBlobs = `SELECT rowid AS row, ${jsonCellSql("data")} AS cell FROM blobs
  WHERE CAST(substr(data, 1, 2) AS TEXT) = '{"' ORDER BY rowid`;

/** Reads `chats/<MD5 of the folder>/<chat>/store.db`. */
function readCliDatabase(path: string, request: ReadRequest): Promise<TranscriptChat | undefined> {
  return withClientDatabase(path, async (db) => {
    const jsonOrHex = asText(selectValue(db, "SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'"));
    const meta = parseObject(jsonOrHex.startsWith("{") ? jsonOrHex : Buffer.from(jsonOrHex, "hex").toString());
    const chatFolder = dirname(path);
    const sidecar = readSidecarJson(join(chatFolder, "meta.json"));
    const folder =
      asString(meta.workspacePath) ??
      findFolderByHash(basename(dirname(chatFolder)), "md5", request.knownFolders) ??
      findFolderInContext(db);
    if (!request.wants(folder)) return undefined;

    const messages = new CursorMessages(request);
    for (const { row, cell } of statement<{ row: number; cell: unknown }>(db, selectMessageBlobs).iterate()) {
      const message = parseJsonCell(cell, `blob ${row}`, request);
      if (message.role) messages.read(message);
    }
    const title = asString(sidecar.title) ?? asString(meta.name);
    const started = asTimestamp(sidecar.createdAtMs ?? meta.createdAt);
    const { turns, times } = messages.list;
    return {
      id: basename(chatFolder),
      folder,
      title: title === "New Agent" ? undefined : title,
      started,
      turns,
      times,
    };
  });
}

/** The CLI names the folder in the context that it sends to the model. */
function findFolderInContext(db: Database): string | undefined {
  const context = selectValue(db, "SELECT CAST(data AS TEXT) FROM blobs WHERE instr(data, 'Workspace Path: ') LIMIT 1");
  return /^Workspace Path: (.+)/m.exec(asText(parseObject(context).content))?.[1];
}

function readAgentTranscript(path: string, request: ReadRequest): TranscriptChat | undefined {
  const [, slug = "", subagentOf] = agentTranscriptPath.exec(path) ?? [];
  const candidates = uniq(request.knownFolders.flatMap((root) => findFoldersBySlug(slugify(slug), root)));
  // The slug is lossy, and a guess could put a chat in another project's memory.
  const folder = candidates.length === 1 ? candidates[0] : undefined;
  if (!request.wants(folder)) return undefined;

  const messages = new CursorMessages(request);
  const readRows = (rows: Iterable<JsonObject>) => {
    for (const row of rows) messages.read(row);
  };
  if (path.endsWith(".txt")) readRows(parseTextTranscript(readWholeFile(path)));
  else JsonLines.open(path, request, (lines) => readRows(lines.rows()));
  const { turns, times } = messages.list;
  return { id: basename(path, extname(path)), parent: chatParent({ subagentOf }), folder, turns, times };
}

const slugify = (path: string) =>
  path
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .replace(/^-|-$/g, "");

/** Searches `folder` itself and the folders below it. */
function findFoldersBySlug(slug: string, folder: string): string[] {
  const folderSlug = slugify(folder);
  if (folderSlug === slug) return [folder];
  if (!slug.startsWith(`${folderSlug}-`)) return [];
  try {
    const subfolders = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return subfolders.flatMap(({ name }) => findFoldersBySlug(slug, join(folder, name)));
  } catch {
    return [];
  }
}

/** Parses the older text format. Reasoning and tool use are marked, and run up to the next line that is not indented. */
function* parseTextTranscript(text: string): Generator<JsonObject> {
  const [, ...pieces] = text.split(/^(user|assistant):[ \t]*$/m);
  for (let index = 0; index < pieces.length; index += 2) {
    const content = pieces[index + 1]?.replace(/^\[(?:Thinking|Tool call|Tool result)\].*(?:\n[ \t].*)*/gm, "");
    yield { role: pieces[index], content };
  }
}
