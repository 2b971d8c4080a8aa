import { posix } from "node:path";
import { type Layout, layouts } from "../../config/skills-config.ts";
import { compareText } from "../../platform/collections.ts";
import { mainFile } from "../files.ts";

export interface Spot {
  /** The skill's folder in the repository; "" for the root. */
  readonly path: string;
  readonly layout: Layout;
}

function layoutAt(path: string): Layout {
  if (path === "") return "root";
  if (/^(\.[^/]+\/)?skills\/[^/]+$/.test(path)) return "standard";
  if (/^templates?(\/|$)/.test(path)) return "template";
  return path.includes("/") ? "nested" : "flat";
}

/** The folders that are skills, the more usual places first. One inside another is part of it, unless that is the root. */
export function spotsIn(files: readonly string[]): Spot[] {
  const folders = new Set(
    files
      .filter((file) => posix.basename(file) === mainFile && !/(^|\/)node_modules\//.test(file))
      .map((file) => file.slice(0, -mainFile.length - 1)),
  );
  const isInsideAnother = (path: string) =>
    path.split("/").some((_, depth, names) => depth > 0 && folders.has(names.slice(0, depth).join("/")));
  const rank = ({ layout, path }: Spot) => 1000 * layouts.indexOf(layout) + path.split("/").length;
  return [...folders]
    .filter((path) => !isInsideAnother(path))
    .map((path) => ({ path, layout: layoutAt(path) }))
    .sort((a, b) => rank(a) - rank(b) || compareText(a.path, b.path));
}

/** The one that most of its skills have. */
export function layoutOf(spots: readonly Spot[]): Layout | undefined {
  const count = (layout: Layout) => spots.filter((spot) => spot.layout === layout).length;
  return layouts.filter(count).sort((a, b) => count(b) - count(a))[0];
}

/** A folder that is named for its role says nothing of the skill in it. */
export const isNamedByFolder = ({ path }: Spot) => !/^(|skills?|templates?)$/.test(path);
