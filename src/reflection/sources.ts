import { findItem } from "../browse/find-item.ts";
import { listDisabledProjectKeys } from "../config/enabled-projects.ts";
import type { LlmAction } from "../config/files/llm-config.ts";
import { projectIdsByKey } from "../knowledge/active-items.ts";
import { readItemChunks } from "../knowledge/item-text.ts";
import { storeOf } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { compareText } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { selectValue } from "../platform/sqlite/connection.ts";
import { isCurrentKnowledge } from "../review/similarity/neighbours.ts";
import { buildFilters, type SqlCondition } from "../search/filters.ts";
import { findItemRecords, type ItemRecord, readItemRecord } from "../search/reader/items.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { isWholeFile } from "../text/notes/item-address.ts";
import { stripPrivate } from "../text/secrets/screen.ts";
import { type ReadContext, withReadContext } from "../transactions/read-context.ts";

// Selects and reads the sessions and Knowledge items that reflection draws on.

export interface MaterialSelection {
  readonly session?: readonly string[];
  readonly since?: string;
  readonly all_projects?: boolean;
}

/** An item with its text. Its `project` is the canonical id, even if the project was merged or renamed. */
export interface SourceItem extends ItemRecord {
  /** The text with its headings, and without its private parts. */
  readonly text: string;
}

const isOwnKnowledge = (type: string): SqlCondition => ({
  sql: "scope = 'user' AND tier = 'knowledge' AND type = ?",
  parameters: [type],
});
export const isSession = { sql: "scope = 'user' AND tier = 'record' AND type = 'session'", parameters: [] };
const newestFirst = (a: ItemRecord, b: ItemRecord) => compareText(b.date, a.date) || compareText(a.id, b.id);

/** Lists the user's own items, the newest first. Projects that are disabled on this machine are left out. */
export class SourceItems {
  readonly #projectIds: Map<string, string | undefined>;
  readonly #allowed: SqlCondition;

  constructor(readonly readContext: ReadContext) {
    const { root } = readContext.scope.repository;
    this.#projectIds = projectIdsByKey(readContext.scope);
    const disabled = listDisabledProjectKeys(readContext.settings, root);
    const sql = "coalesce(project, '') NOT IN (SELECT value FROM json_each(?))";
    this.#allowed = { sql, parameters: [JSON.stringify(disabled)] };
  }

  sessions({ session, since, all_projects }: MaterialSelection): ItemRecord[] {
    const sessions = this.#find([isSession, ...buildFilters({ since, all_projects }, this.readContext.scope)]);
    if (!session) return sessions;
    const named = new Set(session.map((reference) => this.#requireSession(reference, sessions).id));
    return sessions.filter(({ id }) => named.has(id));
  }

  /** Lists the current Knowledge of one type. */
  knowledge(type: string, { since, all_projects }: MaterialSelection): ItemRecord[] {
    return this.#find([isOwnKnowledge(type), ...buildFilters({ since, all_projects }, this.readContext.scope)]).filter(
      ({ id }) => isCurrentKnowledge(this.readContext.db, id),
    );
  }

  /** Lists what a conclusion may supersede. A note of several lines is left out, since all of them would be replaced. */
  revisable(type: "belief" | "entity_summary"): SourceItem[] {
    return this.knowledge(type, { all_projects: true })
      .map(this.read)
      .filter((item) => !isWholeFile(item) || !withoutHeadings(item.text).includes("\n"));
  }

  readonly read = (record: ItemRecord): SourceItem => {
    const chunks = readItemChunks(this.readContext.db, record);
    const parts = chunks.map(({ headingPath, text }, position) => {
      const above = chunks[position - 1]?.headingPath.split("\n") ?? [];
      const headings = headingPath.split("\n").filter((heading, depth) => heading && heading !== above[depth]);
      return [...headings.map((heading) => `## ${heading}`), text].join("\n");
    });
    const whole = parts.join("\n").trim();
    if (stripPrivate(record.title + whole) === record.title + whole) return { ...record, text: whole };
    // The title and the entities were taken from the text, and may come from its private part.
    const opensInTitle = stripPrivate(`${record.title}.`) === stripPrivate(record.title);
    const text = stripPrivate(`${opensInTitle ? "<private>" : ""}${whole}`).trim();
    const isTitlePublic = record.tier === "record" || stripPrivate(record.title) !== record.title;
    const title = isTitlePublic && !/^\s*<private/i.test(whole) ? stripPrivate(record.title) : record.type;
    return { ...record, title, text, entities: record.entities.filter((entity) => text.includes(entity)) };
  };

  #find(conditions: readonly SqlCondition[]): ItemRecord[] {
    return findItemRecords(this.readContext.db, [...conditions, this.#allowed])
      .map((record) => ({ ...record, project: this.#projectIds.get(record.project ?? "") ?? record.project }))
      .sort(newestFirst);
  }

  #requireSession(reference: string, available: readonly ItemRecord[]): ItemRecord {
    const { db } = this.readContext;
    const summary = "SELECT id FROM items WHERE tier = 'record' AND session = (SELECT session FROM items WHERE id = ?)";
    const row = findItem(this.readContext, reference);
    const record = readItemRecord(db, selectValue<number>(db, summary, row) ?? row);
    if (available.some(({ id }) => id === record.id)) return record;
    const fix = "`ams distill --list` shows the sessions; add --all-projects for another project's.";
    throw new AmsError("INVALID_INPUT", `${JSON.stringify(reference)} is not one of the sessions in sight.`, fix);
  }
}

export function withSourceItems<T>(
  context: Context,
  work: (sourceItems: SourceItems, store: MemoryStore) => T | Promise<T>,
): Promise<T> {
  return withReadContext(context, (readContext) => work(new SourceItems(readContext), storeOf(context)));
}

export const withoutHeadings = (text: string) => text.replace(/^## .*\n?/gm, "").trim();

/** The roles of a session's sections, the most instructive first. */
const sectionRoles = ["failure", "decision", "risk", "remark", "chore"] as const;
export type SectionRole = (typeof sectionRoles)[number];

const rolesByHeading: [RegExp, SectionRole][] = [
  [/^## (Failed attempts|失败的?尝试)\n/i, "failure"],
  [/^## (Decisions|决定|决策)\n/i, "decision"],
  [/^## (Risks|风险)\n/i, "risk"],
  [/^## (To do|Next actions|Changed files|待办|下一步)\n/i, "chore"],
];

/** The most useful sections come first, so that a long session that is cut loses its list of files. */
export function splitSections({ text, type, details }: SourceItem): { role: SectionRole; text: string }[] {
  if (type !== "session") return [{ role: /^(fail|失败)/i.test(details.outcome ?? "") ? "failure" : "remark", text }];
  return text
    .split(/\n(?=## )/)
    .map((section) => ({
      role: rolesByHeading.find(([pattern]) => pattern.test(section))?.[1] ?? "remark",
      text: section,
    }))
    .sort((a, b) => sectionRoles.indexOf(a.role) - sectionRoles.indexOf(b.role));
}

const hasFailure = (source: SourceItem) => splitSections(source)[0]?.role === "failure";

export const sortFailuresFirst = (sources: readonly SourceItem[]) => [
  ...sources.filter(hasFailure),
  ...sources.filter((source) => !hasFailure(source)),
];

/** Selects the items that an action draws its conclusions from. */
export function selectMaterial(
  action: LlmAction,
  sourceItems: SourceItems,
  selection: MaterialSelection,
): ItemRecord[] {
  const experiences = action === "reflect" && !selection.session ? sourceItems.knowledge("experience", selection) : [];
  return [...experiences, ...sourceItems.sessions(selection)];
}

/** Selects the items that an action's conclusions may replace. */
export function selectRevisable(action: LlmAction, sourceItems: SourceItems): SourceItem[] {
  return action === "reflect" ? [...sourceItems.revisable("belief"), ...sourceItems.revisable("entity_summary")] : [];
}
