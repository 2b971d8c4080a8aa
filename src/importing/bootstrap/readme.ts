import { uniq } from "es-toolkit";
import type { DocumentBlock } from "../documents/blocks.ts";
import type { ProjectDocument } from "../documents/document.ts";
import { summarizeOpening } from "../documents/extract-facts.ts";
import type { WeightedFact } from "../facts/fact.ts";
import { hasChinese } from "../facts/sentences.ts";

const overviewHeading = /^(?:about|overview|introduction|description|what is|why|简介|介绍|项目简介|项目介绍|概述)/i;
const boilerplate =
  /^(?:for|requires|see) |\b(?:sponsor|donat|badge|discord|translation|documentation (?:is|at)|click|star us|warning|note:|looking for|please|copyright|table of contents)|[|·•].*[|·•]/i;

/** Returns what the project is: the paragraph where its README says "NAME is a", or else the first one. */
export function extractOverview({ blocks, title }: ProjectDocument, name: string): WeightedFact[] {
  const opening = blocks.filter(
    ({ headings: [heading] }, index) => !heading || overviewHeading.test(heading) || (index === 0 && heading === name),
  );
  const descriptions = opening.filter(
    ({ kind, text }) =>
      (kind === "paragraph" || kind === "quotation") &&
      !boilerplate.test(text) &&
      (hasChinese(text) ? text.length >= 12 : text.split(" ").length >= 4),
  );
  const definesProject = ({ text }: DocumentBlock) =>
    text.replaceAll("`", "").toLowerCase().includes(`${name.toLowerCase()} is a`);
  const best = descriptions.slice(0, 6).find(definesProject) ?? descriptions[0];
  const quote = best && summarizeOpening(opening.slice(opening.indexOf(best)), 500);
  const subject = /^readme\b/i.test(title) || title.length > 30 ? name : title;
  return quote ? [{ kind: "overview", quote, title: `About ${subject}`, weight: 1 }] : [];
}

const buildTool =
  /^(?:[A-Z_]+=\S+ )*(?:npm|pnpm|yarn|bun|npx|deno|make|just|task|cargo|go|mvn|gradle|\.\/(?:gradlew|mvnw|configure|[\w/]+\.sh)|pytest|tox|nox|uv|poetry|python3?|pip3?|bundle|rake|mix|dotnet|cmake|ctest|composer|swift|bazel|docker[ -]compose)(?: |$)/;
const buildOrTestCommand =
  /\b(?:build|test|tests|pytest|ctest|tox|lint|check|typecheck|verify|dev|fmt|format|clippy)\b|^make$/;
const setupCommand =
  /^(?:npm (?:ci|i|install)|(?:pnpm|yarn|bun|bundle|poetry|composer) (?:i|install)|uv sync|pip3? install -[er] \S+)(?: +#.*)?$/;
/** Under any other heading, commands are as likely to be for the project's users. */
const developmentHeading =
  /develop|build|test|contribut|hacking|commands|scripts|from source|set ?up|开发|构建|编译|测试|命令/i;
const maxCommands = 8;

/** Returns the commands that build and test the project. */
export function extractBuildCommands({ blocks }: ProjectDocument): WeightedFact[] {
  const listCodeLines = ({ kind, text }: DocumentBlock) =>
    kind === "code" ? text.split("\n") : Array.from(text.matchAll(/`([^`]+)`/g), ([, code = ""]) => code);
  const findCommands = (block: DocumentBlock) =>
    listCodeLines(block)
      .map((line) => line.trim().replace(/^\$ /, "").replace(/\s+/g, " "))
      .filter((line) => buildTool.test(line) && line.length <= 120 && !line.endsWith("\\"))
      .filter(
        (line) =>
          setupCommand.test(line) ||
          (buildOrTestCommand.test(line.replace(/ #.*/, "")) && !/ (?:install|add|i) /.test(line)),
      );
  const developmentBlocks = blocks.filter(
    ({ headings, kind }) =>
      headings.some((heading) => developmentHeading.test(heading)) || (kind === "code" && headings.length === 0),
  );
  const commands = uniq(developmentBlocks.flatMap(findCommands)).slice(0, maxCommands);
  if (commands.every((line) => setupCommand.test(line))) return [];
  return [
    { kind: "procedure", title: "How to build and test", quote: ["```sh", ...commands, "```"].join("\n"), weight: 1 },
  ];
}
