import { uniq } from "es-toolkit";
import type { Passage } from "../documents/blocks.ts";
import type { ProjectDocument } from "../documents/document.ts";
import { type Claim, openingOf } from "../documents/findings.ts";
import { hasChinese } from "../facts/sentences.ts";

const headsOverview = /^(?:about|overview|introduction|description|what is|why|简介|介绍|项目简介|项目介绍|概述)/i;
const isAside =
  /^(?:for|requires|see) |\b(?:sponsor|donat|badge|discord|translation|documentation (?:is|at)|click|star us|warning|note:|looking for|please|copyright|table of contents)|[|·•].*[|·•]/i;

/** What the project is: where its README says "NAME is a", or else in its first words. */
export function overviewOf({ passages, title }: ProjectDocument, name: string): Claim[] {
  const opening = passages.filter(
    ({ headings: [heading] }, index) => !heading || headsOverview.test(heading) || (index === 0 && heading === name),
  );
  const telling = opening.filter(
    ({ kind, text }) =>
      (kind === "paragraph" || kind === "quotation") &&
      !isAside.test(text) &&
      (hasChinese(text) ? text.length >= 12 : text.split(" ").length >= 4),
  );
  const defines = ({ text }: Passage) => text.replaceAll("`", "").toLowerCase().includes(`${name.toLowerCase()} is a`);
  const chosen = telling.slice(0, 6).find(defines) ?? telling[0];
  const quote = chosen && openingOf(opening.slice(opening.indexOf(chosen)), 500);
  const subject = /^readme\b/i.test(title) || title.length > 30 ? name : title;
  return quote ? [{ kind: "overview", quote, title: `About ${subject}`, weight: 1 }] : [];
}

const tool =
  /^(?:[A-Z_]+=\S+ )*(?:npm|pnpm|yarn|bun|npx|deno|make|just|task|cargo|go|mvn|gradle|\.\/(?:gradlew|mvnw|configure|[\w/]+\.sh)|pytest|tox|nox|uv|poetry|python3?|pip3?|bundle|rake|mix|dotnet|cmake|ctest|composer|swift|bazel|docker[ -]compose)(?: |$)/;
const buildsOrTests =
  /\b(?:build|test|tests|pytest|ctest|tox|lint|check|typecheck|verify|dev|fmt|format|clippy)\b|^make$/;
const setsUp =
  /^(?:npm (?:ci|i|install)|(?:pnpm|yarn|bun|bundle|poetry|composer) (?:i|install)|uv sync|pip3? install -[er] \S+)(?: +#.*)?$/;
/** Elsewhere, commands are as likely for those who use the project. */
const headsDevelopment =
  /develop|build|test|contribut|hacking|commands|scripts|from source|set ?up|开发|构建|编译|测试|命令/i;
const maxCommands = 8;

/** How to build and test it. */
export function commandsOf({ passages }: ProjectDocument): Claim[] {
  const linesOf = ({ kind, text }: Passage) =>
    kind === "code" ? text.split("\n") : Array.from(text.matchAll(/`([^`]+)`/g), ([, code = ""]) => code);
  const commandsIn = (passage: Passage) =>
    linesOf(passage)
      .map((line) => line.trim().replace(/^\$ /, "").replace(/\s+/g, " "))
      .filter((line) => tool.test(line) && line.length <= 120 && !line.endsWith("\\"))
      .filter(
        (line) =>
          setsUp.test(line) || (buildsOrTests.test(line.replace(/ #.*/, "")) && !/ (?:install|add|i) /.test(line)),
      );
  const meant = passages.filter(
    ({ headings, kind }) =>
      headings.some((one) => headsDevelopment.test(one)) || (kind === "code" && headings.length === 0),
  );
  const commands = uniq(meant.flatMap(commandsIn)).slice(0, maxCommands);
  if (commands.every((line) => setsUp.test(line))) return [];
  return [
    { kind: "procedure", title: "How to build and test", quote: ["```sh", ...commands, "```"].join("\n"), weight: 1 },
  ];
}
