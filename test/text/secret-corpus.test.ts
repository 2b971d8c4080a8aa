import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { redact } from "../../src/text/secrets/scan.ts";
import { furtherSecrets, leaks, lookAlikes, plantedSecrets, vendorTokens } from "./secret-corpus.ts";

const seeds = Array.from({ length: 10 }, (_, at) => 7919 * (at + 1));
const redacted = (text) => redact(text).text;

test("under 1% of the made-up secrets leak, and no setting leaks as a rule", () => {
  const leaked = seeds.map((seed) => plantedSecrets(seed).map((planted) => leaks(planted, redacted)));
  expect(leaked[0].length).toBeGreaterThanOrEqual(100);
  expect(leaked.flat().filter(Boolean).length / leaked.flat().length).toBeLessThan(0.01);
  const frequentLeaks = plantedSecrets(1).filter((_, at) => leaked.filter((round) => round[at]).length > 2);
  expect(frequentLeaks).toEqual([]);
});

test("with the further settings, some of which nothing marks as a secret, under 5% leak", () => {
  const all = seeds.flatMap((seed) => [...plantedSecrets(seed), ...furtherSecrets(seed)]);
  expect(all.filter((planted) => leaks(planted, redacted)).length / all.length).toBeLessThan(0.05);
});

test("a vendor's token is redacted whole, with no word for a credential near it", () => {
  const kept = seeds.flatMap(vendorTokens).filter((token) => redacted(`Try ${token}.`) !== "Try [REDACTED].");
  expect(kept).toEqual([]);
});

test.each([
  ["password: >\n  correct horse\n  battery staple\nnext: 1", "password: >\n  [REDACTED]\n\nnext: 1"],
  ["{password: TigerMountainBlue, user: ana}", "{password: [REDACTED], user: ana}"],
  ["postgres://app:123/abcDEF@db/shop", "postgres://app:[REDACTED]@db/shop"],
  ["db.example.com:5432:shop:bob:Zq8vLm2Xk5 is the line", "db.example.com:5432:shop:bob:[REDACTED] is the line"],
  [`METRICS_API=${"8f3a1c9d2b7e4f6a"}0c5d8e1b3a7f9c2d`, "METRICS_API=[REDACTED]"],
  [`-Dsonar.login=${"8f3a1c9d2b7e4f6a"}0c5d8e1b3a7f9c2d4e6a8b0c -X`, "-Dsonar.login=[REDACTED] -X"],
  ["log in with admin / Zq8vLm2Xk0!", "log in with admin / [REDACTED]"],
  [
    "| User | Password |\n|---|---|\n| bob | `Zq8vLm2Xk5` |\n| ana | required |\n\n| Id |\n|---|\n| Zq8vLm2Xk5 |",
    "| User | Password |\n|---|---|\n| bob | `[REDACTED]` |\n| ana | required |\n\n| Id |\n|---|\n| Zq8vLm2Xk5 |",
  ],
  [`DB_PASSWORD="it's a secret 42"`, 'DB_PASSWORD="[REDACTED]"'],
])("%j is redacted whole", (text, expected) => {
  expect(redacted(text)).toBe(expected);
});

test.each(["Password1", "admin1", "colour77pw", "root4me", "super-secret-1"])(
  "the weak password %s is redacted",
  (value) => {
    for (const setting of ["password: §", '{"password": "§"}', "the password is §", "密码是 §", "mysql -p§ shop"])
      expect(redacted(setting.replace("§", value))).toBe(setting.replace("§", "[REDACTED]"));
  },
);

test("an allowed value stays, though a second rule finds a part of it", () => {
  const value = `demo:${plantedSecrets(1)[0].secret}`;
  expect(redact(`API_KEY=${value}`, [value]).found).toEqual([]);
});

test("look-alikes are unchanged", () => {
  const texts = seeds.flatMap(lookAlikes);
  expect(texts.map(redacted)).toEqual(texts);
});

test("wrapped base64 holds no secret, though it spells words by chance", () => {
  const bytes = Array.from({ length: 3000 }, (_, at) => createHash("sha256").update(String(at)).digest());
  expect(redact(Buffer.concat(bytes).toString("base64").replace(/.{76}/g, "$&\n")).found).toEqual([]);
});

test("what follows a secret stays", () => {
  const rests = ["psql -h db -U app", "DB_PORT=5432", ";Encrypt=true", "&useSSL=true", "; theme=dark", "，别提交"];
  for (const rest of rests) {
    const planted = plantedSecrets(1).find(({ text }) => text.endsWith(rest));
    expect(redacted(planted.text)).toBe(planted.text.replace(planted.secret, "[REDACTED]"));
  }
});

test("a second scan finds nothing, however settings are joined", () => {
  const planted = plantedSecrets(3);
  const piece = fc.constantFrom(...planted.flatMap(({ text, secret }) => [text, secret]), ...lookAlikes(3));
  fc.assert(
    fc.property(fc.array(piece), fc.constantFrom(" ", "\n", ", ", "\n> ", ""), (pieces, separator) => {
      expect(redact(redacted(pieces.join(separator))).found).toEqual([]);
    }),
    { numRuns: 300 },
  );
});

test.each([
  "key=",
  "password: '",
  "密码",
  "token q7Zk3Vb9Xw2Lm5Rt8Hd4 ",
  "curl ",
  "Cookie: a=",
  "://a:@",
  "a.",
  "echo ",
])("a long run of %j does not hide what follows", (unit) => {
  const { text, secret } = plantedSecrets(1)[0];
  expect(redacted(`${unit.repeat(2e5 / unit.length)}\n${text}`)).not.toContain(secret);
});
