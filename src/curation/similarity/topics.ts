import { environmentKeyOf } from "../../review/similarity/rule-features.ts";
import { extractGist } from "../../text/analysis/rewording.ts";
import { foldText } from "../../text/analysis/terms.ts";

/** A text, with the title and headings above it. */
interface HeadedText {
  readonly heading: string;
  readonly text: string;
}

/** These words say which copy a note is, and not what it is about. */
const editionWords =
  /\b(?:old|new|copy|draft|final|again|updated|first|second|one|two|notes?|[a-z])\b|\d+|副本|[新旧]版?/g;

/** Whether the headings name different environments, platforms, versions or days. */
export function haveDifferentContexts(a: HeadedText, b: HeadedText): boolean {
  const versionOf = (heading: string) => heading.match(/\d+(?:[.-]\d+)+|\b(?:19|20)\d\d\b/g)?.join();
  return [environmentKeyOf, versionOf].some((contextOf) => {
    const ofA = contextOf(foldText(a.heading));
    const ofB = contextOf(foldText(b.heading));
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
  const ofA = termsOf(a);
  const ofB = termsOf(b);
  const shared = ofA.filter((term) => ofB.includes(term));
  if (shared.length === 0 || 2 * shared.length < Math.min(ofA.length, ofB.length)) return false;
  const textTerms = extractGist(`${a.text.slice(0, 300)}\n${b.text.slice(0, 300)}`).terms;
  return [ofA, ofB].every((terms) => terms.some((term) => !shared.includes(term) && !textTerms.has(term)));
}
