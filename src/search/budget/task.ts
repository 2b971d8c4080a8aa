// The searches of one task share a budget of characters, and a repeated search is skipped for a while.
// What each search spent is a row in this machine's state database.

import type { PhaseId } from "../../config/phases.ts";
import type { Scope } from "../../config/scope.ts";
import type { Settings } from "../../config/settings.ts";
import { fingerprint } from "../../platform/hash.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { withState } from "../../platform/sqlite/state.ts";
import { plural } from "../../platform/strings.ts";
import { toOneLine } from "../../text/analysis/snippet.ts";
import { foldText } from "../../text/analysis/terms.ts";
import type { FilterOptions } from "../filters.ts";
import type { QueryInput } from "../query/parse.ts";
import type { SearchResponse } from "../schemas.ts";
import { type Allowance, minCharsPerResult } from "./response.ts";

/** Identifies a search within its task. Both hashes are stored. */
interface TaskSearch {
  readonly taskHash: string;
  /** Two searches that repeat each other have the same hash. */
  readonly queryHash: string;
  readonly allowRepeat: boolean;
}

interface TaskSearchRequest extends Pick<QueryInput, "query" | "alt_queries">, FilterOptions {
  readonly phase?: PhaseId;
  readonly task_id?: string;
  readonly allow_repeat?: boolean;
}

const retentionMs = 30 * 86_400_000;

/** Returns undefined if the request belongs to no task. */
export function identifyTaskSearch(scope: Scope, request: TaskSearchRequest): TaskSearch | undefined {
  if (request.task_id === undefined) return undefined;
  const variants = [request.query, ...(request.alt_queries ?? [])].map((text) => toOneLine(foldText(text)));
  const identity = [
    scope.repository.name,
    scope.user,
    scope.project?.name,
    request.phase,
    variants,
    request.type,
    request.tag ?? [],
    request.since,
    request.until,
    request.all_projects === true,
    request.include_expired === true,
    request.include_procedure === true,
  ];
  return {
    taskHash: fingerprint(request.task_id),
    queryHash: fingerprint(JSON.stringify(identity)),
    allowRepeat: request.allow_repeat ?? false,
  };
}

export function checkAllowance(settings: Settings, search: TaskSearch): Allowance {
  return withState(settings.home, (db) => readAllowance(db, settings, search));
}

/**
 * Reads the allowance and records what the response used in one transaction, so that parallel searches cannot overdraw.
 */
export function spendAllowance(
  settings: Settings,
  search: TaskSearch,
  respond: (allowance: Allowance) => SearchResponse,
): SearchResponse {
  return withState(settings.home, (db) => {
    const response = respond(readAllowance(db, settings, search));
    const usedChars = response.budget?.used_chars ?? 0;
    // An empty response starts no cooldown, because the agent has seen nothing that a repeat would show again.
    if (usedChars > 0) {
      const now = Date.now();
      statement(db, "DELETE FROM task_searches WHERE at < ?").run(now - retentionMs);
      statement(db, "INSERT INTO task_searches VALUES (?, ?, ?, ?)").run(
        search.taskHash,
        search.queryHash,
        now,
        usedChars,
      );
    }
    return response;
  });
}

function readAllowance(db: Database, { task: limits }: Settings, search: TaskSearch): Allowance {
  const usedChars =
    selectValue<number>(db, "SELECT total(chars) FROM task_searches WHERE task = ?", search.taskHash) ?? 0;
  const charsLeft = Math.max(0, limits.chars - usedChars);
  if (charsLeft < minCharsPerResult) {
    const message = `This task has used ${usedChars} of its ${limits.chars} characters, so the memory was not searched.`;
    const suggestions = ["Search without --task-id.", "Or start a new task with `ams begin`."];
    return { charsLeft, refusal: { reason: "task_budget_spent", message, suggestions } };
  }

  const sql = "SELECT max(at) FROM task_searches WHERE task = ? AND question = ?";
  const lastRunAt = selectValue<number | null>(db, sql, search.taskHash, search.queryHash);
  const ageMs = lastRunAt ? Math.abs(Date.now() - lastRunAt) : Number.POSITIVE_INFINITY;
  if (search.allowRepeat || ageMs >= limits.cooldownMinutes * 60_000) return { charsLeft };
  const message = `This task got results for the same query and phase ${plural(Math.round(ageMs / 1000), "second")} ago, so it was skipped.`;
  return { charsLeft, refusal: { reason: "cooldown", message, suggestions: ["Ask again with --allow-repeat."] } };
}
