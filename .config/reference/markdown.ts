export const code = (text: string) => `\`${text}\``;

export function table(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const line = (cells: readonly (string | number)[]) =>
    `| ${cells.map((cell) => String(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");
}

/** A description may end in `(default: …)`, which gets a column of its own. */
export function meaningAndDefault(description: string): [string, string] {
  const [, meaning = description, fallback = ""] = /^(.*) \(default: (.*)\)$/.exec(description) ?? [];
  return [meaning, fallback];
}
