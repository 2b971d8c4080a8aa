import type { Operations, OutputOf } from "../../registry/operations.ts";

// These types are apart from all.ts, which imports every view that uses them.

/** Turns an operation's output into text for a terminal. `input` is what the user typed. */
export type View<Output> = (output: Output, input: Record<string, unknown>) => string;

/** Views by the key of their operation in the registry. */
export type Views<Keys extends keyof Operations = keyof Operations> = { [Key in Keys]: View<OutputOf<Key>> };
