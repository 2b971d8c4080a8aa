import { isKind, type Kind, normaliseType } from "./kinds.ts";

// Guesses a statement's kind from its wording, by rule.

export interface Classification {
  readonly kind: Kind;
  /** How an experience ended, if its wording says so. */
  readonly outcome?: "success" | "failure";
}

/** Labels that may open a statement, as in "Gotcha: …", besides the kinds' own names. */
const kindsByLabel: Record<string, Kind> = {
  rule: "convention",
  gotcha: "pitfall",
  warning: "pitfall",
  lesson: "reflection",
  fact: "world_knowledge",
  entity: "entity_summary",
  决定: "decision",
  决策: "decision",
  约定: "convention",
  规范: "convention",
  规则: "convention",
  坑: "pitfall",
  注意: "pitfall",
  模式: "pattern",
  清单: "checklist",
  步骤: "procedure",
  流程: "procedure",
  经验: "experience",
  事实: "world_knowledge",
  信念: "belief",
  反思: "reflection",
  教训: "reflection",
  实体: "entity_summary",
};

/**
 * The first kind with a matching pattern wins. Procedures are hidden from searches, so their patterns need explicit
 * steps.
 */
const patternsByKind: [Kind, ...RegExp[]][] = [
  [
    "checklist",
    /^\s*[-*] \[[ x]\]|\bchecklist\b/im,
    /^before (you |we |each |every |any |a )?\w+.{0,40}\b(check|verify|confirm|make sure)\b/i,
    /检查清单|检查项|(上线|发布|发版|合并|提交|交付)之?前.{0,20}(检查|确认|核对)/,
  ],
  [
    "procedure",
    /(^|\s)1[.)、] ?\D.{3,400}\s2[.)、] ?\D/s,
    /^(how to|steps? (to|for))\b|^to \w+.{0,80}\bfirst\b.{1,300}\bthen\b/is,
    /第一步.{1,400}第二步|先.{1,80}(再|然后).{1,80}最后/s,
  ],
  [
    "reflection",
    /\b(lessons? learn(ed|t)|the lesson|in (hindsight|retrospect)|looking back|should have \w+(ed|en|t)\b|we keep \w+ing)/i,
    /反思|教训|复盘|回头看|回过头|本应该|早该/,
  ],
  [
    "belief",
    /\b((i|we) (think|believe|suspect|guess|feel)|probably|(seems?|appears?|tends?) to|it seems|my hunch|is likely)\b/i,
    /我们?(觉得|认为|猜|怀疑|感觉)|似乎|大概|多半|估计|可能是/,
  ],
  [
    "experience",
    /(^|\b(i|we) )(tried|attempted|experimented)\b|\b(yesterday|today|last (week|time)),? (i|we)\b/i,
    /尝试[了过把将用]|试[了过]|上次|昨天/,
  ],
  [
    "decision",
    /\b(decided|decision|chose|picked|agreed (on|to)|settled on|standardi[sz]ed on|(went|going) with|(switched|moved|migrated) (to|from)|we will use)\b/i,
    /决定|选用|选择了|改用|采用|敲定|迁移到|换成/,
  ],
  [
    "pitfall",
    /\b(beware|gotcha|watch out|careful|otherwise|or else|silently|fails?|breaks?|crash(es)?|hangs?|leaks?|deadlocks?|corrupts?|flaky|(does|do|will)( not|n['’]t) work|won['’]t work)\b/i,
    /坑|小心|当心|否则|不然|导致|报错|会(失败|崩溃|丢|卡|超时|乱码|死锁)/,
  ],
  [
    "convention",
    /\b(always|never|must|should|prefer|do not|don['’]t|avoid|convention)\b|^((we|please) )?(use|name|keep|put|write|run)\b/i,
    /必须|统一|一律|务必|不要|禁止|不得|不许|始终|总是|约定|规范|我们(使)?用/,
  ],
  [
    "pattern",
    /\b(pattern|idiom|a good way|the trick is|works well)\b|^(when|whenever|for|to) [^,]{3,100}, (use|wrap|call|add|try|put)\b/i,
    /模式|套路|做法|技巧|(时|的话)，?(可以|建议)/,
  ],
  [
    "entity_summary",
    /^(the )?(`[^`]+`|\w*[a-z][A-Z_.]\w+)( \w+)? (is responsible for|handles|owns|manages|is the (class|service|module|function))\b/,
    /^`?[\p{L}\w./-]{2,40}`?\s?(类|模块|服务)?负责/u,
  ],
];

const failureWords =
  /\b(fail(ed|s)?|broke|crashed|reverted|rolled back|worse|no (luck|effect)|(did|does)( not|n['’]t) (work|help))\b|失败|没用|不行|回滚|更[慢差糟]|无效/gi;
const successWords =
  /\b((?<!not |n['’]t )(worked|works|helped)|fixed|solved|succeeded|faster|passed)\b|成功|解决了|有效|更[快稳好]|通过了/gi;

/** Classifies an English or Chinese statement. A statement that matches nothing is treated as a fact. */
export function classify(statement: string): Classification {
  const text = statement.trim().slice(0, 2000);
  const kind = kindFromLabel(text) ?? kindFromWording(text) ?? "world_knowledge";
  return kind === "experience" ? { kind, outcome: detectOutcome(text) } : { kind };
}

function kindFromLabel(text: string): Kind | undefined {
  const label = normaliseType(/^[#* ]{0,4}([\p{L} _]{1,20})\*{0,2}[:：]/u.exec(text)?.[1] ?? "");
  if (isKind(label)) return label;
  return Object.hasOwn(kindsByLabel, label) ? kindsByLabel[label] : undefined;
}

function kindFromWording(text: string): Kind | undefined {
  return patternsByKind.find(([, ...patterns]) => patterns.some((pattern) => pattern.test(text)))?.[0];
}

/** The last word of success or failure in the text decides. */
export function detectOutcome(text: string): Classification["outcome"] {
  const findLast = (pattern: RegExp) => [...text.matchAll(pattern)].at(-1)?.index ?? -1;
  const lastFailure = findLast(failureWords);
  const lastSuccess = findLast(successWords);
  if (lastFailure === lastSuccess) return undefined;
  return lastFailure > lastSuccess ? "failure" : "success";
}
