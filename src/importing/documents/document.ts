import { readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import { removeInstructionBlock } from "../../agents/editing/instruction-block.ts";
import { AmsError } from "../../platform/errors.ts";
import { fingerprint } from "../../platform/hash.ts";
import { maxFileMegabytes } from "../../store/layout.ts";
import { type DateText, dateInPath, parseDate } from "../../text/dates/calendar.ts";
import { decodeText } from "../../text/encoding.ts";
import { stripBlobs } from "../../text/markdown/blobs.ts";
import { readLines } from "../../text/markdown/edit.ts";
import type { Fields } from "../../text/markdown/front-matter.ts";
import { readMetadata } from "../../text/notes/metadata.ts";
import type { AllowList } from "../../text/secrets/scan.ts";
import { screenText } from "../chats/screen-turns.ts";
import { type Passage, passagesOf } from "./blocks.ts";
import type { Forgotten } from "./forgotten.ts";

/** A project's Markdown file, with nothing private, secret or forgotten left in it. */
export interface ProjectDocument {
  readonly path: string;
  /** The same however the file is encoded, and whatever changes in the text that was taken out. */
  readonly hash: string;
  readonly title: string;
  readonly description: string | undefined;
  /** As it gives them itself. */
  readonly date: DateText | undefined;
  readonly status: string | undefined;
  readonly fields: Fields;
  readonly passages: readonly Passage[];
}

/** Of its text. With the pictures that are embedded in it, the file may be as large as a note. */
const maxMegabytes = 1;

const tooLarge = (megabytes: number) =>
  new AmsError("TOO_LARGE", `it is over ${megabytes} MB`, "Split it, or add it to ignorePaths.");

/** Throws if the file is too large, unreadable or not text. */
export function readDocument(file: string, path: string, allowed: AllowList, forgotten: Forgotten): ProjectDocument {
  if (statSync(file).size > maxFileMegabytes * 2 ** 20) throw tooLarge(maxFileMegabytes);
  const prose = stripBlobs(decodeText(readFileSync(file)).text);
  if (Buffer.byteLength(prose) > maxMegabytes * 2 ** 20) throw tooLarge(maxMegabytes);
  const text = screenText(removeInstructionBlock(prose), allowed).text;
  const { lines, frontMatter } = readLines(text);
  const fields: Fields = new Map([...frontMatter.fields].filter(([, values]) => !forgotten.isIn(values.join(" "))));
  const { title, description, date } = readMetadata(fields, path, () => {});
  const whole = passagesOf(lines.slice(frontMatter.lineCount).join("\n"));
  const heading = forgotten.isIn(whole.heading ?? "") ? undefined : whole.heading;
  const passages = whole.passages.filter(({ headings, text }) => !forgotten.isIn([...headings, text].join(" ")));
  // A machine that has not forgotten the text writes another summary, which must have another name.
  const lost =
    whole.passages.length - passages.length + frontMatter.fields.size - fields.size + Number(heading !== whole.heading);
  const shownPath = screenText(path, allowed).text.replace(/[`\n]/g, " ");
  return {
    path: shownPath,
    hash: fingerprint(lost > 0 ? `${text} ${lost}` : text).slice(0, 10),
    title: title ?? heading ?? posix.parse(shownPath).name,
    description,
    date: date ?? parseDate(labelled(passages, "date|日期") ?? "") ?? dateInPath(path),
    status: fields.get("status")?.[0] ?? labelled(passages, "status|状态"),
    fields,
    passages,
  };
}

/** From `Status: accepted` near the top, or from under a heading of that name. */
function labelled(passages: readonly Passage[], label: string): string | undefined {
  const [inLine, asHeading] = [new RegExp(`^(?:${label}) ?[:：] *(.+)`, "im"), new RegExp(`^(?:${label})$`, "i")];
  for (const { lines, headings } of passages.slice(0, 8)) {
    const value = asHeading.test(headings.at(-1) ?? "") ? lines : inLine.exec(lines)?.[1];
    if (value) return value;
  }
  return undefined;
}
