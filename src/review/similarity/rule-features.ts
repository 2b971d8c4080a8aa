import { extractGist, type Gist } from "../../text/analysis/rewording.ts";
import { foldText } from "../../text/analysis/terms.ts";

// Extracts what tells two similar rules apart. Two statements can share nearly every word, look the same to a
// model, and still give different rules. In the lists below, `|` joins the spellings of one term.

/** Each line lists options of which a rule picks one. */
const optionFamilies = [
  "npm pnpm yarn bun",
  "pip poetry uv conda pipenv",
  "maven gradle bazel",
  "webpack vite esbuild rollup parcel",
  "jest vitest mocha",
  "pytest unittest",
  "cypress playwright selenium",
  "eslint biome oxlint",
  "react vue angular svelte",
  "express fastify koa",
  "django flask fastapi",
  "postgres|postgresql mysql mariadb sqlite mongodb|mongo dynamodb",
  "redis memcached",
  "kafka rabbitmq sqs nats",
  "aws gcp azure",
  "docker podman",
  "graphql grpc",
  "json yaml|yml toml xml",
  "esm commonjs|cjs",
  "tabs|制表符 spaces|空格",
  "camelcase|驼峰 snake_case|下划线 kebab-case pascalcase",
  "单引号 双引号",
  "rebase|rebased|变基 squash|squashed",
  "synchronous|synchronously|同步 asynchronous|asynchronously|异步",
  "before|之前 after|之后",
  "true false",
  "uppercase|大写 lowercase|小写",
  "ascending|升序 descending|降序",
  "english|英文 chinese|中文",
  "hourly|每小时 daily|nightly|每天 weekly|每周 monthly|每月",
  ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
    .map((day, position) => `${day}|${day}s|周${"一二三四五六日"[position]}|星期${"一二三四五六日"[position]}`)
    .join(" "),
];

/** Each line lists environments or platforms, which may each have a rule of their own. */
const environmentFamilies = [
  "production|prod|生产|线上 staging|预发 development|dev|开发环境 sandbox|沙箱 测试环境 local|locally|本地 ci",
  "windows macos linux ios android",
  "frontend|前端 backend|后端",
];

export interface Alternative {
  /** The first spelling. */
  readonly name: string;
  readonly family: number;
}

function buildLexicon(groups: readonly string[]): { pattern: RegExp; lookUp: Map<string, Alternative> } {
  const lookUp = new Map(
    groups.flatMap((members, family) =>
      members.split(" ").flatMap((member) => {
        const spellings = member.split("|");
        return spellings.map((spelling) => [spelling, { name: spellings[0] ?? "", family }] as const);
      }),
    ),
  );
  const spaced = [...lookUp.keys()].filter((spelling) => /^\w/.test(spelling));
  const unspaced = [...lookUp.keys()].filter((spelling) => !/^\w/.test(spelling));
  // A term does not match inside a file name such as `package.json`. In 每周五, the term is the day.
  const source = String.raw`(?<![\w.-])(?:${spaced.join("|")})(?![\w-]|\.\w)|(?!每周[一二三四五六日])(?:${unspaced.join("|")})`;
  return { pattern: new RegExp(source, "g"), lookUp };
}

/** The pattern expects lower-case text. */
export const alternatives = buildLexicon(optionFamilies);
const environments = buildLexicon(environmentFamilies);

/** Joins the environments and platforms that a lower-case text names into one key. */
export function environmentKeyOf(text: string): string {
  const names = text.match(environments.pattern)?.map((word) => environments.lookUp.get(word)?.name);
  return names ? [...new Set(names)].sort().join() : "";
}

/**
 * A model puts "oldest" as near to "newest" as "kept" to "stored", so only the words listed here count as synonyms.
 * The first spelling stands for the rest.
 */
const synonyms = [
  "run|runs|running|execute|executes|executed|executing",
  "store|stores|stored|keep|keeps|kept|save|saves|saved",
  "delete|deletes|deleted|remove|removes|removed",
  "require|requires|required|need|needs|needed",
  "use|uses|used|using|employ|utilise|utilize",
  "start|starts|starting|begin|begins|launch",
  "check|checks|checked|verify|verifies|verified",
  "change|changes|changed|modify|modifies|modified",
  "allow|allows|allowed|permit|permits|permitted",
  "write|written",
  "send|sent",
  "build|built",
  "make|made",
  "give|given",
  "take|taken",
  "choose|chosen",
  "folder|folders|directory|directories",
  "repository|repositories|repo|repos",
  "configuration|config",
  "database|db",
  "before|prior to|ahead of",
  "latest|newest|most recent",
  "oldest|earliest",
  "运行|执行",
  "保存|存储|存放",
  "删除|移除",
  "目录|文件夹",
  "修改|更改",
  "最新|最近",
].map((group) => ({
  canonical: group.slice(0, group.indexOf("|")),
  pattern: new RegExp(/^\w/.test(group) ? String.raw`\b(?:${group})\b` : group, "g"),
}));

/** Matches words that say which thing is picked, in what order, or when the rule does not apply. */
const qualifier =
  /\b(?:(?:most|least) \w+|(?:lat|old|high|low|long|short|larg|small|bigg|deep|shallow|near|clos|farth|fast|slow|cheap|few)est|(?:inner|outer|top)most|unless|except|otherwise|then by|only (?:if|when))\b|最[^好]|向[上下]|除[非外了]|否则/g;

export interface RuleFeatures {
  /** The gist, with each synonym in its canonical spelling. */
  readonly gist: Gist;
  readonly qualifiers: string;
  /** The tools and options that the statement names, each with its family. */
  readonly choices: ReadonlyMap<string, number>;
}

export function extractRuleFeatures(statement: string): RuleFeatures {
  const lower = foldText(statement).toLowerCase();
  const text = synonyms.reduce((result, { canonical, pattern }) => result.replace(pattern, canonical), lower);
  const choices = (text.match(alternatives.pattern) ?? []).flatMap((word) => alternatives.lookUp.get(word) ?? []);
  return {
    gist: extractGist(text),
    qualifiers: [...new Set(text.match(qualifier))].sort().join(),
    choices: new Map(choices.map(({ name, family }) => [name, family])),
  };
}

/** Whether two rules select differently, make different exceptions, or pick different members of one family. */
export function choosesDifferently(a: RuleFeatures, b: RuleFeatures): boolean {
  const familiesOnlyIn = (first: RuleFeatures, other: RuleFeatures) =>
    [...first.choices].flatMap(([name, family]) => (other.choices.has(name) ? [] : family));
  const familiesOfB = familiesOnlyIn(b, a);
  return a.qualifiers !== b.qualifiers || familiesOnlyIn(a, b).some((family) => familiesOfB.includes(family));
}

/**
 * Whether one rule swaps words of the other. A paraphrase changes words throughout, whereas a change in one place,
 * or in a sentence that mostly stays the same, makes a new rule.
 */
export function isSubstitution({ gist: a }: RuleFeatures, { gist: b }: RuleFeatures): boolean {
  const runsInA = countUnsharedRuns(a, b);
  const runsInB = countUnsharedRuns(b, a);
  if (runsInA === 0 || runsInB === 0) return false;
  const shared = [...a.terms].filter((term) => b.terms.has(term)).length;
  return runsInA + runsInB === 2 || (2 * shared) / (a.terms.size + b.terms.size) >= 0.75;
}

/** Counts the runs of consecutive terms that `gist` has and `other` lacks. */
function countUnsharedRuns(gist: Gist, other: Gist): number {
  const unshared = Array.from(gist.terms, (term) => !other.terms.has(term));
  return unshared.filter((isUnshared, position) => isUnshared && !unshared[position - 1]).length;
}
