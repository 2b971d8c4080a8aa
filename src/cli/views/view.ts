import type { Operations, OutputOf } from "../../registry/operations.ts";

/** Turns an operation's output into text for a terminal. `input` is what the user typed. */
export type View<Output> = (output: Output, input: Record<string, unknown>) => string;

/** Views by the key of their operation in the registry. */
export type Views<Keys extends keyof Operations = keyof Operations> = { [Key in Keys]: View<OutputOf<Key>> };
