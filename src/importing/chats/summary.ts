import { uniq } from "es-toolkit";
import { serializeSession } from "../../store/records/sessions.ts";
import type { ChatHeader } from "../../text/chat/chat-file.ts";
import { type Turn, type TurnKind, withoutRewound } from "../../text/chat/turn.ts";
import { setFrontMatterFields } from "../../text/markdown/edit.ts";
import { findChatTodos, shorten, summarizeFailure } from "./excerpts.ts";

const maxTitleChars = 80;
const maxTaskChars = 300;
const maxOutcomeChars = 400;
const maxFiles = 20;
const maxFailures = 5;

/** Returns the explicit title if there is one, and otherwise the start of the first prompt. */
export function chooseTitle(turns: readonly Turn[], explicitTitle = ""): string {
  const opening = turns.find(({ kind, rewound }) => kind === "prompt" && !rewound) ?? withoutRewound(turns)[0];
  return shorten(explicitTitle || (opening?.text ?? ""), maxTitleChars) || "Untitled";
}

/**
 * Renders the Record that is synced in place of a chat: its task, outcome, files, failures and to-dos, chosen by rule.
 */
export function summarizeChat(
  { title, date, agent, session_id, project }: ChatHeader,
  allTurns: readonly Turn[],
): string {
  const turns = withoutRewound(allTurns);
  const textsOf = (kind: TurnKind) => turns.flatMap((turn) => (turn.kind === kind ? turn.text : []));
  const task = textsOf("prompt")[0] ?? title;
  const lastAnswer = textsOf("answer").at(-1);
  // More failures are read than are kept, because many of them repeat.
  const lastFailures = textsOf("failure").slice(-4 * maxFailures);
  const session = {
    task: shorten(task, maxTaskChars),
    summary: lastAnswer && shorten(lastAnswer, maxOutcomeChars),
    failed_attempts: uniq(lastFailures.map(summarizeFailure)).slice(-maxFailures),
    todos: findChatTodos(turns),
    changed_files: uniq(textsOf("edit")).slice(0, maxFiles),
  };
  return setFrontMatterFields(serializeSession(session, title), { date, agent, session_id, project });
}
