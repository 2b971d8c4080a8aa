import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toAmsError } from "../../src/platform/errors.ts";
import { connect } from "../../src/platform/sqlite/connection.ts";
import { newFolder } from "../support/git.ts";

test.each([
  ["a folder that is gone", (path) => readdirSync(path)],
  ["a database whose folder is gone", (path) => connect(join(path, "a.sqlite"))],
  [
    "a damaged database",
    (path) => {
      writeFileSync(path, "noise ".repeat(200));
      connect(path).pragma("user_version");
    },
  ],
])("%s is a failure of storage, not of AMS", async (_, use) => {
  const failure = await Promise.resolve(join(newFolder(), "gone")).then(use).catch(toAmsError);
  expect(failure.code).toBe("STORAGE_FAILED");
});
