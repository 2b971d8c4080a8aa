import type { ExtractedFact } from "./fact.ts";
import { hasChinese, isProse, isSelfContained, splitSentences } from "./sentences.ts";
import { chineseForms, cue, englishForms, passing, preamble } from "./statement-patterns.ts";

type Statement = Pick<ExtractedFact, "kind" | "quote">;

/** More than this was pasted or generated, and its rules are those of one task. */
const [maxPromptLength, maxTypedLength, maxStatements] = [20_000, 2000, 5];

const setsARole = /^\s*(?:you are (?:an?|the) |your (?:task|job) is |你是一[个名位])/i;
/** A client opens a chat with these words and a plan that the agent wrote. */
const opensPlan = /^Implement the following plan:/;
/** What follows such a line is somebody else's text, or the terms of one task. */
const opensQuotation =
  /^\W{0,4}(?:user|human|assistant|system|ai|claude|codex|用户|助手)\W{0,2}[:：]|^<[a-z][\w-]*[ >]|^(?:diff --git|@@ |Traceback|"""|---)|\b(?:says?|said|wrote|reads|output|logs?|errors?|following|this|text|prompt|translate|proofread|rewrite|summari[sz]e|requirements|constraints|criteria)\b[^:]{0,30}:$|(?:如下|以下|报错|输出|日志|翻译|写道|说|要求)[^：:]{0,12}[：:]$/i;
const quotesInLine =
  /\b(?:says?|said|wrote|reads|translate|proofread)\b[^.:]{0,30}[:"“]|(?:翻译|写道|写着|说)[^。]{0,8}[：“]/i;
const isSetApart = /^(?: {4}|\t|\s*(?:[>|#$+]|\/[/*]))/;
const completes = /^(?:use .+ instead|instead,? use |because )/i;

/** A person's explicit and lasting rules, corrections and decisions. It would rather miss one than guess. */
export function extractStatements(text: string): Statement[] {
  if (
    text.length > maxPromptLength ||
    !cue.test(text.replaceAll("’", "'")) ||
    setsARole.test(text) ||
    opensPlan.test(text)
  )
    return [];
  const lines = typedLinesOf(text);
  if (lines.join("").length > maxTypedLength) return [];
  const found = lines.flatMap((line) => splitSentences(line).flatMap(statementAt));
  const distinct = [...new Map(found.map((statement) => [statement.quote, statement])).values()];
  return distinct.length > maxStatements ? [] : distinct;
}

function typedLinesOf(text: string): string[] {
  const lines: string[] = [];
  let isInCode = false;
  for (const line of text.split("\n")) {
    if (/^\s*(?:```|~~~)/.test(line)) isInCode = !isInCode;
    else if (isInCode || isSetApart.test(line)) continue;
    else if (opensQuotation.test(line.trim())) break;
    else if (!quotesInLine.test(line)) lines.push(line.replace(/^\s*(?:[-*•]|\d+[.)、])\s+/, ""));
  }
  return lines;
}

function statementAt(sentence: string, index: number, sentences: readonly string[]): Statement[] {
  if (!isProse(sentence)) return [];
  const point = sentence.replace(preamble, "");
  const plain = point.replaceAll("’", "'").replaceAll("**", "");
  const forms = hasChinese(plain) ? [...chineseForms, ...englishForms] : englishForms;
  const kind = forms.find(([, form]) => form.test(plain))?.[0];
  if (!kind || passing.test(plain) || !isSelfContained(plain.replace(/^(?:remember|keep in mind)(?: that|[:,])/i, "")))
    return [];
  const next = sentences[index + 1] ?? "";
  return [{ kind, quote: completes.test(next) && isProse(next) ? `${point} ${next}` : point }];
}
