import { shortHash } from "../../../platform/strings.ts";
import type { OutputOf } from "../../../registry/operations.ts";
import { localDay } from "../../../text/dates/calendar.ts";
import { formatCount, printable } from "../../output/format.ts";
import { dim, green, joinLines, nextStep, shortPath, success, table, warningLine, yellow } from "../../output/style.ts";
import { describeHolds, listCapabilities, renderEvidence, type SkillStatusOutput, titleOf } from "./format.ts";

const noSkills = "There are no skills here. `ams skills install ams` installs AMS's own.";
const linesPerCapability = 3;

export function renderStatusRows(skills: readonly SkillStatusOutput[]): string {
  const rows = skills.map((skill) => {
    const { state, source = "", hash, edited, patched, staged } = skill;
    const marks = [edited && "edited", patched && "patched", staged && `${shortHash(staged.hash)} is staged`].filter(
      Boolean,
    );
    return [
      titleOf(skill),
      state === "active" ? green(state) : state,
      printable(source),
      dim(shortHash(hash)),
      yellow(marks.join(", ")),
    ];
  });
  return table([["Skill", "State", "Source", "Version", ""].map(dim), ...rows], 5);
}

function renderStatus({ skills }: OutputOf<"skillsStatus">, { names }: { names?: unknown }): string {
  const [first] = skills;
  if (!first) return noSkills;
  const details = skills.length === 1 &&
    Array.isArray(names) &&
    names.length > 0 && [
      ...first.folders.map((folder) => `  In ${shortPath(folder)}`),
      ...(first.staged?.holds.length ? [`  The new version waits: ${describeHolds(first.staged.holds)}`] : []),
      ...first.backups.map(
        ({ hash, at, before, local }) =>
          `  Back-up ${shortHash(hash)}, ${localDay(at)}, before ${before}${local ? " (local)" : ""}`,
      ),
    ];
  return joinLines(
    renderStatusRows(skills),
    details,
    skills.some(({ staged, edited }) => staged || edited) && nextStep("ams skills diff"),
    skills.some(({ state }) => state === "discovered") && nextStep("ams skills adopt"),
  );
}

function renderCapabilities({ skills }: OutputOf<"skillsCapabilities">, { names }: { names?: unknown }): string {
  const isBrief = !Array.isArray(names) || names.length === 0;
  const blocks = skills.map((skill) => {
    const { declared, undeclared, mentioned, unused, authority, requires_approval, evidence, warnings } = skill;
    const groups = {
      Declares: declared,
      "Uses without declaring": undeclared,
      "Only mentions": mentioned,
      "Declares, but not seen": unused,
    };
    const instructions = evidence.filter(
      ({ capability, kind }) => kind === "instruction" && undeclared.includes(capability),
    );
    const cited = isBrief
      ? undeclared.flatMap((name) =>
          instructions.filter(({ capability }) => capability === name).slice(0, linesPerCapability),
        )
      : evidence;
    const traits = [
      skill.folder && shortPath(skill.folder),
      authority && `authority: ${authority}`,
      requires_approval && "requires approval",
    ].filter(Boolean);
    const groupLines = Object.entries(groups).flatMap(([label, capabilities]) =>
      capabilities.length > 0 ? `  ${label}: ${listCapabilities(capabilities)}` : [],
    );
    return joinLines(
      `${titleOf(skill)} ${dim(traits.join(", "))}`.trimEnd(),
      groupLines.length > 0 ? groupLines : "  Declares and shows nothing.",
      renderEvidence(cited),
      evidence.length > cited.length &&
        dim(`  ${formatCount(evidence.length - cited.length, "more line")}: ams skills capabilities ${skill.name}`),
      warnings.map(warningLine),
    );
  });
  return skills.length === 0 ? noSkills : [...blocks, dim("This is a heuristic, not a sandbox.")].join("\n\n");
}

function renderLifecycle({ skills }: OutputOf<"skillsLifecycle">, input: { name?: unknown; state?: unknown }): string {
  const [skill] = skills;
  if (!skill) return noSkills;
  if (input.state) return success(`${titleOf(skill)} is ${skill.state}`);
  const rows = skills.map((listed) => [
    titleOf(listed),
    listed.state,
    dim(listed.next.length > 0 ? `→ ${listed.next.join(", ")}` : ""),
  ]);
  const log = skill.log.map(({ at, action, from, to, forced, by, agent, relayed, why }) => [
    dim(localDay(at)),
    `${from && from !== to ? `${action}: ${from} → ${to}` : action}${forced ? yellow(" (forced)") : ""}`,
    printable(relayed ? `${by}, by ${agent ?? "a script"}` : by),
    printable(why),
  ]);
  return joinLines(table(rows, 3), input.name !== undefined && table(log, 4));
}

function renderNews({ brief, news }: OutputOf<"skillsNotify">, input: { brief?: unknown; ack?: unknown }): string {
  if (input.brief) return brief;
  if (news.length === 0) return "Nothing has changed.";
  return joinLines(
    table(
      news.map(({ kind, name, detail }) => [kind, printable(name), dim(printable(detail))]),
      3,
    ),
    input.ack ? success("Acknowledged") : nextStep("ams skills notify --ack"),
  );
}

export const skillStatusViews = {
  skillsStatus: renderStatus,
  skillsCapabilities: renderCapabilities,
  skillsLifecycle: renderLifecycle,
  skillsNotify: renderNews,
};
