import { execFileSync } from "node:child_process";
import { chmodSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { connect } from "../../../src/platform/sqlite/connection.ts";
import { claudeRows, codexRows, jsonLines, put } from "../../support/transcripts.ts";
import {
  claudePath,
  codexPath,
  cursorUser,
  dshRows,
  expectedLines,
  homeWith,
  newHome,
  opencodePath,
  steps,
  zstdFrame,
} from "./fixtures.ts";
import { linesOf, readHome } from "./read-home.ts";

const dshPath = ".dsh/sessions/a/chat/session.jsonl";

describe.each([
  [claudePath, claudeRows(steps)],
  [codexPath, codexRows(steps)],
  [dshPath, dshRows],
])("%s", (path, rows) => {
  const [whole, start, rest] = [rows, rows.slice(0, 1), rows.slice(1)].map(jsonLines);
  const withLongLine = (megabytes) => `${start}{"type":"novel","text":"${"x".repeat(megabytes << 20)}"}\n${rest}`;

  test.each([
    ["a torn last line", () => `${whole}{"type":"us`, /cut short/],
    ["a 50 MB line", () => withLongLine(50), /^line 2 is over the limit/],
    ["a 3 MB line of an unknown type", () => withLongLine(3), /^novel$/],
    [
      "invalid UTF-8",
      () => Buffer.concat([Buffer.from(start), Buffer.from([0xff, 0xe9, 10]), Buffer.from(rest)]),
      /^line 2 /,
    ],
    ["no last newline", () => whole.trimEnd(), /^$/],
    ["a BOM and CRLF", () => `\ufeff${whole.replaceAll("\n", "\r\n")}`, /^$/],
    ["UTF-16", () => Buffer.from(`\ufeff${whole}`, "utf16le"), /^$/],
  ])("%s loses no other record", async (_, content, expectedReport) => {
    const home = newHome();
    put(home, path, content());
    const { chats, skipped, unknown } = await readHome(home);
    expect(chats.map(linesOf)).toEqual([expectedLines]);
    expect([...skipped, ...unknown].join()).toMatch(expectedReport);
  });

  test("an empty file is not a source, and no content makes the reader throw", async () => {
    const home = newHome();
    put(home, path, "");
    expect(await readHome(home)).toMatchObject({ stamps: [], skipped: [] });
    const property = fc.asyncProperty(
      fc.constantFrom("", "28b52ffd", "fffe"),
      fc.uint8Array(),
      async (magic, bytes) => {
        put(home, path, Buffer.concat([Buffer.from(magic, "hex"), bytes]));
        expect((await readHome(home)).thrown).toEqual([]);
      },
    );
    await fc.assert(property);
  });
});

test("a torn zstd frame loses only its own records", async () => {
  const home = newHome();
  put(
    home,
    `${dshPath}.zstd`,
    Buffer.concat([zstdFrame(jsonLines(dshRows)), zstdFrame(jsonLines(dshRows)).subarray(0, 30)]),
  );
  const { chats, skipped } = await readHome(home);
  expect([chats.map(linesOf), skipped]).toEqual([[expectedLines], ["its last zstd frame is cut short"]]);
});

test("a bad cell, a locked database and a damaged one are reported", async () => {
  const home = homeWith("opencode database");
  const db = connect(join(home, opencodePath));
  db.exec("INSERT INTO part VALUES ('a', 'm0', 'chat', 0, '{'), ('b', 'm0', 'chat', 0, zeroblob(17 << 20))");
  const { chats, skipped } = await readHome(home);
  expect(chats.map(linesOf)).toEqual([expectedLines]);
  expect(skipped.join()).toMatch(/not a JSON object.*over the limit/);
  db.exec("BEGIN EXCLUSIVE");
  expect((await readHome(home)).thrown.join()).toMatch(/locked/);
  db.close();
  put(home, opencodePath, "no database ".repeat(100));
  expect((await readHome(home)).thrown.join()).toMatch(/damaged/);
});

test("a database that is cut short inside a long cell is reported", async () => {
  const home = homeWith("cursor editor", (row) => (row.toolFormerData ? { ...row, text: "a ".repeat(100_000) } : row));
  const path = join(home, cursorUser, "globalStorage/state.vscdb");
  truncateSync(path, statSync(path).size - 2000);
  const { thrown, skipped } = await readHome(home);
  expect([...thrown, ...skipped].join()).toMatch(/cut short/);
});

test.skipIf(process.platform === "win32")("a pipe and a loop of links are reported", async () => {
  const home = homeWith("claude");
  execFileSync("mkfifo", [join(home, claudePath, "../pipe.jsonl")]);
  symlinkSync("loop.jsonl", join(home, claudePath, "../loop.jsonl"));
  const { chats, skipped } = await readHome(home);
  expect([chats.length, skipped.sort()]).toEqual([1, ["a symbolic link that leads in a circle", "not a regular file"]]);
});

/** File permissions do not bind root, so root runs the work as the user `nobody`. */
async function withoutRoot(work) {
  if (process.geteuid() !== 0) return work();
  process.seteuid(65534);
  try {
    return await work();
  } finally {
    process.seteuid(0);
  }
}

test.skipIf(process.platform === "win32")("a folder that cannot be entered is reported", async () => {
  const home = homeWith("claude");
  const projectFolder = dirname(join(home, claudePath));
  // The test's temporary folders are private, so they are opened up for that user.
  for (let folder = projectFolder; folder.startsWith(tmpdir()); folder = dirname(folder)) chmodSync(folder, 0o755);
  expect((await withoutRoot(() => readHome(home))).skipped).toEqual([]);
  chmodSync(projectFolder, 0);
  const { skipped } = await withoutRoot(() => readHome(home));
  chmodSync(projectFolder, 0o700);
  expect(skipped).toEqual(["permission denied"]);
});
