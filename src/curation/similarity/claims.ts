import { type Alternative, alternatives, environmentKeyOf } from "../../review/similarity/rule-features.ts";
import { extractGist } from "../../text/analysis/rewording.ts";
import { foldText } from "../../text/analysis/terms.ts";
import { splitQuantities } from "./quantities.ts";

/** A sentence as what it is about, and what it says of that. */
export interface Claim {
  /** Its terms, less everything below. */
  readonly subject: ReadonlySet<string>;
  readonly isNegated: boolean;
  readonly amounts: readonly string[];
  readonly chosen: readonly Alternative[];
  readonly rejected: readonly Alternative[];
  /** The environments and platforms that it names. */
  readonly setting: string;
  /** It has an "if" or an "unless". */
  readonly isConditional: boolean;
}

export type ConflictKind = "negation" | "number" | "choice";

/** The family of whatever follows "use" and is in no known one. */
const unknownFamily = -1;

const reasonClause =
  /(?:,? (?:because|since|so that|otherwise)\b|, (?:as|so|which) |: | [—–-] |[,，]? ?(?:因为|否则|以免|以便)).*/;
const negation =
  /\b(?:not?|never|cannot|avoid|without|forbidden|prohibited|banned|disallowed|disabled?|optional|off)\b|\b\w+n['’]t\b|不(?![同过断仅])[要得能可允]?[许以]?|没有?|(?<![分区类级识特性告])别|勿|[严]?禁[止用]?|无[需须]|避免|关闭/g;
const rejectedOption =
  /(?:, (?:and |but )?(?:not|never)|\b(?:and|but) (?:not|never)|\binstead of|\brather than| over\b(?<=\bprefer.{1,40} over)|而不是|而非|, ?不要?(?=使?用|是))(?: using| use|使?用|是)? ?(.*?)(?=,| (?:for|in|to|when|on) |$)/;
const chosenOption =
  /(?<=\b(?:uses?|using|prefer) |[使采选]用 ?)(?!(?:the|an?|it|of|to|for|in|only|our|your|its)\b)([a-z][\w.+#@/-]*\w)(?= (?:for|to|as|in|on|when)\b|\W*$| ?[\u4e00-\u9fff])/;
/** They carry no subject of their own. */
const fillerWords =
  /\b(?:us(?:e[sd]?|ing)|prefer\w*|set to|defaults?|currently|longer|anymore|allowed|permitted|enabled?|required|turn(?:ed)?|(?:this|the|our) (?:repo|repository|project|codebase)|everywhere)\b|[使采选]?用(?!户)|允许|开启|启用|设置?[为成]|默认[值为]?|目前|现在|[本这]个?(?:项目|仓库)|进行|[来再]/g;
const packageSynonyms = /\b(?:dependenc(?:y|ies)|deps)\b/g;
const conditionWords = /\b(?:if|unless|when|except|until|while|only)\b|如果|除非|除了|只有|仅|时,/;

/** Of a text in lower case. "Never deploy without a test" asks for one. */
export const hasNetNegation = (text: string) => (text.match(negation)?.length ?? 0) % 2 === 1;

export function parseClaim(sentence: string): Claim {
  const plain = foldText(sentence)
    .replace(/\]\([^()]*\)|[`*"“”[\]]/g, "")
    .replace(/[.!。]+$/, "");
  // A label before a colon is the subject, where a clause before one is the claim.
  const text = plain.replace(/^((?:\S+ ){0,2}\S+): /, "$1 ").replace(reasonClause, "");
  const [contrast = "", refused = ""] = rejectedOption.exec(text) ?? [];
  const main = text.replace(contrast, " ");
  const { amounts, rest } = splitQuantities(main);
  const isNegated = hasNetNegation(rest);
  const [picked, unpicked] = splitChoices(rest);
  const [ruledOut] = splitChoices(refused && `use ${refused}`);
  const subject = unpicked.replace(negation, " ").replace(fillerWords, " ").replace(packageSynonyms, "packages");
  return {
    subject: extractGist(subject).terms,
    isNegated,
    amounts,
    chosen: isNegated ? [] : picked,
    rejected: isNegated ? picked : ruledOut,
    setting: environmentKeyOf(main),
    isConditional: conditionWords.test(main),
  };
}

function splitChoices(text: string): [choices: Alternative[], rest: string] {
  const choices: Alternative[] = [];
  const take = (name: string) => {
    choices.push(alternatives.lookUp.get(name) ?? { name, family: unknownFamily });
    return "\u00a0~ ";
  };
  return [choices, text.replace(alternatives.pattern, take).replace(chosenOption, take)];
}

/** Whether it picks among things that are known to exclude each other. That needs few words to be clear. */
export const picksKnownAlternative = ({ chosen, rejected }: Claim) =>
  [...chosen, ...rejected].some(({ family }) => family !== unknownFamily);

/** How two claims on one subject exclude each other, if they do. */
export function findConflict(a: Claim, b: Claim): ConflictKind | undefined {
  if (a.setting !== b.setting || a.isConditional !== b.isConditional) return undefined;
  const otherAmounts = a.amounts.filter((amount, at) => amount !== b.amounts[at]).length;
  const hasSameAmounts = a.amounts.toSorted().join() === b.amounts.toSorted().join();
  if (a.isNegated !== b.isNegated) {
    const [denial, assertion] = a.isNegated ? [a, b] : [b, a];
    const isOfTheSame = denial.rejected.every((choice) => includesChoice(assertion.chosen, choice));
    const isExact = denial.rejected.length > 0 || assertion.chosen.length === 0;
    return hasSameAmounts && isOfTheSame && isExact ? "negation" : undefined;
  }
  const [onlyA, onlyB] = [choicesNotIn(a.chosen, b.chosen), choicesNotIn(b.chosen, a.chosen)];
  if (onlyA.length + onlyB.length + (a.isNegated ? choicesNotIn(a.rejected, b.rejected).length : 0) === 0)
    // Where several numbers differ, one of them says which thing is meant.
    return !hasSameAmounts && a.amounts.length === b.amounts.length && otherAmounts === 1 ? "number" : undefined;
  const isRuledOut =
    onlyA.some((one) => includesChoice(b.rejected, one)) || onlyB.some((one) => includesChoice(a.rejected, one));
  const isSwapped = onlyA.length === 1 && onlyB.length === 1 && onlyA[0]?.family === onlyB[0]?.family;
  const mayDiffer = hasSameAmounts || a.amounts.length === 0 || b.amounts.length === 0;
  return isRuledOut || (isSwapped && mayDiffer) ? "choice" : undefined;
}

const includesChoice = (choices: readonly Alternative[], { name }: Alternative) =>
  choices.some((one) => one.name === name);
const choicesNotIn = (choices: readonly Alternative[], others: readonly Alternative[]) =>
  choices.filter((one) => !includesChoice(others, one));

/**
 * Whether both speak of one thing. A word on each side that the other lacks may be the very difference ("read" and
 * "write"), and a denial that says more ("never on Fridays") is an exception.
 */
export function haveSameSubject(a: Claim, b: Claim): boolean {
  const [brief, full] = a.subject.size <= b.subject.size ? [a, b] : [b, a];
  if (![...brief.subject].every((term) => full.subject.has(term))) return false;
  const added = full.subject.size - brief.subject.size;
  const termsForEachAdded = full.isNegated && !brief.isNegated ? 8 : full.amounts.length > 0 ? 4 : 2;
  return added * termsForEachAdded <= brief.subject.size;
}
