import fc from "fast-check";
import { expect, test } from "vitest";
import { toPlainText } from "../../src/text/plain-text.ts";
import { findSecrets, redact } from "../../src/text/secrets/scan.ts";

// The values are built at run time, so that no scanner mistakes this file for a leak.
const noise = (length) => "q7Zk3Vb9Xw2Lm5Rt8Hd4".repeat(20).slice(0, length);

test.each([
  ['{"db_password":"@"}', "hunter2xyz"],
  ['{\\"db_password\\":\\"@\\"}', "hunter2xyz"],
  ["Authorization: Basic @", "dXNlcjpwYXNz"],
  ["curl -H 'Authorization: Bearer @' localhost", noise(24)],
  ["export API_KEY=@", noise(12)],
  ["export API_KEY=@", "abcdefghijklmnop"],
  ["export OPENAI_API_KEY='@'", "fake-api-key-123456"],
  ["数据库密码是 @", "fakepw9911"],
  ["把密码改为：@，明天生效", "88231907"],
  ["The password is @.", "Tr0ub4dor&3"],
  ["**Password:** `@`", "correcthorsebattery"],
  ["POSTGRES_PASSWORD=@", "supersecretvalue"],
  ["password: @", "correcthorsebattery"],
  ["password=@", "Summer.Rain2024"],
  ["OPENAI_KEY=@", noise(40)],
  ["AccountName=a;AccountKey=@;", `${noise(86)}==`],
  ["https://example.invalid/a?sv=1&sig=@", noise(44)],
  ['os.environ["API_KEY"] = "@"', noise(32)],
  ["Cookie: sessionid=@", noise(32)],
  ["密码改成了 @", "Abc#12345"],
  ...[
    "define('DB_PASSWORD', '@');",
    "<password>@</password>",
    "| password | @ |",
    "- name: DB_PASSWORD\n  value: @",
    "The password for the staging database is @",
    "The admin password was changed to @",
    "Use password `@` for staging",
    "mysql -u root -p@ shop",
    "curl -s -u admin:@ localhost",
    "sshpass -p '@' ssh box",
    "redis-cli -h cache -a @ ping",
    "docker login -u ana -p @",
    "CREATE USER a IDENTIFIED BY '@';",
    "machine example.invalid login ana password @",
  ].map((template) => [template, "S3cr3tPw9"]),
  ["see @", `LTAI${noise(20)}`],
  ["see @", `123456789:AA${noise(33)}`],
  ["mysql --password @ shop", "s3cr3tpw"],
  ["client_secret: @", "550e8400-e29b-41d4-a716-446655440000"],
  ["postgres://app:@\0db.internal/shop", "p4ss-w0rd"],
  ["令牌@已泄露", `ghp_${noise(36)}`],
  ["see @", `npm_${noise(36)}`],
  ["see @", `xoxb-1234567890-${noise(24)}`],
  ["see @", `shpat_${noise(32)}`],
  ["see @", `AKIA${noise(16).toUpperCase()}`],
  ["see @ # secretlint-disable-line", `lin_api_${noise(40)}`],
  ["see @", `eyJ${noise(17)}.eyJ${noise(30)}.${noise(43)}`],
  [`-----BEGIN RSA ${"PRIVATE"} KEY-----\n@\n-----END RSA PRIVATE KEY-----`, `${noise(64)}\n${noise(64)}\nAb==`],
])("the secret in %j is found, and only it", (template, secret) => {
  const fill = (value) => template.replace("@", () => value).replace("\0", "@");
  const lineEnds = secret.replace(/[^\n]/g, "");
  expect(redact(fill(secret)).text).toBe(fill(`[REDACTED]${lineEnds}`));
});

test.each([
  "rotate the password monthly",
  "The password is stored hashed, and the token is short-lived.",
  "密码是必填项，密码为 bcrypt 哈希，密钥是 AES256，令牌是 base64 编码。",
  "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b and 550e8400-e29b-41d4-a716-446655440000.",
  "sha256:a258b1942f2e5ae4fe32713c8495b502750dffdbbb8924c56ee5f987edb5965c",
  "export API_KEY=$API_KEY; export API_KEY=...; API_KEY=<your key>; API_KEY=your-api-key-here",
  "const token = await getToken2(user); password: string; apiKey: process.env.API_KEY2, token = oauth2Token",
  "max_tokens: 100000, secret: my-tls-secret, token: 'identifier', password: required, Password: argon2id",
  "Use Basic authentication or a Bearer token-based scheme.",
  "postgres://postgres:postgres@localhost and https://user:password@example.com and git@example.com:a/b.git",
  "The task-management-system-architecture-overview uses sk-learn-compatible-estimators-only.",
  "private_key: /etc/ssl/private/app2.pem, token: ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
  "The password is 12-character minimum.",
  "Fixed token: src/auth/token.ts:42; invalid token: ERR_JWT_EXPIRED_401; design token: color-primary-500",
  'secret: Uint8Array, "@octokit/auth-token": "4.0.0-beta.1", existingSecret: postgres-credentials-v2',
  "secret: prod/db/password-v2. The signing secret is projects/123/secrets/jwt-v2",
  "cache key: 3f786850e387550fdab836ed7e6dc881de23001b, key=user_id2, mysql -P3306 -p shop, the key is idempotency2",
])("%j passes", (text) => {
  expect(findSecrets(text)).toEqual([]);
});

test("the allow-list takes a value or a pattern, and nothing else", () => {
  const text = "password=demo-1234 password=demo-5678 password=real-1234";
  expect(findSecrets(text, ["demo-1234"])).toHaveLength(2);
  expect(redact(text, ["demo-*"]).text).toBe("password=demo-1234 password=demo-5678 password=[REDACTED]");
  expect(findSecrets(text, ["d*o*8", "demo", "*eal*eal*"])).toHaveLength(2);
});

test("what a terminal would hide is removed, so that it cannot split a secret", () => {
  const text = toPlainText("\x1b[31mpass\u200bword\x1b[0m=hunter\x1b]0;t\x07" + "2xyz\r\n\u202e👩‍💻");
  expect(text).toBe("password=hunter2xyz\n👩‍💻");
});

test("redacting keeps every line, and leaves nothing to find", () => {
  const piece = fc.oneof(
    fc.constantFrom("password=", "密码是", "Bearer ", `ghp_${noise(36)}`, noise(20), "\n", " ", '"'),
    fc.string({ unit: "grapheme" }),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const { text } = redact(pieces.join(" "));
      expect(text.split("\n")).toHaveLength(pieces.join(" ").split("\n").length);
      expect(text).not.toContain("ghp_q7");
    }),
  );
});

test.each(["sk-", "eyJ-", "xoxb-", "password=", "://a:", "a"])(
  "a megabyte of %j does not hide what follows",
  (unit) => {
    expect(redact(`${unit.repeat(1e6 / unit.length)}"ghp_${noise(36)}"`).text).not.toContain("ghp_q7");
  },
);

test("a private key is found behind its headers however its lines end, and headers alone are no key", () => {
  const begin = ["-----BEGIN RSA PRIVATE", "KEY-----"].join(" ");
  const body = noise(64);
  const lines = [begin, "Proc-Type: 4,ENCRYPTED", "Comment: for a.b: staging", "", body];
  for (const end of ["\n", "\r\n", "\\n"]) expect(redact(lines.join(end)).text).not.toContain(body.slice(0, 16));
  expect(redact(begin + "token: ".repeat(200)).found).toEqual([]);
});

const keyLines = (...headers) => [
  ["-----BEGIN RSA PRIVATE", "KEY-----"].join(" "),
  ...headers,
  ...[64, 64, 64].map(noise),
  "Zm9vYmFy==",
  "-----END RSA PRIVATE KEY-----",
];

test.each([
  ["indented", keyLines().join(`\n${" ".repeat(24)}`)],
  ["in JSON", JSON.stringify(keyLines("Proc-Type: 4,ENCRYPTED", "").join("\r\n"))],
  ["in JSON twice", JSON.stringify(JSON.stringify(keyLines().join("\n")))],
  ["quoted", keyLines().join("\n> ")],
  ["on one line", keyLines("Proc-Type: 4,ENCRYPTED").join(" ")],
])("a private key that is %s is found, with or without its end", (_, text) => {
  expect(redact(text).text).not.toMatch(/q7Zk|Hd4|Zm9v/);
  expect(redact(text.slice(0, text.indexOf("Zm9v"))).text).not.toMatch(/q7Zk|Hd4/);
});

test.each([
  ["commented out", keyLines().join("\n// ")],
  ["numbered", keyLines().reduce((text, line, at) => `${text}   ${at + 1}→${line}\n`, "")],
  ["joined in code", keyLines().join('\\n" +\n  "')],
  ["behind a path", keyLines(String.raw`Comment: from C:\new\keys`, "").join("\n")],
])("a whole private key that is %s is found", (_, text) => {
  expect(redact(text).text).not.toMatch(/q7Zk|Hd4|Zm9v/);
  expect(redact(text).text).toContain("-----END RSA");
});

test("talk about a key's first and last lines is no key, and a megabyte of them does not hide what follows", () => {
  const begin = keyLines()[0];
  const end = keyLines().at(-1);
  const talk = `Strip ${begin} first, as commit 3f786850e387550fdab836ed7e6dc881de23001b does with each of the files that it reads, and then ${end}`;
  expect(findSecrets(talk)).toEqual([]);
  for (const unit of [begin, `${begin}a:${" ".repeat(50)}`, `${begin}${noise(400)}${" ".repeat(300)}.a${end}`])
    expect(redact(`${unit.repeat(1e6 / unit.length)}"ghp_${noise(36)}"`).text).not.toContain("ghp_q7");
});
