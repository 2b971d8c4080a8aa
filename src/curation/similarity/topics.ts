import { environmentKeyOf } from "../../review/similarity/rule-features.ts";
import { extractGist } from "../../text/analysis/rewording.ts";
import { foldText } from "../../text/analysis/terms.ts";

/** A text, and the title and headings that it stands under. */
export interface HeadedText {
  readonly heading: string;
  readonly text: string;
}

/** Which copy a note is, and not what it is about. */
const editionWords =
  /\b(?:old|new|copy|draft|final|again|updated|first|second|one|two|notes?|[a-z])\b|\d+|副本|[新旧]版?/g;

/** Whether the headings name different environments, platforms, versions or days. */
export function haveDifferentContexts(a: HeadedText, b: HeadedText): boolean {
  const versionOf = (heading: string) => heading.match(/\d+(?:[.-]\d+)+|\b(?:19|20)\d\d\b/g)?.join();
  return [environmentKeyOf, versionOf].some((occasionOf) => {
    const [ofA, ofB] = [occasionOf(foldText(a.heading)), occasionOf(foldText(b.heading))];
    return Boolean(ofA && ofB) && ofA !== ofB;
  });
}

/**
 * Whether the same words mean different things under these headings: "Staging" and "Production", or "Billing service"
 * and "Search service". Headings with nothing in common may be two names for one subject.
 */
export function areParallelTopics(a: HeadedText, b: HeadedText): boolean {
  if (a.heading === b.heading) return false;
  if (haveDifferentContexts(a, b)) return true;
  const termsOf = ({ heading }: HeadedText) => [...extractGist(foldText(heading).replace(editionWords, " ")).terms];
  const [ofA, ofB] = [termsOf(a), termsOf(b)];
  const shared = ofA.filter((term) => ofB.includes(term));
  if (shared.length === 0 || 2 * shared.length < Math.min(ofA.length, ofB.length)) return false;
  const said = extractGist(`${a.text.slice(0, 300)}\n${b.text.slice(0, 300)}`).terms;
  return [ofA, ofB].every((terms) => terms.some((term) => !shared.includes(term) && !said.has(term)));
}
