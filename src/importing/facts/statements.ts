import type { ExtractedFact } from "./fact.ts";
import { hasChinese, isProse, isSelfContained, splitSentences } from "./sentences.ts";
import {
  chinesePatterns,
  englishPatterns,
  preamble,
  temporaryOrTentative,
  triggerWords,
} from "./statement-patterns.ts";

type Statement = Pick<ExtractedFact, "kind" | "quote">;

/** A prompt that exceeds these limits was pasted or generated, and its rules are for one task only. */
const maxPromptLength = 20_000;
const maxTypedLength = 2000;
const maxStatements = 5;

const setsRole = /^\s*(?:you are (?:an?|the) |your (?:task|job) is |你是一[个名位])/i;
/** A client opens a chat with these words and a plan that the agent wrote. */
const opensPlan = /^Implement the following plan:/;
/** What follows such a line is somebody else's text, or the terms of one task. */
const opensQuotation =
  /^\W{0,4}(?:user|human|assistant|system|ai|claude|codex|用户|助手)\W{0,2}[:：]|^<[a-z][\w-]*[ >]|^(?:diff --git|@@ |Traceback|"""|---)|\b(?:says?|said|wrote|reads|output|logs?|errors?|following|this|text|prompt|translate|proofread|rewrite|summari[sz]e|requirements|constraints|criteria)\b[^:]{0,30}:$|(?:如下|以下|报错|输出|日志|翻译|写道|说|要求)[^：:]{0,12}[：:]$/i;
const quotesInLine =
  /\b(?:says?|said|wrote|reads|translate|proofread)\b[^.:]{0,30}[:"“]|(?:翻译|写道|写着|说)[^。]{0,8}[：“]/i;
const quotedOrCodeLine = /^(?: {4}|\t|\s*(?:[>|#$+]|\/[/*]))/;
const completesRule = /^(?:use .+ instead|instead,? use |because )/i;

/**
 * Finds a person's explicit and lasting rules, corrections and decisions in a prompt. It would rather miss one than
 * guess.
 */
export function extractLastingStatements(text: string): Statement[] {
  if (text.length > maxPromptLength || !triggerWords.test(text.replaceAll("’", "'"))) return [];
  if (setsRole.test(text) || opensPlan.test(text)) return [];
  const lines = selectTypedLines(text);
  if (lines.join("").length > maxTypedLength) return [];
  const statements = lines.flatMap((line) => {
    const sentences = splitSentences(line);
    return sentences.flatMap((sentence, index) => matchStatement(sentence, sentences[index + 1] ?? "") ?? []);
  });
  const distinct = [...new Map(statements.map((statement) => [statement.quote, statement])).values()];
  return distinct.length > maxStatements ? [] : distinct;
}

/** Returns the lines that the person typed themselves, without code, quotations or list markers. */
function selectTypedLines(text: string): string[] {
  const lines: string[] = [];
  let isInCode = false;
  for (const line of text.split("\n")) {
    if (/^\s*(?:```|~~~)/.test(line)) isInCode = !isInCode;
    else if (isInCode || quotedOrCodeLine.test(line)) continue;
    else if (opensQuotation.test(line.trim())) break;
    else if (!quotesInLine.test(line)) lines.push(line.replace(/^\s*(?:[-*•]|\d+[.)、])\s+/, ""));
  }
  return lines;
}

function matchStatement(sentence: string, nextSentence: string): Statement | undefined {
  if (!isProse(sentence)) return undefined;
  const quote = sentence.replace(preamble, "");
  const plainText = quote.replaceAll("’", "'").replaceAll("**", "");
  const patterns = hasChinese(plainText) ? [...chinesePatterns, ...englishPatterns] : englishPatterns;
  const kind = patterns.find(([, pattern]) => pattern.test(plainText))?.[0];
  if (!kind || temporaryOrTentative.test(plainText)) return undefined;
  if (!isSelfContained(plainText.replace(/^(?:remember|keep in mind)(?: that|[:,])/i, ""))) return undefined;
  const isContinued = completesRule.test(nextSentence) && isProse(nextSentence);
  return { kind, quote: isContinued ? `${quote} ${nextSentence}` : quote };
}
