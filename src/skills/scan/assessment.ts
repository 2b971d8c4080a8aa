import { messageOf } from "../../platform/errors.ts";
import { sha256 } from "../../platform/hash.ts";
import { type Capability, capabilities, isRisky } from "../capabilities.ts";
import type { SkillFiles } from "../files.ts";
import { readSkillManifest, type SkillManifest } from "../manifest.ts";
import type { CapabilityChange, CapabilityEvidence, CapabilityReport } from "../schemas.ts";
import { findCodeBlocks } from "./markdown.ts";
import { classifyFile, decodeSkillFile, revealHiddenText, scanSkill } from "./scan.ts";

/** What a version of a skill declares, and what a scan of its files shows. */
export interface Assessment extends CapabilityReport {
  readonly manifest: SkillManifest;
  readonly evidence: CapabilityEvidence[];
}

const subtract = (some: readonly Capability[], others: readonly Capability[]) =>
  capabilities.filter((capability) => some.includes(capability) && !others.includes(capability));

const inUsualOrder = (some: readonly Capability[]) => capabilities.filter((capability) => some.includes(capability));

export function assessSkill(files: SkillFiles): Assessment {
  const manifest = readManifestOrEmpty(files);
  const evidence = scanSkill(files);
  const foundAs = (kind: CapabilityEvidence["kind"]) =>
    capabilities.filter((capability) =>
      evidence.some((entry) => entry.capability === capability && entry.kind === kind),
    );
  const declared = inUsualOrder(manifest.capabilities);
  const shown = foundAs("instruction");
  return {
    manifest,
    evidence,
    declared,
    shown,
    undeclared: subtract(shown, declared),
    mentioned: subtract(foundAs("mention"), [...shown, ...declared]),
    unused: subtract(declared, shown),
  };
}

/** A broken manifest from a source is refused on arrival. One that is already on this machine declares nothing. */
function readManifestOrEmpty(files: SkillFiles): SkillManifest {
  try {
    return readSkillManifest(files);
  } catch (error) {
    return { capabilities: [], requiresApproval: false, warnings: [messageOf(error)] };
  }
}

/** A skill has each capability that it declares or uses, so a new declaration alone counts as a gain. */
export const capabilitiesOf = ({ declared, shown }: Assessment) => inUsualOrder([...declared, ...shown]);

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
 * Lists everything in a skill that an agent could run: each script or data file, and each document's code and risky
 * instructions. Two versions with the same list differ only in their prose and pictures.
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
      // If a sentence gives its command as code, only the code counts, so the words around it may change.
      ...instructions
        .filter((entry) => entry.path === path)
        .map(({ capability, line }) => `${capability} ${lines[line - 1]?.match(inlineCode) ?? lines[line - 1]}`),
    ];
  });
  return new Set(parts);
}
