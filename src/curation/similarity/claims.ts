import { type Alternative, alternatives, environmentKeyOf } from "../../review/similarity/rule-features.ts";
import { extractGist } from "../../text/analysis/rewording.ts";
import { foldText } from "../../text/analysis/terms.ts";
import { splitQuantities } from "./quantities.ts";

/** A sentence, split into its subject and what it says about that subject. */
export interface SentenceClaim {
  /** The terms that remain when negations, amounts and choices are taken out. */
  readonly subject: ReadonlySet<string>;
  readonly isNegated: boolean;
  readonly amounts: readonly string[];
  readonly chosen: readonly Alternative[];
  readonly rejected: readonly Alternative[];
  /** The environments and platforms that the sentence names, such as staging or Windows. */
  readonly environment: string;
  /** Whether the sentence has a condition, such as "if" or "unless". */
  readonly isConditional: boolean;
}

export type ConflictKind = "negation" | "number" | "choice";

/** The family of an option that follows "use" but is in no known family of alternatives. */
const unknownFamily = -1;

const reasonClause =
  /(?:,? (?:because|since|so that|otherwise)\b|, (?:as|so|which) |: | [—–-] |[,，]? ?(?:因为|否则|以免|以便)).*/;
const negation =
  /\b(?:not?|never|cannot|avoid|without|forbidden|prohibited|banned|disallowed|disabled?|optional|off)\b|\b\w+n['’]t\b|不(?![同过断仅])[要得能可允]?[许以]?|没有?|(?<![分区类级识特性告])别|勿|[严]?禁[止用]?|无[需须]|避免|关闭/g;
const rejectedOption =
  /(?:, (?:and |but )?(?:not|never)|\b(?:and|but) (?:not|never)|\binstead of|\brather than| over\b(?<=\bprefer.{1,40} over)|而不是|而非|, ?不要?(?=使?用|是))(?: using| use|使?用|是)? ?(.*?)(?=,| (?:for|in|to|when|on) |$)/;
const chosenOption =
  /(?<=\b(?:uses?|using|prefer) |[使采选]用 ?)(?!(?:the|an?|it|of|to|for|in|only|our|your|its)\b)([a-z][\w.+#@/-]*\w)(?= (?:for|to|as|in|on|when)\b|\W*$| ?[\u4e00-\u9fff])/;
/** These words add nothing to a sentence's subject. */
const fillerWords =
  /\b(?:us(?:e[sd]?|ing)|prefer\w*|set to|defaults?|currently|longer|anymore|allowed|permitted|enabled?|required|turn(?:ed)?|(?:this|the|our) (?:repo|repository|project|codebase)|everywhere)\b|[使采选]?用(?!户)|允许|开启|启用|设置?[为成]|默认[值为]?|目前|现在|[本这]个?(?:项目|仓库)|进行|[来再]/g;
const packageSynonyms = /\b(?:dependenc(?:y|ies)|deps)\b/g;
const conditionWords = /\b(?:if|unless|when|except|until|while|only)\b|如果|除非|除了|只有|仅|时,/;

/** Two negations cancel out: "never deploy without a test" asks for a test. The text must be in lower case. */
export const hasNetNegation = (text: string) => (text.match(negation)?.length ?? 0) % 2 === 1;

export function parseClaim(sentence: string): SentenceClaim {
  const plain = foldText(sentence)
    .replace(/\]\([^()]*\)|[`*"“”[\]]/g, "")
    .replace(/[.!。]+$/, "");
  // Up to three words before a colon are a label, and part of the subject. Any later colon starts a reason.
  const text = plain.replace(/^((?:\S+ ){0,2}\S+): /, "$1 ").replace(reasonClause, "");
  const [contrast = "", rejectedText = ""] = rejectedOption.exec(text) ?? [];
  const main = text.replace(contrast, " ");
  const { amounts, rest } = splitQuantities(main);
  const isNegated = hasNetNegation(rest);
  const [choices, withoutChoices] = splitChoices(rest);
  const [rejectedChoices] = splitChoices(rejectedText && `use ${rejectedText}`);
  const subject = withoutChoices.replace(negation, " ").replace(fillerWords, " ").replace(packageSynonyms, "packages");
  return {
    subject: extractGist(subject).terms,
    isNegated,
    amounts,
    chosen: isNegated ? [] : choices,
    rejected: isNegated ? choices : rejectedChoices,
    environment: environmentKeyOf(main),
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

/** Whether the claim chooses among options that are known to exclude each other, which needs few other words. */
export const picksKnownAlternative = ({ chosen, rejected }: SentenceClaim) =>
  [...chosen, ...rejected].some(({ family }) => family !== unknownFamily);

/** Returns how two claims about the same subject exclude each other, if they do. */
export function findConflict(a: SentenceClaim, b: SentenceClaim): ConflictKind | undefined {
  if (a.environment !== b.environment || a.isConditional !== b.isConditional) return undefined;
  const differingAmounts = a.amounts.filter((amount, position) => amount !== b.amounts[position]).length;
  const hasSameAmounts = a.amounts.toSorted().join() === b.amounts.toSorted().join();
  if (a.isNegated !== b.isNegated) {
    const [denial, assertion] = a.isNegated ? [a, b] : [b, a];
    const deniesChosen = denial.rejected.every((choice) => includesChoice(assertion.chosen, choice));
    const isExact = denial.rejected.length > 0 || assertion.chosen.length === 0;
    return hasSameAmounts && deniesChosen && isExact ? "negation" : undefined;
  }
  const onlyA = choicesNotIn(a.chosen, b.chosen);
  const onlyB = choicesNotIn(b.chosen, a.chosen);
  const rejectsOthers = a.isNegated && choicesNotIn(a.rejected, b.rejected).length > 0;
  if (onlyA.length === 0 && onlyB.length === 0 && !rejectsOthers) {
    // If several numbers differ, one of them probably identifies the thing, as in "shard 2 uses port 7002".
    return !hasSameAmounts && a.amounts.length === b.amounts.length && differingAmounts === 1 ? "number" : undefined;
  }
  const isRuledOut =
    onlyA.some((choice) => includesChoice(b.rejected, choice)) ||
    onlyB.some((choice) => includesChoice(a.rejected, choice));
  const isSwapped = onlyA.length === 1 && onlyB.length === 1 && onlyA[0]?.family === onlyB[0]?.family;
  const mayDiffer = hasSameAmounts || a.amounts.length === 0 || b.amounts.length === 0;
  return isRuledOut || (isSwapped && mayDiffer) ? "choice" : undefined;
}

const includesChoice = (choices: readonly Alternative[], { name }: Alternative) =>
  choices.some((choice) => choice.name === name);
const choicesNotIn = (choices: readonly Alternative[], others: readonly Alternative[]) =>
  choices.filter((choice) => !includesChoice(others, choice));

/**
 * Whether one subject contains the other, with few terms added. If each has a term that the other lacks, that may be
 * the whole difference ("read" and "write").
 */
export function haveSameSubject(a: SentenceClaim, b: SentenceClaim): boolean {
  const [shorter, longer] = a.subject.size <= b.subject.size ? [a, b] : [b, a];
  if (![...shorter.subject].every((term) => longer.subject.has(term))) return false;
  const added = longer.subject.size - shorter.subject.size;
  let sharedPerAddedTerm = longer.amounts.length > 0 ? 4 : 2;
  // A denial that adds terms ("never on Fridays") is usually an exception to the rule, and no contradiction.
  if (longer.isNegated && !shorter.isNegated) sharedPerAddedTerm = 8;
  return added * sharedPerAddedTerm <= shorter.subject.size;
}
