import { basename, dirname, join } from "node:path";
import { groupBy } from "../../platform/collections.ts";
import { folderOf } from "../folders.ts";
import { deliver } from "../transcripts/deliver.ts";
import { JsonLines, type Row } from "../transcripts/json-lines.ts";
import { filesUnder, sourceAt } from "../transcripts/listing.ts";
import type { Chat, Environment, Reading, TranscriptReader } from "../transcripts/reader.ts";
import type { Reply } from "../transcripts/tool-calls.ts";
import { TurnList } from "../transcripts/turn-list.ts";
import {
  instantIn,
  numberOf,
  parsedRow,
  proseOf,
  rowOf,
  rowsOf,
  stringOf,
  textOf,
  typeName,
} from "../transcripts/values.ts";

const roots = (env: Environment) => [join(folderOf(env, "DSH_HOME", ".dsh"), "sessions")];
const logName = /^session(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/;
const versionOf = (path: string) => Number(logName.exec(basename(path))?.[1] ?? 0);
const passedOver =
  /^(session|turn|step|assistant|tool|agent|agent-preset|subagent|request|system|developer|compaction|permission|sandbox|approval|todo|job|hook|command|feedback|goal|llm|plan|schedule|team|tool-workflow|web)(\/|$)|-chunks$/;
const planDeclined = /^(?:Error: )?The user chose to keep planning;(?: their feedback: (.*))?/s;

export const dshTranscripts: TranscriptReader = {
  agent: "dsh",
  roots,
  // An upgrade leaves the older versions of a log beside the new.
  sources: (env, skip) =>
    [
      ...groupBy(
        roots(env).flatMap((root) => filesUnder(root, logName, 2, skip)),
        dirname,
      ).values(),
    ]
      .flatMap((logs) => logs.sort((a, b) => versionOf(a) - versionOf(b)).slice(-1))
      .flatMap((path) => sourceAt({ agent: "dsh", format: "log", path }, skip)),
  read: async ({ path }, reading) =>
    deliver(
      reading,
      JsonLines.use(path, reading, (lines) => readChat(path, lines, reading)),
    ),
};

function readChat(path: string, lines: JsonLines, reading: Reading): Chat | undefined {
  const [header] = lines.opening(1);
  if (!header || !reading.wants(stringOf(header.cwd))) return undefined;
  const parent = stringOf(header.parentSession);
  const kind = header.origin === "subagent" || numberOf(header.delegationDepth) > 0 ? "subagent" : "fork";
  let [list, title]: [TurnList, string | undefined] = [new TurnList(), undefined];
  /** The questions of each call that asks the person something. */
  const asked = new Map<unknown, Row[]>();
  for (const row of lines.rows()) {
    const [data, at] = [rowOf(row.data), instantIn(row.time)];
    // Inherited from the parent, or a compaction's stand-in for earlier events.
    if (numberOf(row.seq) < numberOf(header.seedLength) || rowOf(row.surfaceOp).op === "replace") continue;
    if (!list.record(row.seq, at)) continue;
    if (row.type === "session/end-seed" && data.inherited) list = new TurnList();
    else if (row.type === "session/title") title = stringOf(data.title);
    else if (row.type === "command/run") list.interject(requestIn(data), at);
    else if (row.type === "user/message") {
      if (rowOf(data.source).kind === "user") list.prompt(proseOf(data.content), at);
    } else if (row.type === "assistant/message") {
      const { content } = rowOf(data.message ?? data);
      list.answer(proseOf(content), at);
      for (const { type, id, name, arguments: input } of rowsOf(content)) {
        if (type === "tool-call") list.call(id, textOf(name), input, at);
        if (list.isQuestion(id)) asked.set(id, rowsOf(parsedRow(input).questions));
      }
    } else if (row.type === "tool/result") readResult(rowOf(data.message ?? data), asked, list, at);
    else if (!passedOver.test(typeName(row.type))) reading.unknown(typeName(row.type));
  }
  return {
    id: stringOf(header.id) ?? basename(dirname(path)),
    parent: parent ? { id: parent, kind } : undefined,
    folder: stringOf(header.cwd),
    title,
    started: instantIn(header.createdAt),
    turns: list.turns,
    times: list.times,
  };
}

/** A slash command with words of the person's own. One plain word is a setting, and `/plan` sends its words as a message. */
function requestIn({ name, args }: Row): string {
  const words = textOf(args).trim();
  return name === "plan" || /^[!-~]*$/.test(words) ? "" : `/${textOf(name)} ${words}`;
}

/** Some versions put it in a block of the message, and some in the message itself. */
function readResult(message: Row, asked: ReadonlyMap<unknown, Row[]>, list: TurnList, at?: string): void {
  const result = rowsOf(message.content).find(({ type }) => type === "tool-result") ?? message;
  const [id, output] = [result.toolCallId ?? result.callId, textOf(result.content)];
  const hasFailed = result.isError === true || /\[exit code: -?[1-9]\d*\]\s*$/.test(output.slice(-40));
  const [declined, questions] = [hasFailed && planDeclined.exec(output), asked.get(id)];
  if (declined) list.rejected(id, declined[1] ?? "", at);
  else if (hasFailed || !questions) list.result(id, hasFailed ? output : undefined, at);
  else {
    const replies = rowsOf(parsedRow(output).answers).map(({ id: key, selected, custom }): Reply => {
      const question = questions.find((one) => one.id === key)?.question;
      return [textOf(question), `${textOf(selected)}\n${textOf(custom)}`];
    });
    list.answered(id, replies, at);
  }
}
