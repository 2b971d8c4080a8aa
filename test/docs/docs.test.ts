import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { reference } from "../../.config/reference/reference.ts";
import { addCompletion } from "../../src/cli/arguments/completion.ts";
import { createProgram, findSubcommand } from "../../src/cli/arguments/program.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { operations } from "../../src/registry/operations.ts";

const filesIn = (folder, pattern) =>
  readdirSync(packagePath(folder), { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));
const read = (path) => readFileSync(packagePath(path), "utf8");
const pages = [
  "README.md",
  "README.zh-CN.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...filesIn("docs", /^(?!example).*\.md$/),
];
const blocksOf = (page) => new MarkdownIt({ html: true }).parse(read(page), {});
const spansOf = (page) => blocksOf(page).flatMap(({ children }) => children ?? []);

test("docs/reference.md is as `npm run docs` writes it", () => {
  expect(read("docs/reference.md"), "Run `npm run docs`").toBe(reference());
});

test("the reference has every AMS_ variable that the source reads", () => {
  const source = filesIn("src", /\.ts$/).map(read).join();
  const listed = read("docs/reference.md");
  const names = new Set(source.match(/(?<=env\.)AMS_[A-Z_]+/g));
  expect([...names].filter((name) => !listed.includes(`\`${name}\``))).toEqual([]);
});

/** As GitHub makes them. */
function anchorsOf(page) {
  const blocks = blocksOf(page);
  const headings = blocks.filter((_, index) => blocks[index - 1]?.type === "heading_open");
  return headings.map(({ content }) =>
    content
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test("every relative link leads to a file, and to a heading in it", () => {
  const anchors = new Map(pages.map((page) => [page, anchorsOf(page)]));
  const broken = pages.flatMap((page) =>
    spansOf(page)
      .flatMap((span) => span.attrGet("href") ?? span.attrGet("src") ?? [])
      .filter((link) => {
        if (/^\w+:/.test(link)) return false;
        const [file, anchor] = decodeURI(link).split("#");
        const target = file ? join(dirname(page), file) : page;
        return !existsSync(packagePath(target)) || (anchor && !anchors.get(target)?.includes(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("every `ams` command that the docs show exists, and has the flags that they give it", () => {
  const program = addCompletion(createProgram(operations));
  const flagsOf = (command) =>
    command ? [...command.options.map(({ long }) => long), ...flagsOf(command.parent)] : [];
  const isWrong = (line) => {
    const words = line.split(/ +/).slice(1);
    // The rest of these is not theirs.
    if (/^(help|run|project search)\b/.test(words.join(" "))) return false;
    let command = program;
    while (findSubcommand(command, words[0])) command = findSubcommand(command, words.shift());
    if (command === program) return /^[a-z]/.test(words[0]);
    return (words.join(" ").match(/(?<![\w-])--[a-z-]+/g) ?? []).some((flag) => !flagsOf(command).includes(flag));
  };
  const wrong = pages.flatMap((page) =>
    [...blocksOf(page), ...spansOf(page)]
      .filter(({ type }) => type === "fence" || type === "code_inline")
      .flatMap(({ content }) => content.match(/(?<=^|&& )ams [^#&\n]+/gm) ?? [])
      .filter(isWrong)
      .map((line) => `${page}: ${line}`),
  );
  expect(wrong).toEqual([]);
});
