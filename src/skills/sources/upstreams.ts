import type { Layout, SkillSource } from "../../config/skills-config.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { Mutex } from "../../platform/mutex.ts";
import { getState, setState } from "../../platform/state.ts";
import type { Warden } from "../warden.ts";
import { type Catalogue, type Listing, listingOf, type Offer, openCatalogue } from "./catalogue.ts";

/** What a source was like when it last answered. */
export interface Sighted {
  readonly at: string;
  readonly commit: string;
  readonly layout?: Layout;
  readonly skills: string[];
}

const sourcesAtOnce = 6;
const factOf = ({ url, ref = "" }: SkillSource) => `skill source ${url} ${ref}`;

export const lastSighted = (home: string, source: SkillSource) => getState<Sighted>(home, factOf(source));

/** The sources as one command sees them: each is asked once, however many skills it has. */
export class Upstreams {
  readonly #opened = new Map<string, Promise<Catalogue | AmsError>>();
  /** Two refs of one URL share a mirror, and so a lane. */
  readonly #lanes = Array.from({ length: sourcesAtOnce }, () => new Mutex());
  readonly #urls: string[] = [];

  constructor(private readonly warden: Warden) {}

  get asked(): number {
    return this.#opened.size;
  }

  /** A failure is a value, so that one source does not stop the others. */
  open(source: SkillSource): Promise<Catalogue | AmsError> {
    if (!this.#urls.includes(source.url)) this.#urls.push(source.url);
    const lane = this.#lanes[this.#urls.indexOf(source.url) % sourcesAtOnce] as Mutex;
    const opening = this.#opened.get(factOf(source)) ?? lane.run(() => this.#ask(source));
    this.#opened.set(factOf(source), opening);
    return opening;
  }

  async require(source: SkillSource): Promise<Catalogue> {
    return orThrow(await this.open(source));
  }

  async offer(source: SkillSource, name: string, path?: string): Promise<Offer> {
    const catalogue = await this.require(source);
    const [offer] = await catalogue.read([orThrow(listingOrFailure(catalogue, source, name, path))]);
    return orThrow(offer as Offer | AmsError);
  }

  async #ask(source: SkillSource): Promise<Catalogue | AmsError> {
    const { home, monitor } = this.warden;
    try {
      const catalogue = await openCatalogue(this.warden, source);
      const { commit, layout, listings } = catalogue;
      const skills = [...new Set(listings.map(({ name }) => name))].sort();
      setState<Sighted>(home, factOf(source), { at: new Date().toISOString(), commit, layout, skills });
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

export function listingOrFailure(
  catalogue: Catalogue,
  { url }: SkillSource,
  name: string,
  path?: string,
): Listing | AmsError {
  const names = catalogue.listings.map((listing) => JSON.stringify(listing.name.slice(0, 64)));
  const fix =
    names.length === 0
      ? "It has no folder with a SKILL.md in its last commit."
      : `It has ${names.slice(0, 12).join(", ")}${names.length > 12 ? " and more" : ""}.`;
  return listingOf(catalogue, name, path) ?? new AmsError("NOT_FOUND", `${url} has no skill named ${name}.`, fix);
}
