import { extractGist, type Gist } from "../../text/analysis/rewording.ts";
import { foldText } from "../../text/analysis/terms.ts";

// Things of which a rule picks one, and settings that tell two rules apart. `|` joins the spellings of one.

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
    .map((day, at) => `${day}|${day}s|周${"一二三四五六日"[at]}|星期${"一二三四五六日"[at]}`)
    .join(" "),
];

const environmentFamilies = [
  "production|prod|生产|线上 staging|预发 development|dev|开发环境 sandbox|沙箱 测试环境 local|locally|本地 ci",
  "windows macos linux ios android",
  "frontend|前端 backend|后端",
];

export interface Alternative {
  /** Its first spelling. */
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
  // Not as part of a file's name, such as `package.json`. In 每周五, the choice is the day.
  const source = String.raw`(?<![\w.-])(?:${spaced.join("|")})(?![\w-]|\.\w)|(?!每周[一二三四五六日])(?:${unspaced.join("|")})`;
  return { pattern: new RegExp(source, "g"), lookUp };
}

/** For text in lower case. */
export const alternatives = buildLexicon(optionFamilies);
const environments = buildLexicon(environmentFamilies);

/** The environments and platforms that a text in lower case names, as one key. */
export function environmentKeyOf(text: string): string {
  const names = text.match(environments.pattern)?.map((word) => environments.lookUp.get(word)?.name);
  return names ? [...new Set(names)].sort().join() : "";
}

// Two statements can share nearly every word, and all their meaning to a model, and still give different rules. A model
// puts "oldest" as near to "newest" as "kept" to "stored", so only these words are taken to stand for one another.

/** `|` joins the spellings of one, and the first stands for all. */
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
  ...["write|written", "send|sent", "build|built", "make|made", "give|given", "take|taken", "choose|chosen"],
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
  usual: group.slice(0, group.indexOf("|")),
  pattern: new RegExp(/^\w/.test(group) ? String.raw`\b(?:${group})\b` : group, "g"),
}));

/** They say which one is taken, in what order, or when the rule does not hold. */
const qualifier =
  /\b(?:(?:most|least) \w+|(?:lat|old|high|low|long|short|larg|small|bigg|deep|shallow|near|clos|farth|fast|slow|cheap|few)est|(?:inner|outer|top)most|unless|except|otherwise|then by|only (?:if|when))\b|最[^好]|向[上下]|除[非外了]|否则/g;

export interface RuleFeatures {
  /** With one spelling for synonyms. */
  readonly gist: Gist;
  readonly qualifiers: string;
  /** The tools and options that it names, each with its family. */
  readonly choices: ReadonlyMap<string, number>;
}

export function extractRuleFeatures(statement: string): RuleFeatures {
  const lower = foldText(statement).toLowerCase();
  const text = synonyms.reduce((so, { usual, pattern }) => so.replace(pattern, usual), lower);
  const choices = (text.match(alternatives.pattern) ?? []).flatMap((word) => alternatives.lookUp.get(word) ?? []);
  return {
    gist: extractGist(text),
    qualifiers: [...new Set(text.match(qualifier))].sort().join(),
    choices: new Map(choices.map(({ name, family }) => [name, family])),
  };
}

/** Whether they select differently, make different exceptions, or pick different members of one family. */
export function choosesDifferently(a: RuleFeatures, b: RuleFeatures): boolean {
  const familiesOnlyIn = (one: RuleFeatures, other: RuleFeatures) =>
    [...one.choices].flatMap(([name, family]) => (other.choices.has(name) ? [] : family));
  const ofB = familiesOnlyIn(b, a);
  return a.qualifiers !== b.qualifiers || familiesOnlyIn(a, b).some((family) => ofB.includes(family));
}

/** A paraphrase changes words all over. Other words in one place, or in a sentence that mostly stays, are a new rule. */
export function isSubstitution({ gist: a }: RuleFeatures, { gist: b }: RuleFeatures): boolean {
  const [ofA, ofB] = [countUnsharedRuns(a, b), countUnsharedRuns(b, a)];
  const shared = [...a.terms].filter((term) => b.terms.has(term)).length;
  return ofA > 0 && ofB > 0 && (ofA + ofB === 2 || (2 * shared) / (a.terms.size + b.terms.size) >= 0.75);
}

/** How many runs of terms the other lacks. */
function countUnsharedRuns(one: Gist, other: Gist): number {
  const isOwn = Array.from(one.terms, (term) => !other.terms.has(term));
  return isOwn.filter((own, at) => own && !isOwn[at - 1]).length;
}
