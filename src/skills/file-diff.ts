import { unique } from "../platform/collections.ts";
import { decodeText } from "../text/decode.ts";
import { diffLines, type Hunk } from "../text/line-diff.ts";
import type { SkillFile, SkillFiles } from "./files.ts";

export interface FileDiff {
  readonly path: string;
  readonly change: "added" | "removed" | "changed";
  /** It cannot be shown as lines. */
  readonly binary: boolean;
  readonly hunks: Hunk[];
}

export function diffFiles(before: SkillFiles, after: SkillFiles): FileDiff[] {
  return unique([...before.keys(), ...after.keys()])
    .sort()
    .flatMap((path) => {
      const [earlier, later] = [before.get(path), after.get(path)];
      if (earlier && later?.bytes.equals(earlier.bytes)) return [];
      const [from, to] = [textOf(earlier), textOf(later)];
      const change = !earlier ? "added" : later ? "changed" : "removed";
      const binary = to === undefined || (from === undefined && !later);
      return { path, change, binary, hunks: binary ? [] : diffLines(from ?? "", to) };
    });
}

function textOf(file: SkillFile | undefined): string | undefined {
  try {
    return file ? decodeText(file.bytes).text : "";
  } catch {
    return undefined;
  }
}
