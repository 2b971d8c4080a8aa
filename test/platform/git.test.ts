import { expect, test } from "vitest";
import { parseBatchBlobs } from "../../src/platform/git.ts";

test("a folder or a missing name in a batch does not shift the blobs after it", () => {
  const output = "a1 tree 4\nx\ny\n\nHEAD:no such.md missing\nb2 blob 0\n\nc3 blob 4\none\n\n";
  expect(parseBatchBlobs(Buffer.from(output)).map((blob) => blob?.toString())).toEqual([
    undefined,
    undefined,
    "",
    "one\n",
  ]);
});
