import { posix } from "node:path";
import type { Layout, SkillSource } from "../../config/skills-config.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { namesIn, packageInfo, packagePath } from "../../platform/paths.ts";
import { checkSkillName, contained } from "../containment.ts";
import { readCopy } from "../copies.ts";
import { hashOf, isLitter, mainFile, type SkillFile, type SkillFiles, sizeGuard } from "../files.ts";
import { readManifest } from "../manifest.ts";
import type { Origin } from "../store/schema.ts";
import type { Warden } from "../warden.ts";
import { isNamedByFolder, layoutOf, type Spot, spotsIn } from "./layout.ts";
import { Mirror, modes, type TreeEntry } from "./mirror.ts";
import { builtInSource, nameOfUrl } from "./registry.ts";

/** A skill that a source has. Its tree changes when any of its files does. */
export interface Listing extends Pick<Origin, "commit" | "path" | "tree"> {
  readonly name: string;
}

/** The same, read and found safe to write. */
export interface Offer {
  readonly origin: Origin;
  readonly files: SkillFiles;
}

/** A source at one commit. */
export interface Catalogue {
  readonly commit: string;
  readonly layout: Layout | undefined;
  readonly listings: readonly Listing[];
  /** All at once, in order. A skill that is refused does not stop the others. */
  read(listings: readonly Listing[]): Promise<(Offer | AmsError)[]>;
}

export function openCatalogue({ home, monitor }: Warden, { url, ref }: SkillSource): Promise<Catalogue> {
  if (url === builtInSource.url) return Promise.resolve(builtInCatalogue());
  return gitCatalogue(new Mirror(home, url, monitor.signal), { url, ref });
}

/** By its name, and of several the one that has not moved. */
export function listingOf({ listings }: Catalogue, name: string, path?: string): Listing | undefined {
  const named = listings.filter((listing) => listing.name === name);
  return named.find((listing) => listing.path === path) ?? named[0];
}

function attempt<T>(work: () => T): T | AmsError {
  try {
    return work();
  } catch (error) {
    return toAmsError(error);
  }
}

function offerOf({ name, ...found }: Listing, written: SkillFiles): Offer {
  const files = contained(checkSkillName(name), written);
  // An agent or another installer may make a path of the name that a skill gives itself.
  const { name: ownName = "" } = readManifest(files);
  if (/[/\\]|^\.\.$/.test(ownName)) checkSkillName(ownName);
  return { origin: { ...found, hash: hashOf(files) }, files };
}

function builtInCatalogue(): Catalogue {
  const commit = packageInfo().version;
  const filesOf = (name: string) => readCopy(packagePath("docs", "skills", name)).files ?? new Map();
  const names = namesIn(packagePath("docs", "skills"));
  return {
    commit,
    layout: "flat",
    listings: names.map((name) => ({ name, path: name, commit, tree: hashOf(filesOf(name)) })),
    read: async (listings) => listings.map((listing) => offerOf(listing, filesOf(listing.name))),
  };
}

async function gitCatalogue(mirror: Mirror, { url, ref }: SkillSource): Promise<Catalogue> {
  const commit = await mirror.fetch(ref);
  const entries = await mirror.list(commit);
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  const spots = spotsIn(entries.flatMap(({ mode, path }) => (mode === modes.folder ? [] : path)));

  async function nameOf(spot: Spot): Promise<string> {
    if (isNamedByFolder(spot)) return posix.basename(spot.path);
    const main = byPath.get(posix.join(spot.path, mainFile));
    const [bytes] = main && main.size < 2 ** 20 ? (await mirror.blobs([main])).values() : [];
    return (bytes && readManifest(new Map([[mainFile, { kind: "plain", bytes }]])).name) || nameOfUrl(url);
  }

  const listings: Listing[] = [];
  for (const spot of spots)
    listings.push({ name: await nameOf(spot), path: spot.path, commit, tree: byPath.get(spot.path)?.id ?? commit });

  return {
    commit,
    layout: layoutOf(spots),
    listings,
    async read(wanted) {
      const parts = wanted.map((listing) => ({ listing, inside: attempt(() => entriesOf(listing, entries)) }));
      const blobs = await mirror.blobs(parts.flatMap(({ inside }) => (inside instanceof AmsError ? [] : inside)));
      const fileOf = ({ mode, id, path }: TreeEntry): [string, SkillFile] => {
        const kind = mode === modes.link ? "link" : mode === modes.executable ? "executable" : "plain";
        return [path, { kind, bytes: blobs.get(id) as Buffer }];
      };
      return parts.map(({ listing, inside }) =>
        inside instanceof AmsError ? inside : attempt(() => offerOf(listing, new Map(inside.map(fileOf)))),
      );
    },
  };
}

/** A skill's files, by their paths in it. One that is too large is refused before any is read. */
function entriesOf({ name, path }: Listing, entries: readonly TreeEntry[]): TreeEntry[] {
  const [prefix, admit] = [path && `${path}/`, sizeGuard(name)];
  return entries.flatMap((entry) => {
    const inner = entry.path.slice(prefix.length);
    if (!entry.path.startsWith(prefix) || entry.mode === modes.folder || inner.split("/").some(isLitter)) return [];
    if (entry.mode === modes.submodule) {
      const message = `The skill ${name} is refused: ${JSON.stringify(inner)} is a submodule, which could not be reviewed.`;
      throw new AmsError("INVALID_INPUT", message, "Ask its author to commit the files themselves.");
    }
    admit(entry.size);
    return { ...entry, path: inner };
  });
}
