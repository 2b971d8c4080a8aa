import { makeSnippet } from "../../text/analysis/snippet.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import type { Passage } from "./blocks.ts";
import type { ProjectDocument } from "./document.ts";
import { rulesIn } from "./rules.ts";

/** A finding, less where it is from. Its weight is from 0 to 1. */
export type Claim = Pick<ExtractedFact, "kind" | "quote" | "title"> & { readonly weight: number };

export const sourceOfFile = (path: string) => `file:${path}`;

const maxRules = 3;
const givesRules =
  /(?:^|[/_-])(?:contributing|conventions?|style-?guide|style|guidelines|standards|hacking|development)\.\w+$|规范|约定/i;
const headsRules =
  /^(?:\d[\d.]* )?(?:(?:cod(?:e|ing)|project|team|our|commit) (?:style|conventions|standards|guidelines|rules)|conventions)$|^(?:开发|代码|编码|提交|项目)(?:规范|约定)$/i;
const isDecisionRecord = /(?:^|\/)(?:adrs?|decisions?|decision-records|architecture-decisions)[/-]|决策/i;
const headsDecision = /^(?:\d[\d.]* )?(?:(?:the |final )?decision(?: outcome)?|决策|决定|决策结果|结论)$/i;
const isSettled = /^\W*(?:accepted|approved|adopted|decided|done|implemented|final|active|已?(?:接受|采纳|通过|批准))/i;
const pointsAtTheRest = /,? because (?:it )?comes out best[^.]*| \(see below\)/g;
const isNotInForce = /template|模板|(?:^|\/)(?:archived?|drafts?|examples?|deprecated)\//i;

/** What a decision record decided, and the firm rules of a guide for contributors. Most documents have neither. */
export function claimsOf(document: ProjectDocument): Claim[] {
  const { path, passages, status } = document;
  if (isNotInForce.test(path) || (status && !isSettled.test(status))) return [];
  const decided = passages.filter(({ headings }) => headsDecision.test(headings.at(-1) ?? ""));
  if (decided.length > 0 && (status || isDecisionRecord.test(path))) {
    const quote = openingOf(decided, 500)?.replace(pointsAtTheRest, "");
    return quote && !/^[^`]*\{/.test(quote) ? [{ kind: "decision", quote, title: document.title, weight: 0.9 }] : [];
  }
  const ruling = passages.filter(
    ({ headings }) => givesRules.test(path) || headings.some((one) => headsRules.test(one)),
  );
  return rulesIn(ruling)
    .filter(({ force }) => force === "firm")
    .slice(0, maxRules)
    .map(({ quote, title }) => ({ kind: "rule", quote, title, weight: 0.7 }));
}

/** The first paragraph, with the list that completes it. Undefined if it leads up to something else. */
export function openingOf(passages: readonly Passage[], length: number): string | undefined {
  const [first, ...rest] = passages;
  if (!first || first.kind === "code" || first.kind === "row") return undefined;
  const end = rest.findIndex(({ depth, kind }) => depth === 0 || kind === "code");
  const list = end < 0 ? rest : rest.slice(0, end);
  const isOpen = /(?:[:：]|because|因为)$/.test(first.text);
  if (isOpen && list.length === 0) return undefined;
  const texts = isOpen || first.depth > 0 ? [first, ...list].map(({ text }) => text) : [first.text];
  const joined = texts.reduce((all, text) => `${all}${/(?:[.:;。：；]|because)$/.test(all) ? "" : ";"} ${text}`);
  return makeSnippet(joined, new Map(), length);
}
