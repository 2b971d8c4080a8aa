import { posix } from "node:path";
import { type Layout, layouts, type SkillSource } from "../../config/files/skills-config.ts";
import { compareText } from "../../platform/collections.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { listFolder, packageInfo, packagePath } from "../../platform/fs/paths.ts";
import type { SkillContext } from "../context.ts";
import {
  checkSkillName,
  createSizeGuard,
  hashSkillFiles,
  isIgnoredFile,
  mainFile,
  readCopy,
  type SkillFile,
  type SkillFiles,
  toSafeFiles,
} from "../files.ts";
import { readSkillManifest } from "../manifest.ts";
import type { SkillOrigin } from "../store/schema.ts";
import { gitModes, SourceMirror, type TreeEntry } from "./mirror.ts";
import { builtInSource, nameOfUrl } from "./registry.ts";

/** A skill as its source lists it. The `tree` hash changes whenever one of its files does. */
export interface SkillListing extends Pick<SkillOrigin, "commit" | "path" | "tree"> {
  readonly name: string;
}

/** A skill that has been read from its source and found safe to write. */
export interface SourceVersion {
  readonly origin: SkillOrigin;
  readonly files: SkillFiles;
}

/** The skills of a source at one commit. */
export interface Catalogue {
  readonly commit: string;
  readonly layout: Layout | undefined;
  readonly listings: readonly SkillListing[];
  /** Reads the skills in one batch, and returns them in order. A refused skill does not stop the others. */
  read(listings: readonly SkillListing[]): Promise<(SourceVersion | AmsError)[]>;
}

export function openCatalogue({ home, monitor }: SkillContext, { url, ref }: SkillSource): Promise<Catalogue> {
  if (url === builtInSource.url) return Promise.resolve(openBuiltInCatalogue());
  return openGitCatalogue(new SourceMirror(home, url, monitor.signal), { url, ref });
}

/** Finds a skill by name. If several have that name, the one at `path` is preferred. */
export function findListing({ listings }: Catalogue, name: string, path?: string): SkillListing | undefined {
  const named = listings.filter((listing) => listing.name === name);
  return named.find((listing) => listing.path === path) ?? named[0];
}

function catchAsError<T>(work: () => T): T | AmsError {
  try {
    return work();
  } catch (error) {
    return toAmsError(error);
  }
}

function toSourceVersion({ name, ...origin }: SkillListing, sourceFiles: SkillFiles): SourceVersion {
  const files = toSafeFiles(checkSkillName(name), sourceFiles);
  // The name in the manifest is checked too, because an agent or another installer may use it as a path.
  const { name: ownName = "" } = readSkillManifest(files);
  if (/[/\\]|^\.\.$/.test(ownName)) checkSkillName(ownName);
  return { origin: { ...origin, hash: hashSkillFiles(files) }, files };
}

function openBuiltInCatalogue(): Catalogue {
  const commit = packageInfo().version;
  const filesOf = (name: string) => readCopy(packagePath("docs", "skills", name)).files ?? new Map();
  const names = listFolder(packagePath("docs", "skills"));
  return {
    commit,
    layout: "flat",
    listings: names.map((name) => ({ name, path: name, commit, tree: hashSkillFiles(filesOf(name)) })),
    read: async (listings) => listings.map((listing) => toSourceVersion(listing, filesOf(listing.name))),
  };
}

const kindsByMode: Record<string, SkillFile["kind"]> = { [gitModes.link]: "link", [gitModes.executable]: "executable" };

async function openGitCatalogue(mirror: SourceMirror, { url, ref }: SkillSource): Promise<Catalogue> {
  const commit = await mirror.fetch(ref);
  const entries = await mirror.list(commit);
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  const locations = findSkillLocations(entries.flatMap(({ mode, path }) => (mode === gitModes.folder ? [] : path)));

  async function nameOf(location: SkillLocation): Promise<string> {
    if (isNamedByFolder(location)) return posix.basename(location.path);
    const main = byPath.get(posix.join(location.path, mainFile));
    const [bytes] = main && main.size < 2 ** 20 ? (await mirror.blobs([main])).values() : [];
    return (bytes && readSkillManifest(new Map([[mainFile, { kind: "plain", bytes }]])).name) || nameOfUrl(url);
  }

  const listings: SkillListing[] = [];
  for (const location of locations)
    listings.push({
      name: await nameOf(location),
      path: location.path,
      commit,
      tree: byPath.get(location.path)?.id ?? commit,
    });

  return {
    commit,
    layout: commonestLayout(locations),
    listings,
    async read(selected) {
      const parts = selected.map((listing) => ({
        listing,
        skillEntries: catchAsError(() => listSkillEntries(listing, entries)),
      }));
      const blobs = await mirror.blobs(
        parts.flatMap(({ skillEntries }) => (skillEntries instanceof AmsError ? [] : skillEntries)),
      );
      const fileOf = ({ mode, id, path }: TreeEntry): [string, SkillFile] => {
        const kind = kindsByMode[mode] ?? "plain";
        return [path, { kind, bytes: blobs.get(id) as Buffer }];
      };
      return parts.map(({ listing, skillEntries }) =>
        skillEntries instanceof AmsError
          ? skillEntries
          : catchAsError(() => toSourceVersion(listing, new Map(skillEntries.map(fileOf)))),
      );
    },
  };
}

/** Lists a skill's files by their paths inside it. A skill that is too large is refused before any file is read. */
function listSkillEntries({ name, path }: SkillListing, entries: readonly TreeEntry[]): TreeEntry[] {
  const prefix = path && `${path}/`;
  const countFile = createSizeGuard(name);
  return entries.flatMap((entry) => {
    const inner = entry.path.slice(prefix.length);
    if (!entry.path.startsWith(prefix) || entry.mode === gitModes.folder || inner.split("/").some(isIgnoredFile))
      return [];
    if (entry.mode === gitModes.submodule) {
      const message = `The skill ${name} is refused: ${JSON.stringify(inner)} is a submodule, which could not be reviewed.`;
      throw new AmsError("INVALID_INPUT", message, "Ask its author to commit the files themselves.");
    }
    countFile(entry.size);
    return { ...entry, path: inner };
  });
}

interface SkillLocation {
  /** The skill's folder in the repository, or "" for the root. */
  readonly path: string;
  readonly layout: Layout;
}

function layoutAt(path: string): Layout {
  if (path === "") return "root";
  if (/^(\.[^/]+\/)?skills\/[^/]+$/.test(path)) return "standard";
  if (/^templates?(\/|$)/.test(path)) return "template";
  return path.includes("/") ? "nested" : "flat";
}

/**
 * Finds the folders that are skills, the usual places first. A skill inside another is part of it, unless the outer one
 * is the root.
 */
function findSkillLocations(files: readonly string[]): SkillLocation[] {
  const folders = new Set(
    files
      .filter((file) => posix.basename(file) === mainFile && !/(^|\/)node_modules\//.test(file))
      .map((file) => file.slice(0, -mainFile.length - 1)),
  );
  const isInsideAnother = (path: string) =>
    path.split("/").some((_, depth, names) => depth > 0 && folders.has(names.slice(0, depth).join("/")));
  const rank = ({ layout, path }: SkillLocation) => 1000 * layouts.indexOf(layout) + path.split("/").length;
  return [...folders]
    .filter((path) => !isInsideAnother(path))
    .map((path) => ({ path, layout: layoutAt(path) }))
    .sort((a, b) => rank(a) - rank(b) || compareText(a.path, b.path));
}

function commonestLayout(locations: readonly SkillLocation[]): Layout | undefined {
  const count = (layout: Layout) => locations.filter((location) => location.layout === layout).length;
  return layouts.filter(count).sort((a, b) => count(b) - count(a))[0];
}

/** A folder with a generic name, such as `skill`, does not give the skill its name. */
const isNamedByFolder = ({ path }: SkillLocation) => !/^(|skills?|templates?)$/.test(path);
