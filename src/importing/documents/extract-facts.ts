// Finds the decisions and the rules in a project's documents.

import { makeSnippet } from "../../text/analysis/snippet.ts";
import type { WeightedFact } from "../facts/fact.ts";
import { hasChinese, isProse, isSelfContained, maskCodeSpans, splitSentences } from "../facts/sentences.ts";
import { instructionVerb } from "../facts/statement-patterns.ts";
import type { DocumentBlock } from "./blocks.ts";
import type { ProjectDocument } from "./document.ts";

export const fileSourceId = (path: string) => `file:${path}`;

const maxRulesPerDocument = 3;
const ruleFilePath =
  /(?:^|[/_-])(?:contributing|conventions?|style-?guide|style|guidelines|standards|hacking|development)\.\w+$|规范|约定/i;
const ruleHeading =
  /^(?:\d[\d.]* )?(?:(?:cod(?:e|ing)|project|team|our|commit) (?:style|conventions|standards|guidelines|rules)|conventions)$|^(?:开发|代码|编码|提交|项目)(?:规范|约定)$/i;
const decisionRecordPath = /(?:^|\/)(?:adrs?|decisions?|decision-records|architecture-decisions)[/-]|决策/i;
const decisionHeading = /^(?:\d[\d.]* )?(?:(?:the |final )?decision(?: outcome)?|决策|决定|决策结果|结论)$/i;
const acceptedStatus =
  /^\W*(?:accepted|approved|adopted|decided|done|implemented|final|active|已?(?:接受|采纳|通过|批准))/i;
const crossReference = /,? because (?:it )?comes out best[^.]*| \(see below\)/g;
const inactivePath = /template|模板|(?:^|\/)(?:archived?|drafts?|examples?|deprecated)\//i;

/** Returns what a decision record decided, or the firm rules of a contributors' guide. Most documents have neither. */
export function extractDocumentFacts(document: ProjectDocument): WeightedFact[] {
  const { path, blocks, status } = document;
  if (inactivePath.test(path) || (status && !acceptedStatus.test(status))) return [];
  const decisionBlocks = blocks.filter(({ headings }) => decisionHeading.test(headings.at(-1) ?? ""));
  if (decisionBlocks.length > 0 && (status || decisionRecordPath.test(path))) {
    const quote = summarizeOpening(decisionBlocks, 500)?.replace(crossReference, "");
    // A brace outside code is a template's placeholder that was never filled in.
    return quote && !/^[^`]*\{/.test(quote) ? [{ kind: "decision", quote, title: document.title, weight: 0.9 }] : [];
  }
  const ruleBlocks = blocks.filter(
    ({ headings }) => ruleFilePath.test(path) || headings.some((heading) => ruleHeading.test(heading)),
  );
  return findRules(ruleBlocks)
    .filter(({ force }) => force === "firm")
    .slice(0, maxRulesPerDocument)
    .map(({ quote, title }) => ({ kind: "rule", quote, title, weight: 0.7 }));
}

/**
 * Returns the first paragraph, with the list that completes it. Returns undefined if the paragraph leads up to
 * something else.
 */
export function summarizeOpening(blocks: readonly DocumentBlock[], maxLength: number): string | undefined {
  const [first, ...rest] = blocks;
  if (!first || first.kind === "code" || first.kind === "row") return undefined;
  const end = rest.findIndex(({ depth, kind }) => depth === 0 || kind === "code");
  const list = end < 0 ? rest : rest.slice(0, end);
  const needsList = /(?:[:：]|because|因为)$/.test(first.text);
  if (needsList && list.length === 0) return undefined;
  const texts = needsList || first.depth > 0 ? [first, ...list].map(({ text }) => text) : [first.text];
  const joined = texts.reduce((all, text) => `${all}${/(?:[.:;。：；]|because)$/.test(all) ? "" : ";"} ${text}`);
  return makeSnippet(joined, new Map(), maxLength);
}

interface WrittenRule {
  readonly quote: string;
  readonly title: string | undefined;
  /** Whether the rule demands or forbids, advises, or only says how things are. */
  readonly force: "firm" | "advice" | "fact";
}

const rulePrefix = "^(?:[^:.]{2,40}: |(?:before|after|when|in|for) [^,]+, )?(?:please |we |you )?";
const commandPattern = new RegExp(`${rulePrefix}(?:always|never|do not|don['’]t) ${instructionVerb}`, "i");
const demandPattern =
  /\b(?:must|should (?:always|never))\b|^no \S+ \S|^[^，。]{0,24}(?:必须|禁止|严禁|不得|不要|一律|务必|统一)/i;
const advicePattern = new RegExp(
  `${rulePrefix}(?:use|avoid|prefer|keep|write|put|name|follow|run .+ (?:before|after|from))\\b|^(?:before|after) [^,]+, run |^(?:使用|优先|采用|遵循)`,
  "i",
);
/** A heading that says only that rules follow, and so makes no title for them. */
const genericHeading =
  /^(?:\d[\d.]* )?(?:(?:general|important|core|key|project|coding|code|other) )?(?:rules|guidelines|conventions|style|notes|principles|instructions|general|important|do|dos|规范|规则|约定|注意事项)$/i;
const exampleHeading = /\b(?:examples?|licen[sc]e|conduct|certificate)\b|示例|反例/i;

/** Finds the rules in a text that was written to give rules. */
export function findRules(blocks: readonly DocumentBlock[]): WrittenRule[] {
  let listIntro: string | undefined;
  return blocks.flatMap((block, index) => {
    const { kind, text, headings, depth } = block;
    // The line that introduces a list may limit its entries or negate them, so it becomes their title.
    if (blocks[index - 1]?.headings.join() !== headings.join()) listIntro = undefined;
    if (depth === 0)
      listIntro = kind === "paragraph" && /[:：]$|^[^.。]{1,40}$/.test(text) ? text.replace(/[:：]$/, "") : undefined;
    const context = (depth > 0 && listIntro) || headings.at(-1) || "";
    const mayHoldRules = (kind === "paragraph" || kind === "bullet") && depth <= 1 && context.length <= 100;
    if (!mayHoldRules || exampleHeading.test(`${headings.join()} ${context}`)) return [];
    const title = context && !genericHeading.test(context) ? context : undefined;
    return splitEntries(block).flatMap((entry) =>
      findRulesInEntry(entry, kind === "bullet").map((rule) => ({ ...rule, title })),
    );
  });
}

/** A file such as `.cursorrules` often has one rule on each line, with no list markers. */
function splitEntries({ kind, text, multilineText }: DocumentBlock): string[] {
  const lines = multilineText.split("\n").map((line) => line.trim());
  const isList = kind === "paragraph" && lines.every((line) => /^[A-Z]|。$/.test(line) && !line.endsWith(","));
  return isList ? lines : [text];
}

function findRulesInEntry(text: string, isListEntry: boolean): Omit<WrittenRule, "title">[] {
  const isQuotable = (part: string) =>
    isProse(part) && isSelfContained(part) && (hasChinese(part) || part.split(" ").length >= 3);
  const sentences = splitSentences(text);
  const [first = ""] = sentences;
  const quote = [text, first].find(isQuotable);
  const matches = (pattern: RegExp, sentence: string) => pattern.test(maskCodeSpans(sentence));
  const commands = sentences.filter((sentence) => matches(commandPattern, sentence));
  if (quote && (matches(demandPattern, first) || commands.some((sentence) => quote.includes(sentence))))
    return [{ quote, force: "firm" }];
  if (quote && matches(advicePattern, first)) return [{ quote, force: "advice" }];
  const laterRules = commands.filter(isQuotable).map((quote) => ({ quote, force: "firm" as const }));
  return laterRules.length === 0 && quote && isListEntry ? [{ quote, force: "fact" }] : laterRules;
}
