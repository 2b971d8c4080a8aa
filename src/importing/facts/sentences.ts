// Tests of whether a sentence can serve as a memory, whether it is from a chat or from a document.

export const hasChinese = (text: string) => /[\u4e00-\u9fff]/.test(text);

export function splitSentences(line: string): string[] {
  return line
    .split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e|etc|vs|cf)\.|\.\.)\s+|(?<=[。！？])(?![”」）])/)
    .map((sentence) => sentence.trim())
    .filter(Boolean);
}

const maxSentenceLength = 300;
const notProse =
  /\[REDACTED\]|[{};:：]$|\.\.\.|…|=>|==|\s\|\s|\t|<\/\w|\b\d\d:\d\d:\d\d|\.\w{1,4}:\d+|\ufffd|\b[A-Z]\w*(?:Error|Exception):/;
const hasBalancedMarks = (text: string) =>
  [/`/g, /"/g, /[()（）]/g, /[“”]/g].every((marks) => (text.match(marks)?.length ?? 0) % 2 === 0);

/** Whether the sentence is a whole statement in prose: not a question, code or a line of a log. */
export function isProse(sentence: string): boolean {
  if (sentence.length > maxSentenceLength || sentence.length < (hasChinese(sentence) ? 6 : 12)) return false;
  const words = maskCodeSpans(sentence);
  return (
    !/[?？]/.test(words) && !notProse.test(words) && !sentence.includes("[REDACTED]") && hasBalancedMarks(sentence)
  );
}

export const maskCodeSpans = (sentence: string) => sentence.replace(/`[^`]*`/g, "code");

/** These phrases have "this" in them, but need no context. */
const thisProject =
  /\bthis (?:repo|repository|project|codebase|code base|monorepo|team|company|machine|package|library|app|service)\b|[这本](?:个)?(?:项目|仓库|代码库|团队|工程)/gi;
const refersToContext =
  /\b(?:this|these|those|above|below|aforementioned|the (?:following|former|latter|same|other one|(?:first|second|third|last|new|old) (?:one|option|approach|way))|(?:option|approach|plan|step|variant) (?:[a-d]|\d+|one|two|three)|your (?:suggestion|approach|plan|idea|version|proposal)|like (?:that|so)|that way|do(?:ing)? so)\b|这(?:个|样|种|些|么|里|段|块|类|条|点|一)|那(?:个|样|种|些|么|里)|上面|下面|上述|如下|以下|刚才|前者|后者|方案\s*[一二三A-Da-d\d]|第[一二三\d][个种]|你(?:说|的方案|的建议)/i;
/** Only a pronoun in the first clause refers outside the sentence. A later one has something to stand for. */
const pronoun = /\b(?:it|them|they|there|that(?= *$| (?:again|one|file|function|approach|in|for|to)\b))\b|它|^其/i;
const clauseEnd =
  /[,;:，；：—]| - | (?:because|since|before|after|when|unless|if|so|and|but|or|as|without|until|where) /i;

/** Whether the sentence means the same to someone who has not read what came before it. */
export function isSelfContained(sentence: string): boolean {
  const words = maskCodeSpans(sentence).replace(thisProject, "ours");
  const [firstClause = ""] = words.split(clauseEnd, 1);
  return !refersToContext.test(words) && !pronoun.test(firstClause);
}
