import { hasChinese, isProse, isSelfContained, maskCodeSpans, splitSentences } from "../facts/sentences.ts";
import { verb } from "../facts/statement-patterns.ts";
import type { Passage } from "./blocks.ts";

export interface Rule {
  readonly quote: string;
  readonly title: string | undefined;
  /** Whether it demands or forbids, advises, or only says how things are. */
  readonly force: "firm" | "advice" | "fact";
}

const opening = "^(?:[^:.]{2,40}: |(?:before|after|when|in|for) [^,]+, )?(?:please |we |you )?";
const command = new RegExp(`${opening}(?:always|never|do not|don['’]t) ${verb}`, "i");
const demand =
  /\b(?:must|should (?:always|never))\b|^no \S+ \S|^[^，。]{0,24}(?:必须|禁止|严禁|不得|不要|一律|务必|统一)/i;
const advice = new RegExp(
  `${opening}(?:use|avoid|prefer|keep|write|put|name|follow|run .+ (?:before|after|from))\\b|^(?:before|after) [^,]+, run |^(?:使用|优先|采用|遵循)`,
  "i",
);
/** A heading that says only that rules follow. */
const idleHeading =
  /^(?:\d[\d.]* )?(?:(?:general|important|core|key|project|coding|code|other) )?(?:rules|guidelines|conventions|style|notes|principles|instructions|general|important|do|dos|规范|规则|约定|注意事项)$/i;
const isExample = /\b(?:examples?|licen[sc]e|conduct|certificate)\b|示例|反例/i;

/** The rules in a text that was written to give them. */
export function rulesIn(passages: readonly Passage[]): Rule[] {
  let lead: string | undefined;
  return passages.flatMap((passage, index) => {
    const { kind, text, headings, depth } = passage;
    // What introduces a list may limit its entries, or turn them round.
    if (passages[index - 1]?.headings.join() !== headings.join()) lead = undefined;
    if (depth === 0)
      lead = kind === "paragraph" && /[:：]$|^[^.。]{1,40}$/.test(text) ? text.replace(/[:：]$/, "") : undefined;
    const context = (depth > 0 && lead) || headings.at(-1) || "";
    const isInPlace = (kind === "paragraph" || kind === "bullet") && depth <= 1 && context.length <= 100;
    if (!isInPlace || isExample.test(`${headings.join()} ${context}`)) return [];
    const title = context && !idleHeading.test(context) ? context : undefined;
    return entriesOf(passage).flatMap((entry) =>
      rulesOfEntry(entry, kind === "bullet").map((rule) => ({ ...rule, title })),
    );
  });
}

/** A file such as `.cursorrules` often has a rule a line, with no list marks. */
function entriesOf({ kind, text, lines }: Passage): string[] {
  const each = lines.split("\n").map((line) => line.trim());
  const isList = kind === "paragraph" && each.every((line) => /^[A-Z]|。$/.test(line) && !line.endsWith(","));
  return isList ? each : [text];
}

function rulesOfEntry(text: string, isListed: boolean): Omit<Rule, "title">[] {
  const holds = (part: string) =>
    isProse(part) && isSelfContained(part) && (hasChinese(part) || part.split(" ").length >= 3);
  const sentences = splitSentences(text);
  const [first = ""] = sentences;
  const quote = [text, first].find(holds);
  const says = (form: RegExp, sentence: string) => form.test(maskCodeSpans(sentence));
  const commands = sentences.filter((sentence) => says(command, sentence));
  if (quote && (says(demand, first) || commands.some((sentence) => quote.includes(sentence))))
    return [{ quote, force: "firm" }];
  if (quote && says(advice, first)) return [{ quote, force: "advice" }];
  const later = commands.filter(holds).map((quote) => ({ quote, force: "firm" as const }));
  return later.length === 0 && quote && isListed ? [{ quote, force: "fact" }] : later;
}
