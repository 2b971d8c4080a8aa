import { messageOf } from "../../platform/errors.ts";
import { sha256 } from "../../platform/hash.ts";
import { type Capability, capabilities, isRisky } from "../capabilities.ts";
import type { SkillFiles } from "../files.ts";
import { readSkillManifest, type SkillManifest } from "../manifest.ts";
import { findCodeBlocks } from "./markdown.ts";
import { type CapabilityEvidence, classifyFile, decodeSkillFile, revealHiddenText, scanSkill } from "./scan.ts";

/** What a version says that it does, beside what it shows. */
export interface Assessment {
  readonly manifest: SkillManifest;
  readonly evidence: CapabilityEvidence[];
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

const subtract = (some: readonly Capability[], others: readonly Capability[]) =>
  capabilities.filter((one) => some.includes(one) && !others.includes(one));

export function assessSkill(files: SkillFiles): Assessment {
  const [manifest, evidence] = [readManifestOrEmpty(files), scanSkill(files)];
  const seenAs = (kind: CapabilityEvidence["kind"]) =>
    capabilities.filter((one) => evidence.some((seen) => seen.capability === one && seen.kind === kind));
  const [declared, shown] = [subtract(manifest.capabilities, []), seenAs("instruction")];
  return {
    ...{ manifest, evidence, declared, shown },
    undeclared: subtract(shown, declared),
    mentioned: subtract(seenAs("mention"), [...shown, ...declared]),
    unused: subtract(declared, shown),
  };
}

/** A source's broken manifest is refused on arrival. One that is here already declares nothing. */
function readManifestOrEmpty(files: SkillFiles): SkillManifest {
  try {
    return readSkillManifest(files);
  } catch (error) {
    return { capabilities: [], requiresApproval: false, warnings: [messageOf(error)] };
  }
}

/** A skill has a capability that it declares or shows, so a declaration alone is a gain. */
export const capabilitiesOf = ({ declared, shown }: Assessment) => subtract([...declared, ...shown], []);

export function compareCapabilities(before: Assessment, after: Assessment): CapabilityChange {
  const gained = subtract(capabilitiesOf(after), capabilitiesOf(before));
  return {
    gained,
    lost: subtract(capabilitiesOf(before), capabilitiesOf(after)),
    risky: gained.filter(isRisky),
    undeclared: subtract(after.undeclared, before.undeclared).filter(isRisky),
  };
}

const inlineCode = /`[^`\n]+`/g;

/**
 * All in a skill that an agent could run: each script or data file, and of each document its code and the lines that
 * tell it to do something risky. Two versions with the same entries differ only in their prose and pictures.
 */
export function listRunnableParts(files: SkillFiles, evidence: readonly CapabilityEvidence[]): Set<string> {
  const instructions = evidence.filter(({ kind, capability }) => kind === "instruction" && isRisky(capability));
  const parts = [...files].flatMap(([path, file]) => {
    const kind = classifyFile(path, file);
    if (kind !== "document") return kind === "inert" ? [] : [`${path} ${sha256(file.bytes)}`];
    const text = revealHiddenText(decodeSkillFile(path, file) ?? "");
    const lines = text.split("\n");
    return [
      ...findCodeBlocks(text).map(({ start, end }) => text.slice(start, end)),
      ...(text.match(inlineCode) ?? []),
      // A sentence that gives its command as code may be reworded around that.
      ...instructions
        .filter((seen) => seen.path === path)
        .map(({ capability, line }) => `${capability} ${lines[line - 1]?.match(inlineCode) ?? lines[line - 1]}`),
    ];
  });
  return new Set(parts);
}
