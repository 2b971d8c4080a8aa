import type { Layout, SkillSource } from "../../config/files/skills-config.ts";
import { Mutex } from "../../platform/async.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import type { SkillContext } from "../context.ts";
import { type Catalogue, findListing, openCatalogue, type SkillListing, type SourceVersion } from "./catalogue.ts";

/** The state of a source when it last answered. */
interface SourceSnapshot {
  readonly at: string;
  readonly commit: string;
  readonly layout?: Layout;
  readonly skills: string[];
}

const maxConcurrentSources = 6;
const stateKeyOf = ({ url, ref = "" }: SkillSource) => `skill source ${url} ${ref}`;

export const lastSnapshotOf = (home: string, source: SkillSource) => getState<SourceSnapshot>(home, stateKeyOf(source));

/** Reads sources for one command. Each source is fetched once, however many skills come from it. */
export class SourceReader {
  readonly #opened = new Map<string, Promise<Catalogue | AmsError>>();
  /** Two refs of one URL share a mirror, so they also share a mutex. */
  readonly #mutexes = Array.from({ length: maxConcurrentSources }, () => new Mutex());
  readonly #urls: string[] = [];

  constructor(private readonly skillContext: SkillContext) {}

  get lookups(): number {
    return this.#opened.size;
  }

  /** A failure is returned and not thrown, so that one source does not stop the others. */
  open(source: SkillSource): Promise<Catalogue | AmsError> {
    if (!this.#urls.includes(source.url)) this.#urls.push(source.url);
    const mutex = this.#mutexes[this.#urls.indexOf(source.url) % maxConcurrentSources] as Mutex;
    const opening = this.#opened.get(stateKeyOf(source)) ?? mutex.run(() => this.#fetch(source));
    this.#opened.set(stateKeyOf(source), opening);
    return opening;
  }

  async require(source: SkillSource): Promise<Catalogue> {
    return orThrow(await this.open(source));
  }

  async readSkill(source: SkillSource, name: string, path?: string): Promise<SourceVersion> {
    const catalogue = await this.require(source);
    const [sourceVersion] = await catalogue.read([orThrow(findListingOrError(catalogue, source, name, path))]);
    return orThrow(sourceVersion as SourceVersion | AmsError);
  }

  async #fetch(source: SkillSource): Promise<Catalogue | AmsError> {
    const { home, monitor } = this.skillContext;
    try {
      const catalogue = await openCatalogue(this.skillContext, source);
      const { commit, layout, listings } = catalogue;
      const skills = [...new Set(listings.map(({ name }) => name))].sort();
      setState<SourceSnapshot>(home, stateKeyOf(source), { at: new Date().toISOString(), commit, layout, skills });
      return catalogue;
    } catch (error) {
      monitor.signal?.throwIfAborted();
      return toAmsError(error);
    }
  }
}

export function orThrow<T>(outcome: T | AmsError): T {
  if (outcome instanceof AmsError) throw outcome;
  return outcome;
}

export function findListingOrError(
  catalogue: Catalogue,
  { url }: SkillSource,
  name: string,
  path?: string,
): SkillListing | AmsError {
  const names = catalogue.listings.map((listing) => JSON.stringify(listing.name.slice(0, 64)));
  const examples = names.slice(0, 12).join(", ") + (names.length > 12 ? " and more" : "");
  const fix = names.length === 0 ? "It has no folder with a SKILL.md in its last commit." : `It has ${examples}.`;
  return findListing(catalogue, name, path) ?? new AmsError("NOT_FOUND", `${url} has no skill named ${name}.`, fix);
}
