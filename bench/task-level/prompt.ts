// Builds the agent's prompt for each arm, from the task and its context pack.
import type { AgentRun } from "../../src/bench/operations.ts";
import { packContext } from "../../src/context-packs/build.ts";
import type { ContextResponse } from "../../src/context-packs/schemas.ts";
import { wrapInjection } from "../../src/handoffs/brief.ts";
import { AmsError } from "../../src/platform/errors.ts";
import type { Monitor } from "../../src/platform/progress.ts";
import { selectValue } from "../../src/platform/sqlite/connection.ts";
import type { TokenEncoding } from "../../src/text/analysis/token-counter.ts";
import { localDay } from "../../src/text/dates/calendar.ts";
import { toPlainText } from "../../src/text/plain-text.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import type { Arm, TaskLevelOptions } from "./options.ts";
import type { AgentTask } from "./tasks.ts";

/** The memory that an arm is given. */
export interface ArmMemory {
  readonly items: AgentRun["items"];
  /** The text is empty if there are no items. */
  readonly text: string;
  readonly tokens: number;
}

export interface TaskWithMemory {
  readonly task: AgentTask;
  readonly memoryByArm: Readonly<Record<Arm, ArmMemory>>;
  readonly notes: readonly string[];
}

type Entry = AgentRun["items"][number] & { readonly text: string };

/** The longest query that `ams context` takes. */
const maxQueryLength = 8000;
/** Linux limits an environment variable to 128 KiB, and a failed check's output needs room too. */
const maxPromptBytes = 100_000;

/** Reads the task's context pack as `ams context` does, but counts no usage. */
export async function loadTaskMemory(
  readContext: ReadContext,
  task: AgentTask,
  options: TaskLevelOptions,
  monitor: Monitor,
): Promise<TaskWithMemory> {
  const request = { task: task.prompt.slice(0, maxQueryLength).toWellFormed(), alt_queries: task.alt };
  const pack = await packContext(
    readContext,
    { ...request, max_tokens: options.maxTokens, rerank: options.rerank },
    monitor,
  );
  const entries = toEntries(pack, readContext);
  const render = (shown: readonly Entry[]) => renderMemory(shown, readContext.settings.tokenizer);
  const memoryByArm = { on: render(entries), off: render([]), ablated: render(entries.slice(options.ablate)) };
  if (Buffer.byteLength(buildPrompt(task, memoryByArm.on)) > maxPromptBytes) {
    const message = `The prompt of ${task.id} is over ${maxPromptBytes} bytes with its memory.`;
    throw new AmsError("TOO_LARGE", message, "Shorten it, or lower --max-tokens.");
  }
  const notes = (pack.notices ?? []).filter(({ code }) => code !== "model_off").map(({ message }) => message);
  if (entries.length === 0) notes.push(`The memory has nothing for ${task.id}, so its arms have the same prompt.`);
  return { task, memoryByArm, notes };
}

function toEntries({ context_pack, recent_sessions }: ContextResponse, { db }: ReadContext): Entry[] {
  const sections = context_pack.sections.map(({ id, path, title, type, status, date, text }) => {
    const facts = [type, status, localDay(date), path].filter(Boolean).join(", ");
    return { id, path, title, text: `## ${title} (${facts})\n${text}` };
  });
  const sessions = recent_sessions.map(({ path, title, date, summary }) => ({
    id: selectValue<string>(db, "SELECT key FROM items WHERE tier = 'record' AND path = ?", path) ?? path,
    path,
    title,
    text: `## ${title} (recent session, ${localDay(date)}, ${path})\n${summary}`,
  }));
  return [...sections, ...sessions];
}

function renderMemory(entries: readonly Entry[], tokenizer: TokenEncoding): ArmMemory {
  if (entries.length === 0) return { items: [], text: "", tokens: 0 };
  const body = toPlainText(entries.map(({ text }) => text).join("\n\n"));
  return { items: entries.map(({ id, path, title }) => ({ id, path, title })), ...wrapInjection(body, tokenizer) };
}

/** Each attempt is a new process, so a retry gets the whole prompt again, followed by the failed check's output. */
export function buildPrompt(task: AgentTask, memory: ArmMemory, failedCheck?: string): string {
  const rework =
    failedCheck !== undefined &&
    `An earlier attempt, whose changes are still in place, failed its check. The check printed:\n\n${failedCheck || "(nothing)"}`;
  return `${[memory.text, task.prompt, rework].filter(Boolean).join("\n\n")}\n`;
}
