import { messageOf } from "../platform/errors.ts";
import { type Capability, capabilities, isRisky } from "./capabilities/names.ts";
import { type Sighting, scanSkill } from "./capabilities/scan.ts";
import type { SkillFiles } from "./files.ts";
import { type Manifest, readManifest } from "./manifest.ts";

/** What a version says that it does, beside what it shows. */
export interface Assessment {
  readonly manifest: Manifest;
  readonly sightings: Sighting[];
  readonly declared: Capability[];
  /** By an instruction. */
  readonly shown: Capability[];
  readonly undeclared: Capability[];
  /** Undeclared, and only spoken of. */
  readonly mentioned: Capability[];
  readonly unused: Capability[];
}

export interface CapabilityChange {
  readonly gained: Capability[];
  readonly lost: Capability[];
  /** Those gained that hold an update back. */
  readonly risky: Capability[];
  /** Risky ones that have come to be used without being declared. */
  readonly undeclared: Capability[];
}

const without = (some: readonly Capability[], others: readonly Capability[]) =>
  capabilities.filter((one) => some.includes(one) && !others.includes(one));

export function assess(files: SkillFiles): Assessment {
  const [manifest, sightings] = [manifestOf(files), scanSkill(files)];
  const seenAs = (kind: Sighting["kind"]) =>
    capabilities.filter((one) => sightings.some((seen) => seen.capability === one && seen.kind === kind));
  const [declared, shown] = [without(manifest.capabilities, []), seenAs("instruction")];
  return {
    ...{ manifest, sightings, declared, shown },
    undeclared: without(shown, declared),
    mentioned: without(seenAs("mention"), [...shown, ...declared]),
    unused: without(declared, shown),
  };
}

/** A source's broken manifest is refused on arrival. One that is here already declares nothing. */
function manifestOf(files: SkillFiles): Manifest {
  try {
    return readManifest(files);
  } catch (error) {
    return { capabilities: [], requiresApproval: false, warnings: [messageOf(error)] };
  }
}

/** A skill has a capability that it declares or shows, so a declaration alone is a gain. */
export const heldBy = ({ declared, shown }: Assessment) => without([...declared, ...shown], []);

export function changeBetween(before: Assessment, after: Assessment): CapabilityChange {
  const gained = without(heldBy(after), heldBy(before));
  return {
    gained,
    lost: without(heldBy(before), heldBy(after)),
    risky: gained.filter(isRisky),
    undeclared: without(after.undeclared, before.undeclared).filter(isRisky),
  };
}
