import { type Fields, readFrontMatter } from "../markdown/front-matter.ts";
import { type ChatRef, type StoredTurn, type Turn, type TurnKind, turnKinds, turnLabels } from "./turn.ts";

// A conversation as a History file. docs/format.md defines it.

export interface ChatHeader extends ChatRef {
  readonly title: string;
  /** When it began. */
  readonly date: string;
  readonly project?: string;
  readonly branch?: string;
  /** The session that it is a subagent or a fork of. */
  readonly subagent_of?: string;
  readonly fork_of?: string;
  /** Links it to that session's file. */
  readonly related?: string;
  /** Of the file's turns as an import wrote them, which tells whether a person has edited them since. */
  readonly checksum?: string;
}

const kindsByLabel = new Map(turnKinds.map((kind) => [turnLabels[kind], kind]));
const heading = new RegExp(`^## (${Object.values(turnLabels).join("|")})(?: · (\\d{4}-[\\d:.TZ-]+))?( · rewound)?$`);
const looksLikeHeading = new RegExp(`^(?=\\\\*## (?:${Object.values(turnLabels).join("|")})\\b)`, "gm");
const escapedHeading = new RegExp(`^\\\\(?=\\\\*## (?:${Object.values(turnLabels).join("|")})\\b)`, "gm");
const isProse = (kind: TurnKind) => kind === "prompt" || kind === "answer";

/** JSON's strings are YAML's too. */
export function renderHeader(header: Partial<ChatHeader>): string {
  const fields = Object.entries(header).flatMap(([key, value]) => (value ? `${key}: ${JSON.stringify(value)}\n` : []));
  return `---\n${fields.join("")}---\n`;
}

/** Prose stands as it was written, and the rest as indented code. No text can pass for a turn's heading. */
export function renderTurn({ kind, at, text, rewound }: Turn): string {
  const body = isProse(kind) ? text.replace(looksLikeHeading, "\\") : text.replace(/^(?=.)/gm, "    ");
  return `\n## ${turnLabels[kind]}${at ? ` · ${at}` : ""}${rewound ? " · rewound" : ""}\n\n${body}\n`;
}

/** Undefined for a file that is not an imported conversation. `text` has `\n` line ends. */
export function parseChat(text: string): { header: ChatHeader; fields: Fields; turns: StoredTurn[] } | undefined {
  const lines = text.split("\n");
  const { fields, lineCount } = readFrontMatter(lines);
  const header: Partial<ChatHeader> = Object.fromEntries(Array.from(fields, ([key, [value]]) => [key, value]));
  const starts: number[] = [];
  for (let index = lineCount; index < lines.length; index++) {
    if (lines[index]?.startsWith("## ") && heading.test(lines[index] ?? "")) starts.push(index);
  }
  const { agent, session_id, title = "", date = "" } = header;
  if (!agent || !session_id || starts.length === 0) return undefined;

  const turns = starts.map((start, position): StoredTurn => {
    const [, label = "", at, rewound] = heading.exec(lines[start] ?? "") ?? [];
    const kind = kindsByLabel.get(label) ?? "answer";
    let end = starts[position + 1] ?? lines.length;
    while (end > start + 1 && lines[end - 1] === "") end--;
    const body = lines.slice(start + (lines[start + 1] === "" ? 2 : 1), end).join("\n");
    const written = isProse(kind) ? body.replace(escapedHeading, "") : body.replace(/^ {4}/gm, "");
    return { kind, ...(at && { at }), text: written, ...(rewound && { rewound: true }), lines: [start + 1, end] };
  });
  return { header: { ...header, agent, session_id, title, date }, fields, turns };
}
