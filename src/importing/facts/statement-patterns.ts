// The patterns in which people say that something holds from now on. Each is tried on one short sentence.

import type { ExtractedFact } from "./fact.ts";

/** Turns a list of words into an alternation. An underscore stands for a space. */
const anyOf = (words: string) => `(?:${words.trim().split(/\s+/).join("|").replaceAll("_", " ")})`;
const pattern = (source: string) => new RegExp(source, "i");

/**
 * The verbs are listed because other words after "always" or "never" often make a complaint: "always fails", "never
 * mind".
 */
export const instructionVerb = `${anyOf(`
  add allow amend annotate answer apply ask assume avoid branch build bump bypass call cast catch change check clean
  close comment commit configure confirm convert copy create declare define delete deploy disable do document drop edit
  enable encode ensure escape explain export expose fetch follow force force-push format generate give go_through guess
  handle hard-?code hash ignore import include indent inline install introduce keep leave let lint list load lock log
  make mark mention merge mock modify mutate name open overwrite paginate pass pin place prefer prefix print publish
  pull push put quote raise read rebase reference regenerate release rely remove rename reply respond restart retry
  reuse review rewrite run(?!_into) sanitize save send set share ship sign skip sort specify squash start
  store suppress swallow tag talk target tell test throw touch treat trust update upgrade use validate verify wait work
  wrap write`)}\\b`;
const habitVerb = `${anyOf("use prefer deploy squash rebase commit push merge write keep store name pin indent follow")}\\b`;
const imperative = `(?:please |always |never |only |just |don't |do not |make sure (?:to |you )|(?:you|we) (?:should|must|will|need to) |I want you to |let's |we(?:'ll)? )*${instructionVerb}`;
const fromNowOn = "(?:from now on|from here on(?: out)?|going forward|moving forward|in (?:the )?future)";
const thisRepo = "(?:this|our) (?:repo|repository|project|codebase|code base|monorepo|team)";
const dont = "(?:don'?t|do not)";

const zhImperative =
  "(?:都|一律|统一|全部|必须|务必|一定要|不要|不准|不许|不能|别|禁止|只用|只能|请|记得|要先|[前后]先|默认|优先|改用)";
const zhVerb =
  "(?:用|使用|写|加|提交|推|改|修改|删|引入|创建|生成|运行|跑|放|把|在|往|直接|手动|自动|随便|擅自|硬编码|走|采用|通过)";

type StatementPatterns = readonly (readonly [ExtractedFact["kind"], RegExp])[];

export const englishPatterns: StatementPatterns = [
  ["decision", /^(?:we|the team)(?:'ve| have| has)? (?:decided|agreed) (?:to|on|that|against|not to) \S+ \S/i],
  ["decision", /^we(?:'ve| have|'re| are)? (?:settled|standardi[sz](?:ed|ing)) on \S+ \S/i],
  ["decision", /^we (?:chose|picked|went with|are going with) .+ (?:over|instead of|because|rather than|for) \S/i],
  ["decision", /^(?:final |design |team )?decision: \S+ \S+ \S/i],
  [
    "rule",
    pattern(
      `^(?:(?:you|we) (?:should|must) |make sure (?:to|you) |I want you to |let's )?(?:always|never(?: ever)?) ${instructionVerb} \\S`,
    ),
  ],
  ["rule", pattern(`^we (?:always|never|only) ${habitVerb} \\S`)],
  ["rule", pattern(`^${dont} ${instructionVerb} .+, ever\\b`)],
  ["rule", pattern(`^${dont} ever ${instructionVerb} \\S`)],
  ["rule", pattern(`^${fromNowOn}[,:]? (?:${imperative} \\S|(?:all|every|no) .+ (?:must|should|go|goes|needs?) )`)],
  ["rule", pattern(`^${fromNowOn}[,:]? (?:please |we )?(?:always|never|${dont}) \\S+ \\S`)],
  ["rule", pattern(`^${imperative} .+ ${fromNowOn}\\b`)],
  [
    "rule",
    pattern(
      `^(?:in|for|across) ${thisRepo},? (?:(?:we )?(?:always|never|only) ${instructionVerb}|(?:we )?(?:${dont} )?(?:use|prefer)) \\S`,
    ),
  ],
  ["rule", pattern(`^(?:whenever|every time|any time) you [^,]+, ${imperative} \\S`)],
  ["rule", pattern(`^(?:when|before|after|for|in) [^,]+, (?:always|never) ${instructionVerb} \\S`)],
  [
    "rule",
    /^(?:remember|keep in mind|for future reference|note for the future)(?: that(?= the | we | our | all | every |.* (?:is|are|must|uses?|needs?) )|[:,]) (?!to |when |I |you )\S+ \S+ \S/i,
  ],
  ["rule", pattern(`^remember to (?:always|never) ${instructionVerb} \\S`)],
  ["rule", /^(?:(?:as a |house |new |team )?rule[:,]|(?:our|the team's) (?:rule|convention|policy) is) \S+ \S+ \S/i],
  ["rule", /^(?!the |an? |your? |I )(?:\S+ ){1,4}must (?:always|never) \S+ \S/i],
  ["rule", /^I (?:always )?prefer .+ (?:over|rather than|instead of) \S/i],
  ["correction", pattern(`^(?:we use|${thisRepo} uses) .+(?:,? not| instead of|,? never| rather than) \\S`)],
  ["correction", pattern(`^we ${dont} (?:use|allow) .+(?: here\\b| in ${thisRepo}| any ?more|[,;] (?:we )?use )`)],
  ["correction", pattern(`^(?:we ${habitVerb}|${dont} use) .+ (?:in|across) ${thisRepo}\\b`)],
  ["correction", pattern(`^${dont} ${instructionVerb} .+ (?:any ?more|ever again)\\b`)],
  ["correction", /^stop (?:using|adding|writing|putting|creating|committing|suggesting) (?!the )\S/i],
  [
    "correction",
    pattern(
      `^I(?:'ve| have)? (?:already )?(?:told|keep telling) you,? (?:not to|never to|to (?:always|never)) ${instructionVerb} \\S`,
    ),
  ],
];

export const chinesePatterns: StatementPatterns = [
  ["decision", /^(?:我们|团队)(?:已经|最终|最后|已)?(?:决定|商定|约定|敲定)(?!了?[，。]|先|一下).{4}/],
  ["decision", /^(?:最终决定|最终选定|决定(?=[：:]|采用|使用|改用)).{5}/],
  [
    "rule",
    pattern(`^(?:以后|今后|往后|从现在(?:开始|起)|从今以后)[，,]?(?:[^，,]{0,20}[，,]?${zhImperative}|用|使用).{2}`),
  ],
  ["rule", /^(?:记住|牢记|切记)(?:[：:，,！ ]+|(?=我们|以后|所有|不要|永远|一定)).{6}/],
  ["rule", pattern(`^(?:永远|始终|一律|任何时候都?|绝对|千万)(?:不要|别|不能|不准|不许|都要|要)${zhVerb}.{2}`)],
  ["rule", /^(?:始终|一律)(?:使用|用|采用).{2}/],
  ["rule", pattern(`^(?:严禁|禁止)${zhVerb}(?!的).{2}`)],
  ["rule", /^(?!把|将|帮)[^，,]{2,16}一律(?:使用|用|采用|走|放|写|不).{2}/],
  ["rule", /^每次[^，,]{2,16}[前后时][，,]?(?:都要|都必须|必须|务必|一定要)(?!等|花|卡|重新|手动).{2}/],
  ["rule", /^(?:我们的?|本|这个)?(?:项目|仓库|团队)(?:里|中)?(?:统一|一律|只用|禁止|不允许|约定|规定).{3}/],
  ["correction", pattern(`^(?:不要|别|不许|不准)再${zhVerb}.{3}`)],
  ["rule", /^我们(?:统一|一律)(?:使用|用|采用).{2}/],
  ["correction", /^我们(?:项目)?(?:用的是|只用|用).{2,30}[，,]\s*(?:不是|不用|而不是|不要用).{2}/],
];

/** Every pattern contains one of these, so most prompts are ruled out by a single scan. */
export const triggerWords =
  /\b(?:always|never|ever|decided|agreed|settled|standardi[sz]|decision:|from (?:now|here) on|forward|future|whenever|time you|remember|in mind|rule|convention|policy|prefer|any ?more|stop \w+ing|t(?:old|elling) you|we (?:use|do|only|chose|picked|went|are going)|(?:this|our) (?:repo|project|code|monorepo|team))|决定|[商约敲选规]定|[以今往]后|从现在|记住|[牢切]记|永远|始终|一律|任何时候|绝对|千万|严禁|禁止|每次|统一|只用|不允许|[要别许准]再|我们/i;

/** What people say before they come to the point. */
export const preamble =
  /^(?:(?:no|nope|ok|okay|yes|yeah|also|and|but|so|oh|btw|actually|again|please|important|note(?! for)|fyi|wait|hey|thanks|one more thing|by the way)\b[\s,:!—-]*|(?:不对|不是|不|好的|好|对了|另外|还有|注意|嗯|错了)[，,：:！ ]+|请你?|你(?=以后|今后))+/i;

/** Marks a statement that holds for one task only, or is not yet meant. */
export const temporaryOrTentative =
  /\b(?:for now|right now|today|tonight|tomorrow|yesterday|yet|temporarily|for the moment|until (?:I|we|you)|(?:in|for) (?:the|your) (?:next|current)|maybe|perhaps|probably|might|I (?:think|guess|wonder)|not sure|lol|last (?:week|time|night)|future,? we(?: will|'ll)|line \d+|but (?:now|it|I|then|somehow))\b|暂时|这次|本次|今天|明天|昨天|先不|先别|再说|再看|可能|也许|或许|大概|要不要|是不是|能不能|怎么|为什么|有空|[吗呢么][。！]?$|都会|都是|都报|都失败|都不行/i;
