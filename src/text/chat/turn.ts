import type { DateText } from "../dates/calendar.ts";

export const turnKinds = ["prompt", "answer", "command", "edit", "failure"] as const;
export type TurnKind = (typeof turnKinds)[number];

export interface Turn {
  readonly kind: TurnKind;
  /** An instant in UTC. */
  readonly at?: string;
  /** For an edit, the path. */
  readonly text: string;
  /** The person went back to before this turn. It stays in History, and nothing is derived from it. */
  readonly rewound?: true;
}

export interface StoredTurn extends Turn {
  /** From its heading to its last line; from 1, inclusive. */
  readonly lines: readonly [number, number];
}

/** Names a conversation. Its History files and its summary all carry it. */
export interface ChatRef {
  readonly agent: string;
  readonly session_id: string;
}

export const turnLabels: Record<TurnKind, string> = {
  prompt: "User",
  answer: "Assistant",
  command: "Command",
  edit: "Edit",
  failure: "Failure",
};

/** A client's to-do list is kept as a command with this first line, and a line for each step that is not done. */
export const todoCommand = "[to-do list]";

/** A command that the person ran, and not the agent, starts with this. */
export const typedPrefix = "! ";

/** A tool call that the person refused, so that it never ran, is kept as a command that starts with this. */
export const rejectedPrefix = "[rejected] ";

export const withoutRewound = <T extends Turn>(turns: readonly T[]): T[] => turns.filter(({ rewound }) => !rewound);

/** Where a turn, or a piece of a long one, lies in its chunk's text and in its file. */
export type TurnMark = readonly [kind: TurnKind, at: DateText, firstLine: number, lastLine: number, length: number];
