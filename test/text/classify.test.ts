import { expect, test } from "vitest";
import { classify } from "../../src/text/notes/classify.ts";

test.each([
  ["decision", "We chose Postgres over Mongo for billing", "我们决定用 Postgres 存账单"],
  ["convention", "Always run the linter before a commit", "提交信息必须用英文"],
  ["pitfall", "The importer silently drops rows with a BOM", "PowerShell 默认按 GBK 解析脚本，会导致乱码"],
  ["pattern", "When a call may be retried, wrap it in withIdempotency", "批量写入时，可以用事务包起来"],
  ["checklist", "Before releasing, check the changelog and the migrations", "上线前要检查数据库迁移"],
  ["procedure", "To restore a backup, first stop the daemon and then unpack it", "先停服务，再备份，最后升级"],
  ["experience", "I tried raising the timeout and it did not help", "尝试了加大连接池，压测更稳"],
  ["world_knowledge", "Postgres 16 has gen_random_uuid built in", "Node 20 没有内置 zstd"],
  ["belief", "The slowdown is probably in the serializer", "我觉得 gRPC 更可靠"],
  ["reflection", "In hindsight we should have picked the database earlier", "教训：应尽早确定数据库"],
  ["entity_summary", "`UserService` is responsible for sign-up and roles", "PaymentGateway 负责扣款和退款"],
])("%s, in English and Chinese", (kind, ...texts) => {
  expect(texts.map((text) => classify(text).kind)).toEqual([kind, kind]);
});

test("a label outranks the wording, and an experience ends as it says last", () => {
  expect(classify("**Pitfall:** we decided too late").kind).toBe("pitfall");
  expect(classify("constructor: never call it twice").kind).toBe("convention");
  expect(classify("Upgrade from 1.2 to 2.0 needs Node 20").kind).toBe("world_knowledge");
  expect(classify("We tried a retry, which failed, and then a lock, which worked").outcome).toBe("success");
  expect(classify("We tried a lock and it hasn't worked, so we reverted").outcome).toBe("failure");
  expect(classify("We tried a lock").outcome).toBeUndefined();
});
