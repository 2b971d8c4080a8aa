import fc from "fast-check";
import { expect, test } from "vitest";
import { extractLastingStatements } from "../../src/importing/facts/statements.ts";

// The sentences are model-written and model-labelled.
const lines = (text) => text.trim().split(/\n\s*/);

const lastingStatements = {
  rule: lines(`
    Always use pnpm, never npm.
    never commit directly to main
    Never edit files under dist/, they are generated.
    From now on, write commit messages in English.
    Going forward all new endpoints must have an integration test.
    Use UTC for every timestamp from now on.
    Don’t ever force-push to a shared branch.
    You should always run \`make lint\` before you push.
    Whenever you change the schema, regenerate the client.
    When adding a dependency, always pin the exact version.
    Remember that the staging database is shared with the mobile team.
    In this repo we use tabs for indentation.
    Migrations must never be edited after they are merged.
    I prefer small functions over long comments.
    Our convention is snake_case for column names.
    dont ever push without asking
    I want you to always write tests first
    Note for the future: the API allows 100 requests a minute.
    以后提交前先跑测试
    我们统一用 pnpm
    From now on always feed the cache from the replica.
    We always squash before merging.
    以后都用 pnpm，不要用 npm。
    以后提交信息一律用中文写。
    从现在开始，所有接口都必须加鉴权。
    记住：生产数据库只能通过跳板机访问。
    永远不要直接推送到 main 分支。
    每次提交前都要跑一遍单元测试。
    金额一律用整数分存储。
    本项目统一使用 ESM 模块。`),
  correction: lines(`
    We use vitest, not jest.
    Stop adding comments to every line.
    Don't use moment.js anymore.
    We don't use default exports here.
    I told you not to touch the vendor folder.
    不要再用 any 类型了。
    我们用的是 PostgreSQL，不是 MySQL。`),
  decision: lines(`
    We decided to use Postgres for billing.
    We've agreed on trunk-based development.
    We chose Fastify over Express because of its schema support.
    Decision: invoices are immutable once sent.
    我们决定用 Redis 做会话存储。
    最终决定采用 gRPC 做内部通信。`),
};

const otherSentences = lines(`
  It always fails on CI.
  I never saw that error before.
  Never log this
  Always add a test for this bug
  Never mind, I found the bug.
  Always the same error with the webhook.
  always returns null when the cart is empty
  Never run into anything like it.
  We never get a response from the server.
  We never call close on the socket, hence the leak.
  Should we always use pnpm?
  Always use this one.
  Never do that again.
  Never use it in production.
  From now on do it like that.
  We decided to go with option B.
  We decided to skip the tests for now.
  We haven't decided on a database yet.
  Remember to push when you are done.
  Remember when the build took ten minutes
  Remember that bug we fixed last week in the parser.
  Don't change the tests.
  Don't commit yet.
  Use a map instead of a list.
  Stop the server and run the tests.
  Stop using the debugger and read the log.
  Fix the login bug and add a test.
  The function should never return null.
  Make the header always stay on top.
  Add a rule to the linter for unused imports.
  In the future we might move to Kubernetes.
  In the future we will add more payment providers.
  Always show the spinner while the list loads.
  Always return 404 when the user is missing.
  Find all usages of lodash in this repo.
  Write a README in this repo.
  Keep looking for the leak in this codebase.
  In this repo, remove the unused imports.
  Always use the token [REDACTED] for staging.
  ERROR 12:00:01 never retry a closed connection
  // Always use the cached value
  > Never commit to main.
  Translate to French: Always use fresh eggs.
  The docs say: never call setState in render.
  The banner should read "Never share your password. Always use two factors."
  以后再说吧。
  以后都用这个。
  以后可能要用 Redis。
  以后都用 pnpm 吗
  升级以后都报错了。
  以后都会出现空指针。
  记住密码功能有问题，帮我修一下。
  记住我选项点了没反应。
  不要再这样写了。
  这次不要再改测试了。
  每次启动时都要等很久。
  总是报错，帮我看看。
  禁止使用的按钮应该变灰。
  我们决定先看一下日志。`);

test.each(Object.entries(lastingStatements))("finds each %s, in the person's words", (kind, sentences) => {
  expect(sentences.map(extractLastingStatements)).toEqual(sentences.map((quote) => [{ kind, quote }]));
});

test("ignores questions, reports, one task's instructions and fragments", () => {
  expect(otherSentences.filter((sentence) => extractLastingStatements(sentence).length > 0)).toEqual([]);
});

test("takes the statement out of a longer prompt, with the sentence that completes it", () => {
  const prompt = "The build is red. No, never use npm. Use pnpm instead. Now fix the test.\n好的，以后都用中文回答。";
  expect(extractLastingStatements(prompt).map(({ quote }) => quote)).toEqual([
    "never use npm. Use pnpm instead.",
    "以后都用中文回答。",
  ]);
});

test.each([
  "```\nAlways use pnpm, never npm.\n```",
  "Here is the log output:\nAlways use pnpm, never npm.",
  "User: hello\nAlways use pnpm, never npm.\nAssistant: fine",
  "You are a careful reviewer.\nAlways use pnpm, never npm.",
  `${"A pasted page of text. ".repeat(200)}\nAlways use pnpm, never npm.`,
])("pasted text gives no statement (%#)", (text) => {
  expect(extractLastingStatements(text)).toEqual([]);
});

test("a quote is always a part of the text", () => {
  const words = [...Object.values(lastingStatements).flat(), ...otherSentences].flatMap((sentence) =>
    sentence.split(" "),
  );
  const piece = fc.oneof(fc.constantFrom(...words, "\n", "```", "no, "), fc.string({ unit: "binary" }));
  const text = fc
    .tuple(fc.constantFrom(...lastingStatements.rule), fc.array(piece, { maxLength: 12 }), fc.constantFrom(1, 10, 3000))
    .map(([start, pieces, times]) => `${start} ${pieces.join(" ").repeat(times)}`.slice(0, 19_000));
  const property = fc.property(text, (text) => {
    for (const { quote } of extractLastingStatements(text))
      expect(text.replace(/\s+/g, "")).toContain(quote.replace(/\s+/g, ""));
  });
  fc.assert(property, { numRuns: 2000 });
});
