import type { ItemRecord } from "../../search/item-record.ts";
import { snippetOf } from "../../text/snippet.ts";
import type { Clash } from "../comparing/claims.ts";
import { type Claimed, findContradictions } from "../comparing/contradictions.ts";
import { findDuplicates } from "../comparing/duplicates.ts";
import { bodyOf } from "../item-text.ts";
import { type ItemPlace, placeOfItem } from "../standing-items.ts";
import type { Check } from "./finding.ts";

// The checks that compare items. A group is one finding, however many pairs it has.

const maxOthers = 20;

const quote = (text: string) => `"${snippetOf(text.slice(0, 1000), new Map(), 120)}"`;
const where = ({ path, line }: ItemPlace) => (line > 1 ? `${path}:${line}` : path);
const andMore = (count: number) => (count > 0 ? ` and ${count} more` : "");

export const duplicates: Check = (items, readContext) =>
  findDuplicates(readContext, items).map((group) => {
    const [best, copy, ...rest] = group as [ItemRecord, ItemRecord, ...ItemRecord[]];
    return {
      ...placeOfItem(copy),
      message: `Says much the same as ${where(best)}${andMore(rest.length)}: ${quote(bodyOf(readContext.db, copy))}`,
      others: [best, ...rest].slice(0, maxOthers).map(placeOfItem),
      fix: "`ams dedup` removes those that add nothing. Merge the others by hand.",
    };
  });

const howTheyDiffer: Record<Clash, string> = {
  negation: "is the opposite of",
  number: "has another number than",
  choice: "makes another choice than",
};

export const contradictions: Check = (items, readContext) =>
  findContradictions(readContext.db, items).map(({ clash, sides: [one, ...others] }) => {
    const placeOf = ({ item, line }: Claimed) => ({ ...placeOfItem(item), line });
    const [other] = others;
    const there = `${where(placeOf(other))}${andMore(others.length - 1)}`;
    return {
      ...placeOf(one),
      message: `${quote(one.text)} ${howTheyDiffer[clash]} ${quote(other.text)} in ${there}.`,
      others: others.slice(0, maxOthers).map(placeOf),
      fix: "Correct the one that is wrong, or give the other a `supersedes` that names it.",
    };
  });
