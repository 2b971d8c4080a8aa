import { namePattern, nameRule } from "../config/names.ts";
import { AmsError } from "../platform/errors.ts";
import { type SkillFile, type SkillFiles, sizeGuard } from "./files.ts";

const maxLinksInARow = 8;
/** Any system would take one of these for another place, or for git's own folder. */
const unsafeSegment = /^[. ]*$|^(\.git|git~1)[. ]*$|[\\:\p{Cc}\p{Cf}]/iu;

const refusal = (skill: string, problem: string) =>
  new AmsError("PATH_OUTSIDE_MEMORY", `The skill ${skill} is refused: ${problem}.`, "Ask its author to mend that.");

/** A skill's name becomes a folder's. */
export function checkSkillName(name: string): string {
  if (namePattern.test(name)) return name;
  const message = `${JSON.stringify(name.slice(0, 100))} is refused as a skill's name: it is not one plain folder name.`;
  throw new AmsError(/[/\\]|\.\./.test(name) ? "PATH_OUTSIDE_MEMORY" : "INVALID_INPUT", message, nameRule);
}

/**
 * The skill as plain files that can only land inside its folder. Each link becomes a copy of what it names, so that
 * what is scanned is what an agent reads, on any system.
 */
export function contained(skill: string, files: SkillFiles): SkillFiles {
  const plain = new Map<string, SkillFile>();
  const admit = sizeGuard(skill);

  function copy(from: string, to: string, depth: number): void {
    const file = files.get(from);
    if (depth > maxLinksInARow) throw refusal(skill, `the link ${JSON.stringify(from)} leads in a circle`);
    if (file?.kind === "link") {
      copy(targetOf(skill, files, from), to, depth + 1);
    } else if (file) {
      admit(file.bytes.length);
      plain.set(to, file);
    } else {
      const prefix = from && `${from}/`;
      const inside = [...files.keys()].filter((path) => path.startsWith(prefix));
      if (inside.length === 0) throw refusal(skill, `the link ${JSON.stringify(to)} leads nowhere`);
      for (const path of inside) copy(path, `${to}/${path.slice(prefix.length)}`, depth);
    }
  }

  for (const path of files.keys()) {
    if (path.split("/").some((segment) => unsafeSegment.test(segment)))
      throw refusal(skill, `the path ${JSON.stringify(path)} could lead outside its folder`);
    copy(path, path, 0);
  }
  return plain;
}

/** Resolved name by name, as the system would: `..` after a link leaves the link's target. */
function targetOf(skill: string, files: SkillFiles, link: string): string {
  const [reached, ahead] = [[] as string[], link.split("/")];
  const outside = () => refusal(skill, `the link ${JSON.stringify(link)} leads outside its folder`);
  for (let followed = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (reached.pop() === undefined) throw outside();
      continue;
    }
    const file = files.get([...reached, name].join("/"));
    if (file?.kind !== "link") {
      reached.push(name);
      continue;
    }
    const target = file.bytes.toString("utf8", 0, 4096);
    if (/^\/|[\\:]/.test(target)) throw outside();
    if (++followed > maxLinksInARow) throw refusal(skill, `the link ${JSON.stringify(link)} leads in a circle`);
    ahead.unshift(...target.split("/"));
  }
  return reached.join("/");
}
