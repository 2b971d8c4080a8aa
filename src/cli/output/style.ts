import { homedir } from "node:os";
import { stripVTControlCharacters } from "node:util";
import { sum } from "es-toolkit";
import { eastAsianWidth } from "get-east-asian-width";
import picocolors from "picocolors";
import type { AmsError } from "../../platform/errors.ts";
import { printable, printableLines } from "./format.ts";

const wantsColour =
  !process.env.NO_COLOR &&
  (Boolean(process.env.FORCE_COLOR) || (process.stdout.isTTY === true && process.env.TERM !== "dumb"));

export const { bold, dim, cyan, green, yellow, red } = picocolors.createColors(wantsColour);

function stringWidth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return sum(Array.from(stripVTControlCharacters(text), (character) => eastAsianWidth(character.codePointAt(0) ?? 0)));
}

/** Text that is never split across lines: a word, or one character of Chinese or Japanese with the punctuation after it. */
const unbreakable = / *(?:[\u3040-\u9fff]|[^ \u3040-\u9fff]+)[，。、；：！？）」]*/g;

/** Wraps to the terminal, but no wider than is easy to read. */
export function paragraph(text: string, indent = 0): string {
  const width = Math.min(process.stdout.columns || 100, 100) - indent;
  const wrap = (line: string) => {
    let used = 0;
    return line.replace(unbreakable, (piece) => {
      const isFirst = used === 0;
      used += stringWidth(piece);
      if (used <= width || isFirst) return piece;
      used = stringWidth(piece.trimStart());
      return `\n${piece.trimStart()}`;
    });
  };
  return text.split("\n").map(wrap).join("\n").replace(/^/gm, " ".repeat(indent));
}

/** Aligns the first `leftColumns` columns left and the others right. A Han character counts as two cells. */
export function table(rows: readonly (readonly string[])[], leftColumns = 1): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  const pad = (cell: string, column: number) => {
    const space = " ".repeat((widths[column] ?? 0) - stringWidth(cell));
    return column < leftColumns ? cell + space : space + cell;
  };
  return rows.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd()).join("\n");
}

export function shortPath(path: string): string {
  return printable(path.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path);
}

/** Prints a bar before each line, so that no line of a user's text can be mistaken for AMS's own output. */
export function blockQuote(text: string): string {
  return paragraph(printableLines(text), 2).replace(/^ /gm, dim("│"));
}

export const success = (what: string) => `${green("✓")} ${what}`;
export const warningParagraph = (message: string) => `${yellow("!")} ${paragraph(printable(message), 2).trimStart()}`;
export const nextStep = (command: string) => dim(`  Next: ${command}`);
export const previewNotice = dim("Nothing was changed. Add --yes to do it.");

export const warningLine = (text: string) => `${yellow("!")} ${printable(text)}`;

/** Joins the lines that are present, so that a view can write an optional line as `condition && text`. */
export const joinLines = (...parts: (string | false | undefined | readonly string[])[]) =>
  parts.flat().filter(Boolean).join("\n");

export function renderError({ code, message, fix }: Pick<AmsError, "code" | "message" | "fix">): string {
  return `${red("✗")} ${printable(message)} ${dim(`(${code})`)}\n  ${dim("→")} ${printable(fix)}`;
}
