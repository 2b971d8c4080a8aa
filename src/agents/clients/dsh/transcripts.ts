// DeepSeek Harness keeps each chat as a log of events, in `sessions/<project>/<session>/session[.vN].jsonl[.zstd]`.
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
import type { QuestionReply } from "../../transcripts/tool-calls.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

const sessionsFolder = (env: AgentEnvironment) => join(folderFromVariable(env, "DSH_HOME", ".dsh"), "sessions");
const logName = /^session(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/;
const logVersion = (path: string) => Number(logName.exec(basename(path))?.[1] ?? 0);

const ignoredType =
  /^(session|turn|step|assistant|tool|agent|agent-preset|subagent|request|system|developer|compaction|permission|sandbox|approval|todo|job|hook|command|feedback|goal|llm|plan|schedule|team|tool-workflow|web)(\/|$)|-chunks$/;
const planRejection = /^(?:Error: )?The user chose to keep planning;(?: their feedback: (.*))?/s;

/** The questions of each call that asks the user something, by the call's id. */
type QuestionsByCall = Map<unknown, JsonObject[]>;

export const dshTranscripts: TranscriptReader = {
  agent: "dsh",
  watchFolders: (env) => [sessionsFolder(env)],
  listSources(env, onSkip) {
    const logsBySession = groupBy(findFiles(sessionsFolder(env), logName, 2, onSkip), dirname);
    // An upgrade leaves the older versions of a log beside the newest.
    return [...logsBySession.values()]
      .flatMap((logs) => logs.sort((a, b) => logVersion(a) - logVersion(b)).slice(-1))
      .flatMap((path) => statSource({ agent: "dsh", format: "log", path }, onSkip));
  },
  async read({ path }, request) {
    const chat = JsonLines.open(path, request, (lines) => readChat(path, lines, request));
    await emitChat(request, chat);
  },
};

function readChat(path: string, lines: JsonLines, request: ReadRequest): TranscriptChat | undefined {
  const [header] = lines.peek(1);
  if (!header || !request.wants(asString(header.cwd))) return undefined;
  const questionsByCall: QuestionsByCall = new Map();
  let list = new TurnList();
  let title: string | undefined;

  for (const row of lines.rows()) {
    const data = asObject(row.data);
    const at = asTimestamp(row.time);
    const isInherited = asNumber(row.seq) < asNumber(header.seedLength);
    const isCompactionSummary = asObject(row.surfaceOp).op === "replace";
    if (isInherited || isCompactionSummary || !list.beginRecord(row.seq, at)) continue;
    // Newer logs mark the end of what a fork inherited, so everything before the mark is dropped.
    if (row.type === "session/end-seed" && data.inherited) list = new TurnList();
    else if (row.type === "session/title") title = asString(data.title);
    else if (row.type === "command/run") list.addInterjection(formatSlashCommand(data), at);
    else if (row.type === "user/message") {
      if (asObject(data.source).kind === "user") list.addPrompt(asProse(data.content), at);
    } else if (row.type === "assistant/message") readAnswer(asObject(data.message ?? data), questionsByCall, list, at);
    else if (row.type === "tool/result") readResult(asObject(data.message ?? data), questionsByCall, list, at);
    else if (!ignoredType.test(asTypeName(row.type))) request.onUnknownType(asTypeName(row.type));
  }

  const parentId = asString(header.parentSession);
  const kind = header.origin === "subagent" || asNumber(header.delegationDepth) > 0 ? "subagent" : "fork";
  return {
    id: asString(header.id) ?? basename(dirname(path)),
    parent: parentId ? { id: parentId, kind } : undefined,
    folder: asString(header.cwd),
    title,
    started: asTimestamp(header.createdAt),
    turns: list.turns,
    times: list.times,
  };
}

/** Returns "" for a command that is no prompt: one plain word is a setting, and `/plan` sends its words as a message. */
function formatSlashCommand({ name, args }: JsonObject): string {
  const words = asText(args).trim();
  return name === "plan" || /^[!-~]*$/.test(words) ? "" : `/${asText(name)} ${words}`;
}

function readAnswer({ content }: JsonObject, questionsByCall: QuestionsByCall, list: TurnList, at?: string): void {
  list.addAnswer(asProse(content), at);
  for (const { type, id, name, arguments: input } of asObjects(content)) {
    if (type === "tool-call") list.addToolCall(id, asText(name), input, at);
    if (list.isQuestion(id)) questionsByCall.set(id, asObjects(parseObject(input).questions));
  }
}

function readResult(message: JsonObject, questionsByCall: QuestionsByCall, list: TurnList, at?: string): void {
  // Some versions put the result in a block of the message, and some in the message itself.
  const result = asObjects(message.content).find(({ type }) => type === "tool-result") ?? message;
  const callId = result.toolCallId ?? result.callId;
  const output = asText(result.content);
  const hasFailed = result.isError === true || /\[exit code: -?[1-9]\d*\]\s*$/.test(output.slice(-40));
  const rejection = hasFailed && planRejection.exec(output);
  const questions = questionsByCall.get(callId);
  if (rejection) list.addRejection(callId, rejection[1] ?? "", at);
  else if (questions && !hasFailed) list.addReplies(callId, resolveAnswers(questions, output), at);
  else list.addToolResult(callId, hasFailed ? output : undefined, at);
}

function resolveAnswers(questions: readonly JsonObject[], output: string): QuestionReply[] {
  return asObjects(parseObject(output).answers).map(({ id, selected, custom }) => {
    const question = questions.find((candidate) => candidate.id === id)?.question;
    return [asText(question), `${asText(selected)}\n${asText(custom)}`];
  });
}
