import { readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import { removeInstructionBlock } from "../../agents/editing/instruction-block.ts";
import { AmsError } from "../../platform/errors.ts";
import { fingerprint } from "../../platform/hash.ts";
import { maxFileMegabytes } from "../../store/layout.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { documentTombstone, forgottenPhraseDigests, readTombstones } from "../../store/records/tombstones.ts";
import { containsDigestedPhrase } from "../../text/analysis/phrase.ts";
import { type DateText, dateInPath, parseDate } from "../../text/dates/calendar.ts";
import { decodeStrictly } from "../../text/encoding.ts";
import { stripBlobs } from "../../text/markdown/blobs.ts";
import { readLines } from "../../text/markdown/edit.ts";
import type { Fields } from "../../text/markdown/front-matter.ts";
import { readMetadata } from "../../text/notes/metadata.ts";
import type { AllowList } from "../../text/secrets/scan.ts";
import { screenText } from "../chats/screen-turns.ts";
import { type DocumentBlock, parseDocumentBlocks } from "./blocks.ts";
import { keyOfDocument } from "./summary-store.ts";

/** A project's Markdown file, with nothing private, secret or forgotten left in it. */
export interface ProjectDocument {
  readonly path: string;
  /** The hash does not depend on the file's encoding, or on the private and secret text that was taken out. */
  readonly hash: string;
  readonly title: string;
  readonly description: string | undefined;
  /** The date and the status are those that the document itself gives. */
  readonly date: DateText | undefined;
  readonly status: string | undefined;
  readonly fields: Fields;
  readonly blocks: readonly DocumentBlock[];
}

/** The limit on a document's text. With the pictures that are embedded in it, the file may be as large as a note. */
const maxTextMegabytes = 1;
/** A label such as `Status:` counts only in this many of the first blocks. */
const maxLabelledBlocks = 8;

const tooLargeError = (megabytes: number) =>
  new AmsError("TOO_LARGE", `it is over ${megabytes} MB`, "Split it, or add it to ignorePaths.");

/** Throws if the file is too large, unreadable or not text. */
export function readDocument(
  file: string,
  path: string,
  allowedSecrets: AllowList,
  forgotten: ForgottenContent,
): ProjectDocument {
  const text = screenText(removeInstructionBlock(readText(file)), allowedSecrets).text;
  const { lines, frontMatter } = readLines(text);
  const body = parseDocumentBlocks(lines.slice(frontMatter.lineCount).join("\n"));

  const fields: Fields = new Map([...frontMatter.fields].filter(([, values]) => !forgotten.isIn(values.join(" "))));
  const heading = forgotten.isIn(body.heading ?? "") ? undefined : body.heading;
  const blocks = body.blocks.filter((block) => !forgotten.isIn([...block.headings, block.text].join(" ")));
  // A machine that has not forgotten the text writes a different summary, which needs a different hash for its file
  // name.
  const forgottenCount =
    body.blocks.length - blocks.length + frontMatter.fields.size - fields.size + Number(heading !== body.heading);

  const { title, description, date } = readMetadata(fields, path, () => {});
  const displayPath = screenText(path, allowedSecrets).text.replace(/[`\n]/g, " ");
  return {
    path: displayPath,
    hash: fingerprint(forgottenCount > 0 ? `${text} ${forgottenCount}` : text).slice(0, 10),
    title: title ?? heading ?? posix.parse(displayPath).name,
    description,
    date: date ?? parseDate(findLabelledValue(blocks, "date|日期") ?? "") ?? dateInPath(path),
    status: fields.get("status")?.[0] ?? findLabelledValue(blocks, "status|状态"),
    fields,
    blocks,
  };
}

function readText(file: string): string {
  if (statSync(file).size > maxFileMegabytes * 2 ** 20) throw tooLargeError(maxFileMegabytes);
  const text = stripBlobs(decodeStrictly(readFileSync(file)));
  if (Buffer.byteLength(text) > maxTextMegabytes * 2 ** 20) throw tooLargeError(maxTextMegabytes);
  return text;
}

/** Finds the value in a line such as `Status: accepted` near the top, or under a heading with the label's name. */
function findLabelledValue(blocks: readonly DocumentBlock[], label: string): string | undefined {
  const linePattern = new RegExp(`^(?:${label}) ?[:：] *(.+)`, "im");
  const headingPattern = new RegExp(`^(?:${label})$`, "i");
  for (const { multilineText, headings } of blocks.slice(0, maxLabelledBlocks)) {
    const value = headingPattern.test(headings.at(-1) ?? "") ? multilineText : linePattern.exec(multilineText)?.[1];
    if (value) return value;
  }
  return undefined;
}

/** The documents and phrases that `ams forget` removed, which an import must not bring back. */
export class ForgottenContent {
  readonly #tombstones: ReadonlySet<string>;
  readonly #phraseDigests: readonly string[];
  readonly #projectIds: readonly string[];

  constructor(store: MemoryStore) {
    const tombstones = readTombstones(store);
    this.#tombstones = new Set(tombstones);
    this.#phraseDigests = forgottenPhraseDigests(tombstones);
    this.#projectIds = store.scope.project?.records.map(({ id }) => id) ?? [];
  }

  /** Whether the document was forgotten, or its path contains a forgotten phrase. */
  hasDocument(path: string): boolean {
    const key = keyOfDocument(path);
    return (
      this.isIn(path) || this.#projectIds.some((project) => this.#tombstones.has(documentTombstone({ project, key })))
    );
  }

  /** Whether the text contains a forgotten phrase. */
  isIn(text: string): boolean {
    return this.#phraseDigests.some((digest) => containsDigestedPhrase(text, digest));
  }
}
