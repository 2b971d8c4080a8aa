import type { DateText } from "../dates/calendar.ts";

export const turnKinds = ["prompt", "answer", "command", "edit", "failure"] as const;
export type TurnKind = (typeof turnKinds)[number];

export interface Turn {
  readonly kind: TurnKind;
  /** When the turn happened, in UTC. */
  readonly at?: string;
  /** For an edit, this is the file's path. */
  readonly text: string;
  /**
   * Set if the person rewound the chat to before this turn. The turn stays in History, but nothing is derived from it.
   */
  readonly rewound?: true;
}

export interface StoredTurn extends Turn {
  /** The turn's first line (its heading) and last line in the file, counted from 1. */
  readonly lines: readonly [number, number];
}

/** Identifies a chat. The chat's History files and its summary all carry these fields. */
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

/** Starts a command that the person ran, rather than the agent. */
export const typedPrefix = "! ";

/** Starts a command that records a tool call which the person refused, and which therefore never ran. */
export const rejectedPrefix = "[rejected] ";

export const withoutRewound = <T extends Turn>(turns: readonly T[]): T[] => turns.filter(({ rewound }) => !rewound);

/** Where a turn, or a piece of a long one, lies in its chunk's text and in its file. */
export type TurnMark = readonly [kind: TurnKind, at: DateText, firstLine: number, lastLine: number, length: number];
