import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { AmsError } from "../../src/platform/errors.ts";
import { readSkillManifest } from "../../src/skills/manifest.ts";

const skillMd =
  "---\nname: release-notes\ndescription: 根据最近的提交记录，为这个项目的新版本撰写一份发布说明\n---\n# Notes\n";

function read(files: Record<string, string | Buffer>) {
  const entries = Object.entries({ "SKILL.md": skillMd, ...files });
  return readSkillManifest(new Map(entries.map(([path, text]) => [path, { kind: "plain", bytes: Buffer.from(text) }])));
}

describe("SKILL.md", () => {
  test("is enough by itself", () => {
    expect(read({})).toEqual({
      name: "release-notes",
      description: "根据最近的提交记录，为这个项目的新版本撰写一份发布说明",
      capabilities: [],
      requiresApproval: false,
      warnings: [],
    });
  });

  test.each([
    ["# Only a title", "no front matter"],
    ["---\nname: a\ndescription: [open\n---\n", "broken"],
    ["---\ndescription: d\n---\n", "no name"],
    ["---\nname: a\n---\n", "no description"],
    ["---\nname: My--Skill\ndescription: d\n---\n", "My--Skill"],
    [`---\nname: a\ndescription: ${"d".repeat(1025)}\n---\n`, "over 1024"],
    [`\x7fELF\x02\x01\x01${"\0".repeat(57)}`, "binary"],
  ])("warns, case %#", (text, warning) => {
    expect(read({ "SKILL.md": text }).warnings).toEqual([expect.stringContaining(warning)]);
  });
});

describe("skill.yaml", () => {
  test.each([
    ["capabilities: [Git_Write, shell, shell]", { capabilities: ["shell", "git-write"] }],
    ["capabilities: network, URL", { capabilities: ["network", "url"] }],
    ["capabilities: {shell: true, network: no, secrets: Yes}", { capabilities: ["shell", "secrets"] }],
    ["requires_approval: yes", { requiresApproval: true }],
    ['requires-approval: "true"', { requiresApproval: true }],
    ["requires_approval: [push]", { requiresApproval: true }],
    ["requires_approval: []", { requiresApproval: false }],
    ["requires_approval: false", { requiresApproval: false }],
    ["scope: project\nauthority: Human", { scope: "project", authority: "human" }],
    ["# nothing yet\n", { capabilities: [] }],
  ])("reads %j", (yaml, expected) => {
    expect(read({ "skill.yaml": yaml })).toMatchObject({ ...expected, warnings: [] });
    expect(read({ "skill.yml": yaml })).toMatchObject(expected);
  });

  test.each([
    ["capabilities: [shell, teleport]", "teleport"],
    ["capabilities: [[shell]]", '["shell"]'],
    ["authority: robot", "robot"],
    ["scope: {a: b}", "scope"],
    ["requires_approval: perhaps", "read as true"],
  ])("warns about %j", (yaml, named) => {
    expect(read({ "skill.yaml": yaml }).warnings).toEqual([expect.stringContaining(named)]);
  });

  const levels = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`);
  test.each([
    ["bad syntax", "scope: a\n  capabilities: b", /skill\.yaml cannot be read: line 2: /],
    ["a repeated key", "scope: a\nscope: b", /line 2: duplicated/],
    ["a list", "- shell", /line 1: expected fields/],
    ["an alias bomb", ["a0: &a0 x", ...levels].join("\n"), /aliases/],
    ["an alias cycle", "scope: &a [*a]", /aliases/],
  ])("refuses %s", (_, yaml, message) => {
    expect(() => read({ "skill.yaml": yaml })).toThrow(message);
  });

  test("is read or refused, whatever it holds", () => {
    const pieces = fc.constantFrom(
      "capabilities:",
      "scope:",
      " ",
      "\n",
      "- ",
      "[",
      "]",
      "{",
      "}",
      "&a ",
      "*a",
      "shell",
    );
    fc.assert(
      fc.property(fc.array(pieces), (parts) => {
        try {
          read({ "skill.yaml": parts.join("") });
        } catch (error) {
          expect(error).toBeInstanceOf(AmsError);
        }
      }),
    );
  });
});

test.each([
  ["utf-8", true],
  ["utf-16le", true],
  ["utf-16be", true],
  ["gbk", false],
])("%s with CRLF reads like a clean file", (encoding, addBOM) => {
  const yaml = "capabilities: [shell]\nscope: 这个技能只能在当前的项目中使用，不要安装到其他的地方\n";
  const saved = (text: string) => iconv.encode(text.replaceAll("\n", "\r\n"), encoding, { addBOM });
  expect(read({ "SKILL.md": saved(skillMd), "skill.yaml": saved(yaml) })).toEqual(read({ "skill.yaml": yaml }));
});
