// Things of which a rule picks one, and settings that tell two rules apart. `|` joins the spellings of one.

const families = [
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

const settings = [
  "production|prod|生产|线上 staging|预发 development|dev|开发环境 sandbox|沙箱 测试环境 local|locally|本地 ci",
  "windows macos linux ios android",
  "frontend|前端 backend|后端",
];

export interface Alternative {
  /** Its first spelling. */
  readonly name: string;
  readonly family: number;
}

function lexiconOf(groups: readonly string[]): { pattern: RegExp; lookUp: Map<string, Alternative> } {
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
export const alternatives = lexiconOf(families);
const settingWords = lexiconOf(settings);

/** The environments and platforms that a text in lower case names, as one key. */
export function settingOf(text: string): string {
  const names = text.match(settingWords.pattern)?.map((word) => settingWords.lookUp.get(word)?.name);
  return names ? [...new Set(names)].sort().join() : "";
}
