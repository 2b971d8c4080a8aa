import { basename, dirname, join } from "node:path";
import type { Row } from "../transcripts/json-lines.ts";
import type { Chat, Reading } from "../transcripts/reader.ts";
import { folderWithHash, sideDocument } from "../transcripts/side-files.ts";
import { TurnList } from "../transcripts/turn-list.ts";
import { instantIn, proseOf, rowOf, rowsOf, stringOf, textOf, typeName } from "../transcripts/values.ts";

const passedOver = /^(metadata$|TurnEnd$|Step|Status|Compaction|Approval|Question|Subagent|MCP|Hook|Notification)/;

/** The Python client's `sessions/<MD5 of the folder>/<session>/[subagents/<agent>/]wire.jsonl`. */
export function readOlderWire(path: string, rows: Iterable<Row>, reading: Reading): Chat | undefined {
  const own = dirname(path);
  const home = basename(dirname(own)) === "subagents" ? join(own, "..", "..") : own;
  const listed = rowsOf(sideDocument(join(home, "..", "..", "..", "kimi.json")).work_dirs);
  const folders = [...listed.flatMap((entry) => stringOf(entry.path) ?? []), ...reading.knownFolders];
  const folder = folderWithHash(basename(dirname(home)), "md5", folders);
  if (!reading.wants(folder)) return undefined;
  const [session, { turns, times }] = [basename(home), turnsIn(rows, reading)];
  if (own === home) return { id: session, folder, turns, times };
  return { id: `${session}-${basename(own)}`, parent: { id: session, kind: "subagent" }, folder, turns, times };
}

function turnsIn(rows: Iterable<Row>, reading: Reading): TurnList {
  const list = new TurnList();
  // An answer and a call's arguments come in pieces.
  let open: { call?: Row; text: string; at?: string } | undefined;
  function close(): void {
    if (open?.call) list.call(open.call.id, textOf(rowOf(open.call.function).name), open.text, open.at);
    else if (open) list.answer(open.text, open.at);
    open = undefined;
  }
  for (const row of rows) {
    const { type, payload: given } = rowOf(row.message ?? row);
    const [payload, at] = [rowOf(given), instantIn(row.timestamp)];
    list.record(undefined, at);
    if (type === "ToolCallPart") {
      if (open?.call) open.text += textOf(payload.arguments_part);
    } else if (type === "ContentPart") {
      if (open?.call) close();
      open ??= { text: "", at };
      open.text += proseOf([payload]);
    } else if (type !== "StatusUpdate") {
      close();
      const { is_error, output, message } = rowOf(payload.return_value);
      if (type === "TurnBegin") list.prompt(proseOf(payload.user_input), at);
      else if (type === "SteerInput") list.interject(proseOf(payload.user_input), at);
      else if (type === "PlanDisplay") list.answer(textOf(payload.content), at);
      else if (type === "ToolCall") open = { call: payload, text: textOf(rowOf(payload.function).arguments), at };
      else if (type === "ToolResult" && !is_error && list.isQuestion(payload.tool_call_id))
        list.answered(payload.tool_call_id, textOf(output), at);
      else if (type === "ToolResult")
        list.result(payload.tool_call_id, is_error ? `${textOf(output)}\n${textOf(message)}` : undefined, at);
      else if (!passedOver.test(typeName(type))) reading.unknown(typeName(type));
    }
  }
  close();
  return list;
}
