// The names of the clients that have a transcript reader or a launcher. Every command loads the operations' schemas,
// which take the names from here so as not to load the readers and the launchers themselves.

export const importableClientNames = ["claude", "codex", "cursor", "opencode", "gemini", "kimi", "dsh"] as const;

export const launchableClientNames = ["claude", "codex", "opencode", "gemini", "cursor", "kimi"];

/** Formats names for a help text, as in "claude, codex or cursor". */
export const formatAlternatives = (names: readonly string[]) => `${names.slice(0, -1).join(", ")} or ${names.at(-1)}`;
