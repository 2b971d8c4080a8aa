import { expect, test } from "vitest";
import { toFailure } from "../../src/operations/failure.ts";

test.each([
  "The module '/a/better_sqlite3.node'\nwas compiled against a different Node.js version using\nNODE_MODULE_VERSION 115.",
  "Could not locate the bindings file. Tried:\n → /a/build/better_sqlite3.node",
])("SQLite that is not built for this Node gets the command that builds it: %#", (message) => {
  expect(toFailure(new Error(message))).toEqual({
    code: "INTERNAL",
    message: `better-sqlite3 is not built for Node ${process.versions.node}.`,
    fix: expect.stringMatching(/npm rebuild --prefix .+ better-sqlite3/),
  });
});
