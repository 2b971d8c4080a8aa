import { basename, dirname, join } from "node:path";
import { groupBy } from "../../../platform/collections.ts";
import { type AgentEnvironment, folderFromVariable } from "../../folders.ts";
import {
  asNumber,
  asObject,
  asObjects,
  asProse,
  asString,
  asText,
  asTimestamp,
  asTypeName,
  type JsonObject,
  parseObject,
} from "../../json-values.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import { emitChat, type ReadRequest, type TranscriptChat, type TranscriptReader } from "../../transcripts/reader.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import type { Reply } from "../../transcripts/tool-calls.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

const roots = (env: AgentEnvironment) => [join(folderFromVariable(env, "DSH_HOME", ".dsh"), "sessions")];
const logName = /^session(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/;
const versionOf = (path: string) => Number(logName.exec(basename(path))?.[1] ?? 0);
const passedOver =
  /^(session|turn|step|assistant|tool|agent|agent-preset|subagent|request|system|developer|compaction|permission|sandbox|approval|todo|job|hook|command|feedback|goal|llm|plan|schedule|team|tool-workflow|web)(\/|$)|-chunks$/;
const planDeclined = /^(?:Error: )?The user chose to keep planning;(?: their feedback: (.*))?/s;

export const dshTranscripts: TranscriptReader = {
  agent: "dsh",
  watchFolders: roots,
  // An upgrade leaves the older versions of a log beside the new.
  listSources: (env, skip) =>
    [
      ...groupBy(
        roots(env).flatMap((root) => findFiles(root, logName, 2, skip)),
        dirname,
      ).values(),
    ]
      .flatMap((logs) => logs.sort((a, b) => versionOf(a) - versionOf(b)).slice(-1))
      .flatMap((path) => statSource({ agent: "dsh", format: "log", path }, skip)),
  read: async ({ path }, reading) =>
    emitChat(
      reading,
      JsonLines.use(path, reading, (lines) => readChat(path, lines, reading)),
    ),
};

function readChat(path: string, lines: JsonLines, reading: ReadRequest): TranscriptChat | undefined {
  const [header] = lines.opening(1);
  if (!header || !reading.wants(asString(header.cwd))) return undefined;
  const parent = asString(header.parentSession);
  const kind = header.origin === "subagent" || asNumber(header.delegationDepth) > 0 ? "subagent" : "fork";
  let [list, title]: [TurnList, string | undefined] = [new TurnList(), undefined];
  /** The questions of each call that asks the person something. */
  const asked = new Map<unknown, JsonObject[]>();
  for (const row of lines.rows()) {
    const [data, at] = [asObject(row.data), asTimestamp(row.time)];
    // Inherited from the parent, or a compaction's stand-in for earlier events.
    if (asNumber(row.seq) < asNumber(header.seedLength) || asObject(row.surfaceOp).op === "replace") continue;
    if (!list.beginRecord(row.seq, at)) continue;
    if (row.type === "session/end-seed" && data.inherited) list = new TurnList();
    else if (row.type === "session/title") title = asString(data.title);
    else if (row.type === "command/run") list.addInterjection(requestIn(data), at);
    else if (row.type === "user/message") {
      if (asObject(data.source).kind === "user") list.addPrompt(asProse(data.content), at);
    } else if (row.type === "assistant/message") {
      const { content } = asObject(data.message ?? data);
      list.addAnswer(asProse(content), at);
      for (const { type, id, name, arguments: input } of asObjects(content)) {
        if (type === "tool-call") list.addToolCall(id, asText(name), input, at);
        if (list.isQuestion(id)) asked.set(id, asObjects(parseObject(input).questions));
      }
    } else if (row.type === "tool/result") readResult(asObject(data.message ?? data), asked, list, at);
    else if (!passedOver.test(asTypeName(row.type))) reading.onUnknownType(asTypeName(row.type));
  }
  return {
    id: asString(header.id) ?? basename(dirname(path)),
    parent: parent ? { id: parent, kind } : undefined,
    folder: asString(header.cwd),
    title,
    started: asTimestamp(header.createdAt),
    turns: list.turns,
    times: list.times,
  };
}

/** A slash command with words of the person's own. One plain word is a setting, and `/plan` sends its words as a message. */
function requestIn({ name, args }: JsonObject): string {
  const words = asText(args).trim();
  return name === "plan" || /^[!-~]*$/.test(words) ? "" : `/${asText(name)} ${words}`;
}

/** Some versions put it in a block of the message, and some in the message itself. */
function readResult(message: JsonObject, asked: ReadonlyMap<unknown, JsonObject[]>, list: TurnList, at?: string): void {
  const result = asObjects(message.content).find(({ type }) => type === "tool-result") ?? message;
  const [id, output] = [result.toolCallId ?? result.callId, asText(result.content)];
  const hasFailed = result.isError === true || /\[exit code: -?[1-9]\d*\]\s*$/.test(output.slice(-40));
  const [declined, questions] = [hasFailed && planDeclined.exec(output), asked.get(id)];
  if (declined) list.addRejection(id, declined[1] ?? "", at);
  else if (hasFailed || !questions) list.addToolResult(id, hasFailed ? output : undefined, at);
  else {
    const replies = asObjects(parseObject(output).answers).map(({ id: key, selected, custom }): Reply => {
      const question = questions.find((one) => one.id === key)?.question;
      return [asText(question), `${asText(selected)}\n${asText(custom)}`];
    });
    list.addReplies(id, replies, at);
  }
}
