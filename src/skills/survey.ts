import { groupBy } from "../platform/collections.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import type { Offer } from "./sources/catalogue.ts";
import { sourceNamed } from "./sources/registry.ts";
import { listingOrFailure, type Upstreams } from "./sources/upstreams.ts";
import type { Skill } from "./store/schema.ts";
import type { Warden } from "./warden.ts";

/** What a skill's source has for it: another version, nothing new, or a reason why it cannot say. */
export type Latest = Offer | undefined | AmsError;

/** Asks each source once, and reads only the skills whose files have changed, unless `deep`. */
export async function survey(
  { settings }: Warden,
  upstreams: Upstreams,
  skills: readonly Skill[],
  deep = false,
): Promise<Map<Skill, Latest>> {
  const latest = new Map<Skill, Latest>();

  async function ask(name: string, group: readonly Skill[]): Promise<void> {
    const source = sourceNamed(settings, name);
    const catalogue = await upstreams.require(source);
    const moved = group.flatMap((skill) => {
      const listing = listingOrFailure(catalogue, source, skill.name, skill.origin?.path);
      if (!(listing instanceof AmsError)) return deep || listing.tree !== skill.origin?.tree ? { skill, listing } : [];
      latest.set(skill, listing);
      return [];
    });
    const offers = await catalogue.read(moved.map(({ listing }) => listing));
    for (const [index, { skill }] of moved.entries()) {
      const offer = offers[index];
      if (offer instanceof AmsError || offer?.origin.hash !== skill.origin?.hash) latest.set(skill, offer);
    }
  }

  const bySource = [...groupBy(skills, ({ source }) => source)];
  await Promise.all(
    bySource.map(async ([name, group]) => {
      if (name === undefined) return;
      await ask(name, group).catch((error) => {
        for (const skill of group) latest.set(skill, toAmsError(error));
      });
    }),
  );
  return latest;
}
