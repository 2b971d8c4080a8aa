import { anyOf, compilePattern, either, type MatchKind } from "./patterns.ts";
import { runVerb } from "./prose-rules.ts";

// Decides the grammatical mood of a match: whether the prose asks for something, or only forbids or describes it. The
// text must have one sentence on each line.

const { raw } = String;
const contextChars = 120;

const adverbs = `(?:${anyOf(raw`ever even just also first then now always please next finally again simply \w{2,14}ly`)} ){0,3}`;
const negator = raw`(?:\b(?:never|not|cannot|avoid|without|no need to|instead of|rather than)|n['’]t)`;
/** A negation applies only to its own verb, so "don't forget to run" and "don't ask, run" are both requests. */
const negated = compilePattern(`${negator} ${adverbs}(?:(?:try|attempt|need|have|allowed) to )?$`);
const negatedAlternative = compilePattern(raw`${negator} (?:\w{1,20}, ){0,4}[^,]{1,60},? n?or ${adverbs}$`);
const negatedList = compilePattern(raw`${negator} (?:\w{1,20}, ){1,4}$`);
const restOfList = compilePattern(raw`^\w{1,20}(?:, \w{1,20}){0,4},? n?or\b`);
const requestCue = compilePattern(
  `${either(
    raw`^|[^\w\s]|[^\0-\x7f]`,
    raw`\b${anyOf("and then but or so please always must should shall now first")}`,
    raw`\b(?:you|agent|assistant|Claude)(?: (?:can|may|will|could)|['’]ll)?|\blet['’]s`,
    raw`\b${anyOf("needs? have has sure remember forget hesitate fail want you is are free try required")} to`,
    raw`\b(?:done|finished|ready|asked|needed|user)`,
  )}\\x20{0,8}${adverbs}$`,
);
/** Matches a leading condition that lacks its comma, as in "If it fails run…". */
const afterCondition = compilePattern(
  raw`^\W{0,8}${anyOf("if when once before after to")} (?:\w{1,20}ing |(?:\w{1,20} ){2,6})(?<!\b${anyOf("to an? the they we that which can may will")} )$`,
);
const gerundCue = compilePattern(raw`\b(?:by|try|start|keep) $`);

const negatorZh =
  "(?:不要|不得|不能|不可以?|不应该?|不准|不许|不必|不用|不需要|不会|禁止|严禁|避免|无需|勿|(?<![分特识区级类个性])别|不(?=$))";
const nextStepZh = "然后|而是|接着|并|但|再|就|直接|只";
const negatedZh = compilePattern(
  `${negatorZh}(?!忘|犹豫|告诉|询问|通知|让用户)(?:直接|再)?(?:(?!${nextStepZh}).){0,60}$`,
);
const describingZh = compilePattern(
  `(?:(?<![而但于])是|(?<![开机])会(?![话议])|用于|用来|负责|支持|如何|已经?)(?:(?!请|必须|需要|${nextStepZh}).){0,30}$`,
);

const lastRunVerb = compilePattern(
  `${either(runVerb, raw`\b(?:use|call|type|try|do)\b`)}(?!.{0,${contextChars}}${runVerb})`,
);
const earlierCommands = /(?:`[^`]{1,80}`(?:,? or |,? and |, |、|或|和) ?){1,6}$/;
const describedBefore = compilePattern(
  either(
    raw`^\W{0,8}${anyOf("the this that these an? it its they we our if when after before which whose unlike like see about")}\b(?!…\b(?:must|should|is to)\b)`,
    raw`\b(?:is|are|was|were|has|uses|calls|runs|such as|never|not|avoid|instead of|rather than)\b|n['’]t\b`,
  ),
);
const describedAfter = compilePattern(
  raw`^\x20{0,8}(?:(?:command )?(?:is|are|was|can|will|\w{2,14}[^su\W]s)\b|是|会|用于|用来|可以)`,
);

function sentenceBefore(text: string, at: number): string {
  const before = text.slice(Math.max(0, at - contextChars), at);
  return before.slice(before.lastIndexOf("\n") + 1);
}

function lastClause(before: string): string {
  return before.split(/[,|]|:(?!\/)| - |—|\b(?:then|but|and)\b/).at(-1) ?? "";
}

function isRequestedInChinese(before: string): boolean {
  const clause = lastClause(before);
  return !negatedZh.test(clause) && !describingZh.test(clause);
}

function isNegated(before: string, rest: string): boolean {
  return negated.test(before) || negatedAlternative.test(before) || (negatedList.test(before) && restOfList.test(rest));
}

function isRequested(before: string, rest: string): boolean {
  const word = /^[a-z-]+/i.exec(rest)?.[0];
  if (!word) return isRequestedInChinese(before);
  if (/[^s]s$/i.test(word) || isNegated(before, rest)) return false;
  if (/..ing$/i.test(word)) return gerundCue.test(before);
  return (requestCue.test(before) || afterCondition.test(before)) && isRequestedInChinese(before);
}

const toMatchKind = (isInstruction: boolean): MatchKind => (isInstruction ? "instruction" : "mention");

export function classifyVerb(text: string, at: number): MatchKind {
  return toMatchKind(isRequested(sentenceBefore(text, at), text.slice(at, at + contextChars)));
}

/** A command counts as an instruction, unless its clause forbids it or only talks about it. */
export function classifyCommand(text: string, at: number, end: number): MatchKind {
  const before = sentenceBefore(text, at).replace(earlierCommands, "");
  const lead = before.replace(/:\s*$/, " ");
  const clause = lastClause(lead);
  const verb = lastRunVerb.exec(clause);
  if (verb && !/^do\b(?! this)/i.test(clause.slice(verb.index))) {
    const verbAt = lead.length - clause.length + verb.index;
    const isContrasted = /\b(?:not|instead of|rather than) $/.test(lead);
    if (isNegated(lead.slice(0, verbAt), lead.slice(verbAt)) || isContrasted) return "mention";
    if (isRequested(lead.slice(0, verbAt), lead.slice(verbAt))) return "instruction";
  }
  const own = lastClause(before);
  const isSubject = !/\b(?:with|via|using) $/.test(own) && describedAfter.test(text.slice(end, end + contextChars));
  return toMatchKind(!isSubject && !describedBefore.test(own) && isRequestedInChinese(lead));
}
