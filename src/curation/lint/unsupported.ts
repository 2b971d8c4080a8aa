import { findItem } from "../../browse/find-item.ts";
import { AmsError } from "../../platform/errors.ts";
import { selectValue } from "../../platform/sqlite.ts";
import type { ItemRecord } from "../../search/item-record.ts";
import type { Kind } from "../../text/kinds.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { passagesOf } from "../item-text.ts";
import { placeOfItem } from "../standing-items.ts";
import type { Check } from "./finding.ts";

/** These are drawn from something, where a decision or a convention stands on a person's word. */
const derivedKinds: readonly string[] = ["belief", "reflection", "entity_summary", "experience"] satisfies Kind[];

/** An id or a note's path. Anything else, such as a URL or a sentence, is taken on trust. */
const inMemory = /^(?:[\da-f]{12}(?:[\da-f]{2})?(?:-\d+)?|[\da-f]{8}(?:-[\da-f]+){4}|ses_\w+|[^\s:]+\.md)$/i;
const evidenceInText = /(?:^|\s|\*)(?:evidence|sources?)\**:|(?:证据|依据|来源)\**[:：]|https?:\/\//i;
const evidenceHeading = /^(?:evidence|sources?|references?|证据|依据|来源)$/im;

export const unsupported: Check = (items, readContext) =>
  items.flatMap((item) => {
    if (!derivedKinds.includes(item.type)) return [];
    const { evidence = [], sources = [], files = [] } = item.details;
    const stands = (source: string) => !inMemory.test(source) || isInMemory(readContext, source);
    if (evidence.length + files.length > 0 || sources.some(stands) || citesInText(readContext, item)) return [];
    const kind = item.type.replace("_", " ");
    return {
      ...placeOfItem(item),
      message:
        sources.length > 0
          ? `Every source of this ${kind} is gone: ${sources.slice(0, 5).join(", ")}.`
          : `This ${kind} has no evidence and no source.`,
      fix: "Give it `evidence` or `sources`, or remove it.",
    };
  });

function isInMemory(readContext: ReadContext, reference: string): boolean {
  try {
    return findItem(readContext, reference) > 0;
  } catch (error) {
    if (error instanceof AmsError) return false;
    throw error;
  }
}

function citesInText({ db }: ReadContext, item: ItemRecord): boolean {
  const sql = `
    SELECT 1 FROM links JOIN names USING (name)
    WHERE links.item = ? AND names.item != links.item AND kind IN ('link', 'related')`;
  return (
    selectValue(db, sql, item.row) !== undefined ||
    passagesOf(db, item).some(({ trail, text }) => evidenceInText.test(text) || (text && evidenceHeading.test(trail)))
  );
}
