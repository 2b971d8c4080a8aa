import { uniq } from "es-toolkit";
import { shortHash } from "../../../platform/strings.ts";
import type { OutputOf } from "../../../registry/operations.ts";
import { formatCount, printable } from "../../output/format.ts";
import { renderHunks } from "../../output/lists.ts";
import { bold, dim, joinLines, nextStep, red, shortPath, success, warningLine, yellow } from "../../output/style.ts";
import { renderPackages } from "./config.ts";
import { describeChange, describeHolds, listCapabilities, renderEvidence, revealInvisible, titleOf } from "./format.ts";
import { renderStatusRows } from "./status.ts";

const dryRun = dim("Nothing was changed.");

function renderInstalled({ installed, dry_run }: OutputOf<"skillsInstall">): string {
  const blocks = installed.map((skill) => {
    const { folders, hash, capabilities, undeclared, replaced, warnings } = skill;
    const what = `${titleOf(skill)} ${dim(shortHash(hash))}`;
    return joinLines(
      dry_run ? `Would install ${what}` : success(`${what} is active`),
      folders.map((folder) =>
        dim(`  ${shortPath(folder)}${replaced.includes(folder) ? " (what was there is backed up)" : ""}`),
      ),
      capabilities.length > 0 && `  It can use: ${listCapabilities(capabilities)}`,
      undeclared.length > 0 &&
        `  Undeclared: ${listCapabilities(undeclared)} ${dim(`(ams skills capabilities ${skill.name})`)}`,
      warnings.map(warningLine),
    );
  });
  return joinLines(blocks, dry_run && dryRun) || "The set has no skill.";
}

function renderAdopted({
  adopted,
  skipped,
  dry_run,
}: Pick<OutputOf<"skillsAdopt">, "adopted" | "skipped"> & { dry_run?: boolean }): string {
  return joinLines(
    adopted.length > 0 && [
      dry_run ? "Would adopt:" : success("Adopted; none updates until you approve it"),
      renderStatusRows(adopted),
    ],
    adopted.length > 0 && !dry_run && nextStep("ams skills lifecycle NAME approved"),
    skipped.map(({ reason }) => warningLine(reason)),
  );
}

function renderUpdates({ skills }: OutputOf<"skillsCheck">): string {
  const withOutcome = (outcome: string) => skills.filter((skill) => skill.outcome === outcome);
  const changed = skills.flatMap((skill) => {
    const { outcome, holds = [], capabilities, edited } = skill;
    if (!capabilities) return edited ? `${yellow("!")} ${titleOf(skill)} was edited or deleted here` : [];
    const what = `${titleOf(skill)} ${dim(shortHash(skill.hash))}`;
    if (outcome === "updated") return success(`${what} is updated: ${describeChange(capabilities)}`);
    const heldState = outcome === "staged" ? "is staged" : "needs a review";
    const state = holds.length === 0 ? "can be updated" : `${heldState}: ${describeHolds(holds)}`;
    return `${yellow("↑")} ${what} ${state}\n  ${describeChange(capabilities)}`;
  });
  const failures = uniq(withOutcome("failed").map(({ error }) => error?.message)).map((message = "") => {
    const names = skills.flatMap(({ name, error }) => (error?.message === message ? name : []));
    return `${red("✗")} ${bold(names.join(", "))}: ${printable(message)}`;
  });
  const current = withOutcome("current").length;
  const sourceless = withOutcome("no_source").length;
  return (
    joinLines(
      [...changed, ...failures],
      current > 0 && success(`${formatCount(current, "skill")} up to date`),
      sourceless > 0 && dim(`${formatCount(sourceless, "skill")} with no source`),
      withOutcome("outdated").some(({ holds }) => holds?.length === 0) && nextStep("ams skills update"),
      skills.some(({ holds, edited }) => holds?.length || edited) && nextStep("ams skills diff"),
    ) || "No skill is tracked."
  );
}

function renderDiffs({ skills, problems }: OutputOf<"skillsDiff">): string {
  const blocks = skills.map((skill) => {
    const { name, scope, against, hash, holds, files, capabilities, evidence } = skill;
    const which = scope === "user" ? name : `${name} --scope ${scope}`;
    const yes = capabilities.undeclared.length > 0 ? " --yes" : "";
    const where = shortPath(skill.folder ?? "");
    if (against === "gone")
      return joinLines(`${titleOf(skill)} is gone from ${where}`, nextStep(`ams skills install ${which}`));
    return joinLines(
      `${titleOf(skill)} ${against === "edit" ? `was edited in ${where}` : `→ ${shortHash(hash)}`} ${dim(describeHolds(holds))}`.trimEnd(),
      files.map(({ path, change, binary, hunks }) =>
        binary
          ? warningLine(`${path} (${change}) is not text, and cannot be shown`)
          : renderHunks(`${path} (${change})`, hunks, revealInvisible),
      ),
      `${bold("Capabilities:")} ${describeChange(capabilities)}`,
      renderEvidence(evidence),
      nextStep(
        against === "edit" ? `ams skills patch ${which}` : `ams skills accept ${which} --hash ${shortHash(hash)}${yes}`,
      ),
    );
  });
  const warnings = uniq(problems.map(({ message }) => warningLine(message)));
  return [...blocks, ...warnings].join("\n\n") || "There is nothing to review.";
}

export const skillInstallViews = {
  skillsInstall: renderInstalled,
  skillsUninstall: ({ uninstalled, dry_run }: OutputOf<"skillsUninstall">) =>
    joinLines(
      uninstalled.map((skill) => {
        if (dry_run) return `Would remove ${skill.folders.map(shortPath).join(", ")}`;
        const undoHint = skill.state === "retired" ? "" : `; \`ams skills rollback ${skill.name}\` undoes that`;
        return success(`${titleOf(skill)} is removed${undoHint}`);
      }),
    ),
  skillsAdopt: (output: OutputOf<"skillsAdopt">) => renderAdopted(output) || "There is nothing to adopt.",
  skillsCheck: renderUpdates,
  skillsUpdate: renderUpdates,
  skillsRun: (round: OutputOf<"skillsRun">) =>
    joinLines(
      renderAdopted(round),
      renderUpdates(round),
      round.packages.length > 0 && renderPackages(round),
      round.every_hours !== undefined &&
        dim(`While the daemon runs, it checks for updates every ${round.every_hours} h.`),
    ),
  skillsDiff: renderDiffs,
  skillsAccept: ({ accepted }: OutputOf<"skillsAccept">) =>
    joinLines(
      accepted.map((skill) =>
        success(`${titleOf(skill)} is now ${shortHash(skill.hash)}: ${describeChange(skill.capabilities)}`),
      ),
    ) || "Nothing is staged.",
  skillsRollback: (skill: OutputOf<"skillsRollback">) =>
    success(
      `${titleOf(skill)} is back at ${shortHash(skill.hash)}${skill.edited ? ", with the edits that it had" : ""}, and ${skill.state}`,
    ),
  skillsPatch: (skill: OutputOf<"skillsPatch">) =>
    success(
      `${titleOf(skill)} ${skill.patched ? "is marked as patched: new versions are only staged" : "is no longer patched"}`,
    ),
};
