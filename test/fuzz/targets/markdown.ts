import assert from "node:assert/strict";
import { extractEntities } from "../../../src/text/analysis/entities.ts";
import { parseChat, renderHeader, renderTurn } from "../../../src/text/chat/chat-file.ts";
import { turnKinds } from "../../../src/text/chat/turn.ts";
import { maxChunkBytes } from "../../../src/text/chunks.ts";
import { decodeText } from "../../../src/text/encoding.ts";
import { findMarkedSections, renderMarkedItem } from "../../../src/text/markdown/markers.ts";
import { mergeNote } from "../../../src/text/merge/merge-note.ts";
import { findCitedPaths } from "../../../src/text/notes/citations.ts";
import { parseChatNote, parseNote } from "../../../src/text/notes/note.ts";
import { toPlainText } from "../../../src/text/plain-text.ts";
import { findSecrets, redact } from "../../../src/text/secrets/scan.ts";
import { stripPrivate } from "../../../src/text/secrets/screen.ts";
import { assertNoCrashMessages, unlessRefused } from "../assertions.ts";
import { expandDeepNesting } from "../mutator.ts";

const path = "users/dev/memory/auth.md";
const head = "---\ntitle: Auth\ntags: [login, 鉴权]\ndate: 2026-03-10\nrelated: [[Sessions]]\n---\n";
const prose =
  "# Auth\n\nSee [the design](../design.md), [[Tokens|them]] and `src/auth.ts`. #security\n\n- one\n- two\n";
const items = ["a1", "b2"].map((id) =>
  renderMarkedItem({ id, date: "2026-03-10" }, `## Rule ${id}\n\nTokens last a day.`),
);
const wholeNote = [head, prose, "```ts\nlogin();\n```\n", "| a | b |\n|---|---|\n| 1 | 2 |\n", ...items].join("\n");

export const markdown = {
  words: [
    ...["# ", "\n## h%d\n", "\n---\n", "\n===\n", "> ", "- ", "1. ", "    ", "|", "#tag%d ", "[a%d]: b\n", "[[n%d]] "],
    ...[
      "![",
      "](",
      "&amp;",
      "%",
      "../",
      "a/",
      "a.b",
      "line %d\n",
      "\n\n",
      "<!-- ams:item ",
      "\n<!-- ams:item {} -->\n",
    ],
  ],
  pairs: [
    ...["[ ]", "[[ ]]", "( )", "* *", "_ _", "` `", "< >", "{# }", "<!-- -->"].map((pair) => pair.split(" ")),
    ["\n```\n", "\n```\n"],
    ['\n<!-- ams:item {"id":"%d"} -->\n', "\n<!-- /ams:item -->\n"],
  ],
};
export const yaml = {
  words: [
    ": ",
    "\nk%d: v",
    "\n- ",
    "- ",
    "? ",
    "&a ",
    "*a ",
    "!!",
    "#",
    " #a",
    "|\n",
    ",",
    "\n  ",
    " = ",
    "a.",
    "<<: ",
  ],
  pairs: ["[ ]", "{ }", "{a: }", "[[ ]]", '" "', "' '"].map((pair) => pair.split(" ")),
  maxLength: 60_000,
};

/** Decodes a file as indexing does. */
const decode = (text) => unlessRefused(() => decodeText(Buffer.from(text)).text) ?? "";

function assertValid({ items, warnings }, text) {
  const lineCount = text.split("\n").length;
  assertNoCrashMessages(warnings);
  for (const { id, title, chunks, date } of items) {
    assert.ok(id && typeof title === "string" && chunks.length > 0, "an item has an id, a title and a chunk");
    assert.ok(!date || !Number.isNaN(Date.parse(date)), `${date} is a date`);
    for (const { text, lines } of chunks) {
      assert.ok(lines[0] >= 1 && lines[0] <= lines[1] && lines[1] <= lineCount, "a chunk's lines are in the file");
      assert.ok(Buffer.byteLength(text) <= maxChunkBytes, "a chunk is within its limit");
    }
  }
}

export const note = {
  make: (mutator) => mutator.text(mutator.pick([wholeNote, prose, items[0]]), markdown),
  check(input) {
    const text = decode(input);
    const parsed = parseNote(text, path, { markers: true });
    assertValid(parsed, text);
    for (const { title, chunks } of parsed.items) extractEntities(title, chunks[0].text);
    findCitedPaths(text);
    const sections = findMarkedSections(renderMarkedItem({ id: "x" }, text).split("\n"), assert.fail);
    assert.equal(sections.length, 1, "no text passes for a marker");
  },
};

export const frontMatter = {
  make(mutator) {
    const [fence, fields] = mutator.pick([
      [
        "---",
        "title: Fix #42\ntags: [a, b]\ndate: 2026-03-10\nexpires_at: 2027-01-01\naliases:\n  - x\nrelated: [[A]]",
      ],
      ["---", "a: &a [x, y]\nb: &b [*a, *a]\ntype: decision\nstatus: active\npinned: true\nsupersedes: b2"],
      [
        "---",
        "confidence: 80%\nentities: a, b\nfiles: src/a.ts\ncited: a.ts@12\nverified: 7 May 2023\ndescription: Why",
      ],
      ["+++", 'title = "Auth"\ndate = 2026-03-10T12:00:00Z\n[taxonomies]\ntags = ["a"]'],
    ]);
    return `${fence}\n${mutator.text(fields, yaml)}\n${fence}\nText.\n`;
  },
  check: (input) => assertValid(parseNote(decode(input), path, { markers: true }), decode(input)),
};

const markerFields = {
  id: "a1",
  title: "Rule",
  description: "Why",
  date: "2026-03-10",
  expires_at: "7 May 2027",
  type: "decision",
  tags: ["a b"],
  aliases: ["x"],
  related: "[[A]]",
  confidence: "80%",
  entities: "a, b",
  files: "a.ts",
  project: "p",
};

export const marker = {
  make(mutator) {
    const fields = expandDeepNesting(JSON.stringify(mutator.data(markerFields, { ...yaml, maxLength: undefined })));
    return `<!-- ams:item ${fields} -->\nText.\n<!-- /ams:item -->\n`;
  },
  check: frontMatter.check,
};

export const merge = {
  make(mutator) {
    const mine = mutator.text(wholeNote, markdown);
    const base = mutator.pick([wholeNote, `${mine}\nOld.\n`]);
    const theirs = mutator.pick([wholeNote, mine]);
    return { base, mine, theirs: mutator.text(theirs, markdown) };
  },
  check(versions) {
    assert.equal(typeof mergeNote(versions, path, "both"), "string", "keeping both sides never conflicts");
    const oneSided = { ...versions, theirs: versions.base };
    assert.equal(typeof mergeNote(oneSided, path), "string", "a change on one side never conflicts");
  },
};

const header = renderHeader({ agent: "claude", session_id: "s", title: "Login", date: "2026-03-10T12:00:00.000Z" });
const turnGrammar = { ...markdown, words: ["\n## User\n", "\n## Edit · 2026-13-45T", "\\", "\n\\## User", "\n    "] };

export const chat = {
  make(mutator) {
    const at = "2026-03-10T12:00:00.000Z";
    const kind = mutator.choose(turnKinds);
    const renderChat = (text) => header + [text, "Yes."].map((text) => renderTurn({ kind, at, text })).join("");
    if (mutator.below(2)) return { file: mutator.text(renderChat(prose), turnGrammar) };
    const turnText = toPlainText(mutator.text(prose, turnGrammar)).trim() || "Well?";
    return { file: renderChat(turnText), turnText };
  },
  check({ file, turnText }) {
    const text = decode(file);
    const parsed = parseChatNote(text, path);
    if (parsed) assertValid(parsed, text);
    if (!turnText) return;
    const { turns } = parseChat(file);
    assert.ok(turns.length === 2 && turns[0].text === turnText, "a turn reads back as it was written");
  },
};

// The token is built in halves, so that no scanner takes this file for a leak.
const token = ["ghp", "Zk3vQ8mW1xT7bN5cR2yH9dL4fJ6gP0sA8uEi"].join("_");
const [begin, end] = ["BEGIN", "END"].map((edge) => `-----${edge} RSA PRIVATE KEY-----\n`);
const secretGrammar = {
  words: [
    ...["password", "password=", "token: ", "api_key", "Bearer ", "Authorization: ", "://", "a:b@", "https://", "="],
    ...[
      "eyJ",
      "eyJa.",
      "sk-",
      "ghp_",
      "AKIA",
      "xoxb-",
      "密码是",
      "--password ",
      "mysql ",
      "curl ",
      " -u ",
      "_",
      "aB3",
      "%d",
    ],
    `${token} `,
  ],
  pairs: [[begin, end], ...['" "', "< >", "{{ }}", "<private> </private>"].map((pair) => pair.split(" "))],
};

export const secrets = {
  make(mutator) {
    const lines = `export TOKEN=${token}\nurl: postgres://app:s3cr3tPw9@db/app\n"password": "hunter2x9!"\n`;
    return mutator.text(mutator.pick([lines, `${begin}MIIEowIBAAKCAQEA7\n${end}`, "Plain words."]), secretGrammar);
  },
  check(text) {
    let previousEnd = 0;
    for (const { start, end } of findSecrets(text)) {
      assert.ok(previousEnd <= start && start < end && end <= text.length, "secrets are in order, and apart");
      previousEnd = end;
    }
    const redacted = redact(`${text}\n${token}\n`).text;
    assert.equal(redacted.split("\n").length, text.split("\n").length + 2, "every line stays where it was");
    assert.ok(!redacted.endsWith(`${token}\n`), "nothing before a token hides it");
    stripPrivate(toPlainText(text));
  },
};
