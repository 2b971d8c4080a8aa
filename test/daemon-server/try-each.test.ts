import { expect, test } from "vitest";
import { tryEach } from "../../src/daemon-server/background/imports.ts";
import { AmsError } from "../../src/platform/errors.ts";

test.each([
  ["one project's failure does not stop the later steps", "UNKNOWN_PROJECT", ["first", "last"]],
  ["an unreachable server is waited for only once", "DAEMON_UNAVAILABLE", ["first"]],
])("%s", async (_, code, expected) => {
  const done = [];
  const steps = [
    async () => done.push("first"),
    () => Promise.reject(new AmsError(code, "the cause", "")),
    () => Promise.reject(new Error("a later one")),
    async () => done.push("last"),
  ];
  await expect(tryEach(steps)).rejects.toThrow("the cause");
  expect(done).toEqual(expected);
});
