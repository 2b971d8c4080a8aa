import { expect, test } from "vitest";
import { tryEach } from "../../src/daemon-server/background/imports.ts";
import { AmsError } from "../../src/platform/errors.ts";

test.each([
  ["a project's own failure lets the later ones have their turn", "UNKNOWN_PROJECT", ["first", "last"]],
  ["a server that is away is waited for once", "DAEMON_UNAVAILABLE", ["first"]],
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
