import { renderHeader, renderTurn } from "../../src/text/chat/chat-file.ts";

export const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

/** A History file. A turn that is a string is a prompt or an answer, by its place. */
export function chatFile(session_id, turns, { date = "2024-03-05T12:00:00.000Z", ...header } = {}) {
  const rendered = turns.map((turn, index) =>
    renderTurn({ kind: index % 2 ? "answer" : "prompt", at: date, ...(turn.text ? turn : { text: turn }) }),
  );
  return renderHeader({ title: "A chat", date, agent: "codex", session_id, ...header }) + rendered.join("");
}

export function summaryFile(session_id, body, date = "2024-03-05T12:00:00.000Z") {
  return `${renderHeader({ date, agent: "codex", session_id })}\n${body}\n`;
}

/** Turns that are about nothing, and long enough to fill chunks. */
export const filler = (count) =>
  Array.from({ length: count }, (_, index) => `Step ${index} is tidy. ${"Carry on as planned. ".repeat(8).trim()}`);
