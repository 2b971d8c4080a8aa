import { isDeepStrictEqual } from "node:util";
import type { Copy } from "./copies.ts";
import { awaitsApproval } from "./states.ts";
import type { Backup, Skill } from "./store/schema.ts";

const publishedBackupsKept = 10;

type Content = Pick<Backup, "hash" | "recorded" | "edits">;

/** The copies that are not the version on record, by folder. */
export function editsIn(recorded: string | undefined, copies: readonly Copy[]): Record<string, string> {
  return Object.fromEntries(
    copies.flatMap(({ folder, hash, files }) => (files && hash && hash !== recorded ? [[folder, hash]] : [])),
  );
}

export const isSameContent = (a: Omit<Content, "hash">, b: Omit<Content, "hash">) =>
  a.recorded === b.recorded && isDeepStrictEqual(a.edits, b.edits);

/** Adds what a change displaces: the version on record, and then any edits of it, which someone would miss first. */
export function withBackups(
  before: Skill | undefined,
  after: Skill,
  copies: readonly Copy[],
  action: string,
): Backup[] {
  const recorded = before?.uninstalled ? undefined : before?.hash;
  const { origin, source, patched } = (recorded && before) || {};
  const edits = { ...(recorded && before?.withdrawn), ...editsIn(recorded, copies) };
  const edit = Object.values(edits).find((hash) => hash !== after.hash);
  const displaced: Content[] = [
    ...(recorded && (recorded !== after.hash || after.uninstalled) ? [{ hash: recorded, recorded, edits: {} }] : []),
    ...(edit ? [{ hash: edit, recorded, edits }] : []),
  ];
  const at = new Date().toISOString();
  const all = [
    ...after.backups.filter((backup) => !displaced.some((content) => isSameContent(backup, content))),
    ...displaced.map((content) => ({
      ...{ ...content, at, before: action, origin, source, patched },
      local: content.hash !== origin?.hash,
      ...(before && awaitsApproval(before.state) && { unapproved: true }),
    })),
  ];
  const dropped = all.filter(({ local }) => !local).slice(0, -publishedBackupsKept);
  return all.filter((backup) => !dropped.includes(backup));
}
