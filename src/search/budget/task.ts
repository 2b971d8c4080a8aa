import type { Settings } from "../../config/settings.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { withState } from "../../platform/sqlite/state.ts";
import { plural } from "../../platform/strings.ts";
import type { WhyEmpty } from "../results/why-empty.ts";
import { minCharsPerResult } from "./characters.ts";

export interface TaskSearch {
  readonly task: string;
  /** The same for searches that repeat each other. */
  readonly question: string;
  readonly allowRepeat: boolean;
}

export interface Allowance {
  /** Characters. */
  readonly left: number;
  /** Set if this search is not to be answered. */
  readonly refusal?: WhyEmpty;
}

const keptForMs = 30 * 86_400_000;

export function allowanceOf(settings: Settings, search: TaskSearch): Allowance {
  return withState(settings.home, (db) => readAllowance(db, settings, search));
}

/** Reads the allowance and records what `spend` used of it as one step, so that searches side by side cannot overdraw. */
export function spendAllowance<T extends { used: number }>(
  settings: Settings,
  search: TaskSearch,
  spend: (allowance: Allowance) => T,
): T {
  return withState(settings.home, (db) => {
    const spent = spend(readAllowance(db, settings, search));
    // An empty answer starts no cooldown: there is nothing that the agent has already seen.
    if (spent.used > 0) {
      statement(db, "DELETE FROM task_searches WHERE at < ?").run(Date.now() - keptForMs);
      statement(db, "INSERT INTO task_searches VALUES (?, ?, ?, ?)").run(
        search.task,
        search.question,
        Date.now(),
        spent.used,
      );
    }
    return spent;
  });
}

function readAllowance(
  db: Database,
  { task: limits }: Settings,
  { task, question, allowRepeat }: TaskSearch,
): Allowance {
  const used = selectValue<number>(db, "SELECT total(chars) FROM task_searches WHERE task = ?", task) ?? 0;
  const left = Math.max(0, limits.chars - used);
  if (left < minCharsPerResult) {
    const message = `This task has used ${used} of its ${limits.chars} characters, so the memory was not searched.`;
    const suggestions = ["Search without --task-id.", "Or start a new task with `ams begin`."];
    return { left, refusal: { reason: "task_budget_spent", message, suggestions } };
  }
  const last = selectValue<number | null>(
    db,
    "SELECT max(at) FROM task_searches WHERE task = ? AND question = ?",
    task,
    question,
  );
  const ageMs = last ? Math.abs(Date.now() - last) : Number.POSITIVE_INFINITY;
  if (allowRepeat || ageMs >= limits.cooldownMinutes * 60_000) return { left };
  const message = `This task got results for the same query and phase ${plural(Math.round(ageMs / 1000), "second")} ago, so it was skipped.`;
  return { left, refusal: { reason: "cooldown", message, suggestions: ["Ask again with --allow-repeat."] } };
}
