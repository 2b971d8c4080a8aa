import fc from "fast-check";
import { expect, test } from "vitest";
import { extractEntities, toEntityKey } from "../../src/text/analysis/entities.ts";
import { Sandbox } from "../support/sandbox.ts";

const notes = {
  "charges.md": "---\nentities: [PaymentGateway, 结算中心]\n---\n# Charges\n\nMoney moves twice a day.",
  "refunds.md": "# Refunds\n\nThey go back through `PaymentGateway`, in `src/billing/refund_job.ts`.",
  "signup.md": "# Sign-up\n\n`UserService.createUser` checks the address with Mailgun.",
  "lunch.md": "# Lunch\n\nThe gateway to the park is closed, and payment for lunch is in cash.",
};

test("declared entities come first, then identifiers, paths and names; ten at most", () => {
  const text =
    "Retries live in `src/a.ts:12` and retry_budget. The queue is Redis Streams, as of Monday. Then parseOrder() reads 「订单表」 from https://example.com/Some/pathName.";
  expect(extractEntities("A Title In Capitals", text, ["[[Billing]]"])).toEqual([
    "Billing",
    "src/a.ts",
    "retry_budget",
    "parseOrder",
    "订单表",
    "Redis Streams",
  ]);
  fc.assert(
    fc.property(fc.array(fc.stringMatching(/^[a-zA-Z_./` \n「」]{1,12}$/), { maxLength: 80, size: "max" }), (words) => {
      const keys = extractEntities("", words.join(" "), words.slice(0, 3)).map(toEntityKey);
      expect(new Set(keys).size).toBe(keys.length);
      expect(keys.length).toBeLessThanOrEqual(10);
    }),
  );
});

test.each([
  ["exactly", "PaymentGateway", ["charges.md", "refunds.md"]],
  ["in other words", "how does the payment gateway retry", ["charges.md", "refunds.md"]],
  ["by their start", "PaymentGate", ["charges.md", "refunds.md"]],
  ["by a part", "create user", ["signup.md"]],
  ["by a file's name", "refund_job.ts", ["refunds.md"]],
  ["in Chinese", "结算中心怎么对账", ["charges.md"]],
])("entities are matched %s, by their own retriever", async (_how, query, expected) => {
  const { json } = await new Sandbox(notes).ams("search", query, "--explain");
  const matched = json.diagnostics.results.filter(({ streams }) => streams.entities).map(({ path }) => path);
  expect(matched.sort()).toEqual(expected);
});

test("a name alone passes the relevance threshold, outranks a match of its words, and goes when its note changes", async () => {
  const box = new Sandbox(notes);
  expect(await box.paths("paymentgat", { phase: "P2" })).toEqual(["charges.md", "refunds.md"]);
  expect((await box.paths("payment gateway")).at(-1)).toBe("lunch.md");
  box.write({ "charges.md": "# Charges\n\nMoney moves twice a day." });
  expect(await box.paths("paymentgat", { phase: "P2" })).toEqual(["refunds.md"]);
});

test("a shared entity is an edge, but not to what has expired", async () => {
  const old = "---\nexpires_at: 2020-01-01\n---\nOnce, `PaymentGateway` was a script.";
  const box = new Sandbox({ ...notes, "old.md": old });
  const { nodes, edges } = (await box.ams("graph", "charges.md")).json;
  expect(nodes.map(({ path }) => path)).toEqual(["charges.md", "refunds.md"]);
  expect(edges).toEqual([{ from: nodes[0].id, to: nodes[1].id, kind: "entity", entity: "PaymentGateway" }]);
  expect((await box.run("graph", { target: "charges.md", depth: 3 })).edges).toHaveLength(1);
  expect((await box.ams("graph", "charges.md", "--no-entities")).json.edges).toEqual([]);
  expect((await box.run("related", { target: "charges.md" })).results.map(({ path }) => path)).toEqual(["refunds.md"]);
});
