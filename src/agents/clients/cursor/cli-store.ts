import { basename, dirname, join } from "node:path";
import { selectValue, statement } from "../../../platform/sqlite/connection.ts";
import { asString, asText, asTimestamp, parseObject } from "../../json-values.ts";
import { bounded, cellRow, withForeignDatabase } from "../../transcripts/client-database.ts";
import type { ReadRequest, TranscriptChat } from "../../transcripts/reader.ts";
import { folderWithHash, sideDocument } from "../../transcripts/side-files.ts";
import { Messages } from "./messages.ts";

/** The blobs that are not JSON are protobuf, and hold no message. */
const messageBlobs = `FROM blobs WHERE CAST(substr(data, 1, 2) AS TEXT) = '{"' ORDER BY rowid`;

/** `chats/<MD5 of the folder>/<chat>/store.db` */
export function readCliStore(path: string, reading: ReadRequest): Promise<TranscriptChat | undefined> {
  return withForeignDatabase(path, async (db) => {
    const written = asText(selectValue(db, "SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'"));
    const meta = parseObject(written.startsWith("{") ? written : Buffer.from(written, "hex").toString());
    const [home, side] = [dirname(path), sideDocument(join(dirname(path), "meta.json"))];
    const toldToModel = () => {
      const context = selectValue(
        db,
        "SELECT CAST(data AS TEXT) FROM blobs WHERE instr(data, 'Workspace Path: ') LIMIT 1",
      );
      return /^Workspace Path: (.+)/m.exec(asText(parseObject(context).content))?.[1];
    };
    const folder =
      asString(meta.workspacePath) ??
      folderWithHash(basename(dirname(home)), "md5", reading.knownFolders) ??
      toldToModel();
    if (!reading.wants(folder)) return undefined;

    const messages = new Messages(reading);
    const blobs = statement<{ row: number; cell: unknown }>(
      db,
      `SELECT rowid AS row, ${bounded("data")} AS cell ${messageBlobs}`,
    );
    for (const { row, cell } of blobs.iterate()) {
      const message = cellRow(cell, `blob ${row}`, reading);
      if (message.role) messages.read(message);
    }
    const title = asString(side.title) ?? asString(meta.name);
    const started = asTimestamp(side.createdAtMs ?? meta.createdAt);
    const { turns, times } = messages.list;
    return { id: basename(home), folder, title: title === "New Agent" ? undefined : title, started, turns, times };
  });
}
