import { sentencesOf, standsAlone } from "../../importing/sentences.ts";
import { sum } from "../../platform/collections.ts";
import { lineAt, type Passage } from "../item-text.ts";

/** A sentence that says how things are or must be. */
export interface Statement {
  readonly text: string;
  readonly line: number;
  /** The headings above it. */
  readonly trail: string;
}

/** In characters. A longer item is a document, most of whose sentences lean on those around them. */
const longestBrief = 600;
const longestSentence = 300;
const maxPerItem = 200;

/** Prose, not code, a table, a quotation, markup or a task. A paragraph's lines are one match. */
const block =
  /^ *(`{3,}|~{3,})[\s\S]*?(?:^ *\1|(?![\s\S]))|^ {0,3}(?:[-*+] +|\d+[.)] +)?(\S.*(?:\n(?!\s*(?:[-*+] |\d+[.)] |[|>]|```|~~~|$)).*)*)/gm;
const notProse = /^(?:[|><]|\[[ x]\]|!\[|:::|\[[^\]]*\]:)/i;
const rule =
  /^(?:we )?(?:use|prefer|avoid|do not|don['’]t)\b|\b(?:must|never|always|should)\b|必须|禁止|不要|不得|一律|统一|务必|^(?:我们|本项目)?[使采]?用/i;
const ruleWord =
  /\b(?:[Uu]se|[Pp]refer|[Aa]void|[Dd]o not|[Dd]on['’]t|must|[Nn]ever|[Aa]lways|should)\b|必须|禁止|不要|不得|一律|统一|务必/;
const notAsserted =
  /[?？:：]$|\d\d:\d\d:\d\d|\b(?:was|were|had|did|used to|previously|formerly|originally|might|may|could|would|maybe|for example|e\.g)\b|以前|曾经|原来|当时|可能|例如|比如/i;
/** What stands under such a heading is not what the note holds to be true. */
const asideHeading =
  /\b(?:alternatives?|options|rejected|context|background|history|examples?|symptoms?|before|pros and cons)\b|备选|背景|示例|现象|历史/i;

export const isBrief = (passages: readonly Passage[]) => sum(passages.map(({ text }) => text.length)) <= longestBrief;

export const isRule = (sentence: string) => rule.test(sentence);

/** Every statement of a brief item. Of a longer one, its rules, and the entries of its lists that are one sentence. */
export function statementsIn(passages: readonly Passage[]): Statement[] {
  const takesAll = isBrief(passages);
  const statements: Statement[] = [];
  for (const passage of passages.filter(({ trail }) => !asideHeading.test(trail))) {
    for (const { 0: whole, 2: prose, index } of passage.text.matchAll(block)) {
      if (prose === undefined || notProse.test(prose)) continue;
      const isEntry = whole.length > prose.length && prose.length <= longestSentence / 2;
      if (!takesAll && !isEntry && !ruleWord.test(prose)) continue;
      const sentences = sentencesOf(prose.replace(/\s*\n\s*/g, " "));
      for (const text of sentences.flatMap((sentence) => sentence.split(/; |；/))) {
        const isWanted = takesAll || (isEntry && sentences.length === 1) || isRule(text);
        if (isWanted && isAsserted(text)) statements.push({ text, line: lineAt(passage, index), trail: passage.trail });
      }
    }
    if (statements.length >= maxPerItem) break;
  }
  return statements;
}

function isAsserted(sentence: string): boolean {
  return sentence.length <= longestSentence && !notAsserted.test(sentence) && standsAlone(sentence);
}
