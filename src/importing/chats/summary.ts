import { uniq } from "es-toolkit";
import { serializeSession } from "../../store/records/sessions.ts";
import type { ChatHeader } from "../../text/chat/chat-file.ts";
import { type Turn, type TurnKind, withoutRewound } from "../../text/chat/turn.ts";
import { setFrontMatterFields } from "../../text/markdown/edit.ts";
import { openEndsOf, shorten, summarizeFailure } from "./excerpts.ts";

const most = {
  titleChars: 80,
  taskChars: 300,
  outcomeChars: 400,
  files: 20,
  failures: 5,
};
/** The one that the client gave it, else how it opens. */
export function chooseTitle(turns: readonly Turn[], given = ""): string {
  const opening = turns.find(({ kind, rewound }) => kind === "prompt" && !rewound) ?? withoutRewound(turns)[0];
  return shorten(given || (opening?.text ?? ""), most.titleChars) || "Untitled";
}

/** What is synced of a chat: its task, outcome, files, failures and open ends, chosen by rule. */
export function summarizeChat({ title, date, agent, session_id, project }: ChatHeader, all: readonly Turn[]): string {
  const turns = withoutRewound(all);
  const textsOf = (kind: TurnKind) => turns.flatMap((turn) => (turn.kind === kind ? turn.text : []));
  const [[task = title], answer] = [textsOf("prompt"), textsOf("answer").at(-1)];
  const session = {
    task: shorten(task, most.taskChars),
    summary: answer && shorten(answer, most.outcomeChars),
    failed_attempts: uniq(
      textsOf("failure")
        .slice(-4 * most.failures)
        .map(summarizeFailure),
    ).slice(-most.failures),
    todos: openEndsOf(turns),
    changed_files: uniq(textsOf("edit")).slice(0, most.files),
  };
  return setFrontMatterFields(serializeSession(session, title), { date, agent, session_id, project });
}
