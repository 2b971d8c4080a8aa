import { basename, dirname, join } from "node:path";
import {
  asObject,
  asObjects,
  asProse,
  asString,
  asText,
  asTimestamp,
  asTypeName,
  type JsonObject,
} from "../../json-values.ts";
import type { ReadRequest, TranscriptChat } from "../../transcripts/reader.ts";
import { folderWithHash, sideDocument } from "../../transcripts/side-files.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

const passedOver = /^(metadata$|TurnEnd$|Step|Status|Compaction|Approval|Question|Subagent|MCP|Hook|Notification)/;

/** The Python client's `sessions/<MD5 of the folder>/<session>/[subagents/<agent>/]wire.jsonl`. */
export function readOlderWire(
  path: string,
  rows: Iterable<JsonObject>,
  reading: ReadRequest,
): TranscriptChat | undefined {
  const own = dirname(path);
  const home = basename(dirname(own)) === "subagents" ? join(own, "..", "..") : own;
  const listed = asObjects(sideDocument(join(home, "..", "..", "..", "kimi.json")).work_dirs);
  const folders = [...listed.flatMap((entry) => asString(entry.path) ?? []), ...reading.knownFolders];
  const folder = folderWithHash(basename(dirname(home)), "md5", folders);
  if (!reading.wants(folder)) return undefined;
  const [session, { turns, times }] = [basename(home), turnsIn(rows, reading)];
  if (own === home) return { id: session, folder, turns, times };
  return { id: `${session}-${basename(own)}`, parent: { id: session, kind: "subagent" }, folder, turns, times };
}

function turnsIn(rows: Iterable<JsonObject>, reading: ReadRequest): TurnList {
  const list = new TurnList();
  // An answer and a call's arguments come in pieces.
  let open: { call?: JsonObject; text: string; at?: string } | undefined;
  function close(): void {
    if (open?.call) list.addToolCall(open.call.id, asText(asObject(open.call.function).name), open.text, open.at);
    else if (open) list.addAnswer(open.text, open.at);
    open = undefined;
  }
  for (const row of rows) {
    const { type, payload: given } = asObject(row.message ?? row);
    const [payload, at] = [asObject(given), asTimestamp(row.timestamp)];
    list.beginRecord(undefined, at);
    if (type === "ToolCallPart") {
      if (open?.call) open.text += asText(payload.arguments_part);
    } else if (type === "ContentPart") {
      if (open?.call) close();
      open ??= { text: "", at };
      open.text += asProse([payload]);
    } else if (type !== "StatusUpdate") {
      close();
      const { is_error, output, message } = asObject(payload.return_value);
      if (type === "TurnBegin") list.addPrompt(asProse(payload.user_input), at);
      else if (type === "SteerInput") list.addInterjection(asProse(payload.user_input), at);
      else if (type === "PlanDisplay") list.addAnswer(asText(payload.content), at);
      else if (type === "ToolCall") open = { call: payload, text: asText(asObject(payload.function).arguments), at };
      else if (type === "ToolResult" && !is_error && list.isQuestion(payload.tool_call_id))
        list.addReplies(payload.tool_call_id, asText(output), at);
      else if (type === "ToolResult")
        list.addToolResult(payload.tool_call_id, is_error ? `${asText(output)}\n${asText(message)}` : undefined, at);
      else if (!passedOver.test(asTypeName(type))) reading.onUnknownType(asTypeName(type));
    }
  }
  close();
  return list;
}
