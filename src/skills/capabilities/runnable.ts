import { sha256 } from "../../platform/hash.ts";
import type { SkillFiles } from "../files.ts";
import { kindOfFile, textOf } from "./file.ts";
import { codeBlocksOf } from "./markdown.ts";
import { isRisky } from "./names.ts";
import type { Sighting } from "./scan.ts";
import { visible } from "./visible.ts";

const inlineCode = /`[^`\n]+`/g;

/**
 * All in a skill that an agent could run: each script or data file, and of each document its code and the lines that
 * tell it to do something risky. Two versions with the same entries differ only in their prose and pictures.
 */
export function runnablePartsOf(files: SkillFiles, sightings: readonly Sighting[]): Set<string> {
  const instructions = sightings.filter(({ kind, capability }) => kind === "instruction" && isRisky(capability));
  const parts = [...files].flatMap(([path, file]) => {
    const kind = kindOfFile(path, file);
    if (kind !== "document") return kind === "inert" ? [] : [`${path} ${sha256(file.bytes)}`];
    const text = visible(textOf(path, file) ?? "");
    const lines = text.split("\n");
    return [
      ...codeBlocksOf(text).map(({ start, end }) => text.slice(start, end)),
      ...(text.match(inlineCode) ?? []),
      // A sentence that gives its command as code may be reworded around that.
      ...instructions
        .filter((seen) => seen.path === path)
        .map(({ capability, line }) => `${capability} ${lines[line - 1]?.match(inlineCode) ?? lines[line - 1]}`),
    ];
  });
  return new Set(parts);
}
