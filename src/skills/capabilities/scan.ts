import { compareText } from "../../platform/collections.ts";
import { redact } from "../../text/secrets.ts";
import type { SkillFile, SkillFiles } from "../files.ts";
import { isBinaryProgram, scanText, textOf } from "./file.ts";
import { type Capability, capabilities } from "./names.ts";
import type { Clue } from "./rules.ts";
import { plainForm, visible } from "./visible.ts";

export interface Sighting {
  capability: Capability;
  kind: "instruction" | "mention";
  path: string;
  line: number;
  /** The line, trimmed, cut to the part around the match, and with secrets redacted. */
  text: string;
}

const maxExcerpt = 160;

/**
 * What a skill's text and scripts show that it can do: one sighting for each capability on a line, by path and line.
 * This is a heuristic, not a sandbox. Nothing is run.
 */
export function scanSkill(files: SkillFiles): Sighting[] {
  return [...files].sort(([a], [b]) => compareText(a, b)).flatMap(([path, file]) => scanFile(path, file));
}

function scanFile(path: string, file: SkillFile): Sighting[] {
  const text = textOf(path, file);
  if (text === undefined) {
    if (!isBinaryProgram(path, file)) return [];
    return [{ capability: "shell", kind: "instruction", path, line: 1, text: "(a binary executable)" }];
  }
  const shown = visible(text);
  const plain = plainForm(shown);
  const clues = scanText(path, file, plain).sort((a, b) => a.at - b.at);
  if (clues.length === 0) return [];

  // Redacted whole, because a secret may span lines or lie across the edge of an excerpt.
  const lines = redact(shown).text.split("\n");
  return [...strongestByLine(clues, plain)].flatMap(([line, strongest]) =>
    capabilities.flatMap((capability) => {
      const clue = strongest[capability];
      if (!clue) return [];
      const excerpt = excerptOf(lines[line - 1] ?? "", plain.slice(clue.at, clue.at + 12));
      return { capability, kind: clue.kind, path, line, text: excerpt };
    }),
  );
}

/** The clues must be in order. An instruction outranks a mention. */
function strongestByLine(clues: readonly Clue[], text: string) {
  const byLine = new Map<number, Partial<Record<Capability, Clue>>>();
  let [line, lineEnd] = [1, text.indexOf("\n")];
  for (const clue of clues) {
    for (; lineEnd >= 0 && lineEnd < clue.at; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
    const strongest = byLine.get(line) ?? {};
    const known = strongest[clue.capability];
    if (!known || (known.kind === "mention" && clue.kind === "instruction")) strongest[clue.capability] = clue;
    byLine.set(line, strongest);
  }
  return byLine;
}

/** The match is looked for again, since redacting has moved it and may have taken its end. */
function excerptOf(wholeLine: string, startOfMatch: string): string {
  const line = wholeLine.trim();
  if (line.length <= maxExcerpt) return line;
  const plain = plainForm(line);
  const prefixes = [12, 8, 4, 2].map((length) => startOfMatch.slice(0, length));
  const match = prefixes.find((prefix) => plain.includes(prefix)) ?? "";
  const at = line.includes(match) ? line.indexOf(match) : plain.indexOf(match);
  const start = Math.max(0, Math.min(at - maxExcerpt / 4, line.length - maxExcerpt));
  return line
    .slice(start, start + maxExcerpt)
    .toWellFormed()
    .trim();
}
