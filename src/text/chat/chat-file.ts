import { type Fields, readFrontMatter } from "../markdown/front-matter.ts";
import { type ChatRef, type StoredTurn, type Turn, type TurnKind, turnKinds, turnLabels } from "./turn.ts";

// Renders a chat as a History file, and parses it back. docs/reference/file-format.md defines it.

export interface ChatHeader extends ChatRef {
  readonly title: string;
  /** When the chat began. */
  readonly date: string;
  readonly project?: string;
  readonly branch?: string;
  /** The parent session, if this chat is a subagent or a fork. */
  readonly subagent_of?: string;
  readonly fork_of?: string;
  /** A link to the parent session's file. */
  readonly related?: string;
  /** A checksum of the turns as the import wrote them. It shows whether a person has edited them since. */
  readonly checksum?: string;
}

const kindsByLabel = new Map(turnKinds.map((kind) => [turnLabels[kind], kind]));
const anyLabel = Object.values(turnLabels).join("|");
const heading = new RegExp(`^## (${anyLabel})(?: · (\\d{4}-[\\d:.TZ-]+))?( · rewound)?$`);

const looksLikeHeading = new RegExp(`^(?=\\\\*## (?:${Object.values(turnLabels).join("|")})\\b)`, "gm");
const escapedHeading = new RegExp(`^\\\\(?=\\\\*## (?:${Object.values(turnLabels).join("|")})\\b)`, "gm");
const isProse = (kind: TurnKind) => kind === "prompt" || kind === "answer";

/** Values are written as JSON strings, which are valid YAML too. */
export function renderHeader(header: Partial<ChatHeader>): string {
  const fields = Object.entries(header).flatMap(([key, value]) => (value ? `${key}: ${JSON.stringify(value)}\n` : []));
  return `---\n${fields.join("")}---\n`;
}

/** Prompts and answers are kept as written, with any turn heading in them escaped. Other turns become indented code. */
export function renderTurn({ kind, at, text, rewound }: Turn): string {
  const body = isProse(kind) ? text.replace(looksLikeHeading, "\\") : text.replace(/^(?=.)/gm, "    ");
  return `\n## ${turnLabels[kind]}${at ? ` · ${at}` : ""}${rewound ? " · rewound" : ""}\n\n${body}\n`;
}

/** Returns undefined if the file is not an imported chat. `text` must have `\n` line ends. */
export function parseChat(text: string): { header: ChatHeader; fields: Fields; turns: StoredTurn[] } | undefined {
  const lines = text.split("\n");
  const { fields, lineCount } = readFrontMatter(lines);
  const header: Partial<ChatHeader> = Object.fromEntries(Array.from(fields, ([key, [value]]) => [key, value]));
  const headingLines: number[] = [];
  for (let index = lineCount; index < lines.length; index++) {
    if (lines[index]?.startsWith("## ") && heading.test(lines[index] ?? "")) headingLines.push(index);
  }
  const { agent, session_id, title = "", date = "" } = header;
  if (!agent || !session_id || headingLines.length === 0) return undefined;

  const turns = headingLines.map((start, position): StoredTurn => {
    const [, label = "", at, rewound] = heading.exec(lines[start] ?? "") ?? [];
    const kind = kindsByLabel.get(label) ?? "answer";
    let end = headingLines[position + 1] ?? lines.length;
    while (end > start + 1 && lines[end - 1] === "") end--;
    const body = lines.slice(start + (lines[start + 1] === "" ? 2 : 1), end).join("\n");
    const turnText = isProse(kind) ? body.replace(escapedHeading, "") : body.replace(/^ {4}/gm, "");
    return { kind, ...(at && { at }), text: turnText, ...(rewound && { rewound: true }), lines: [start + 1, end] };
  });
  return { header: { ...header, agent, session_id, title, date }, fields, turns };
}
