import { shortHash } from "../../../platform/strings.ts";
import type { OutputOf } from "../../../registry/operations.ts";
import { formatCount, printable } from "../../output/format.ts";
import {
  bold,
  cyan,
  dim,
  joinLines,
  nextStep,
  paragraph,
  red,
  shortPath,
  success,
  table,
  warningLine,
  yellow,
} from "../../output/style.ts";
import { renderSync } from "../sync.ts";

function renderSource({ name, url, ref, layout, skills, installed }: OutputOf<"skillsSourcesAdd">): string {
  const listed = skills.map((skill) => printable(installed.includes(skill) ? `${skill} (installed)` : skill));
  return joinLines(
    `${bold(name)}  ${cyan(shortPath(url))}  ${dim([ref, layout && `${layout} layout`].filter(Boolean).join(", "))}`.trimEnd(),
    paragraph(listed.join(", ") || "No skill has been seen in it.", 2),
  );
}

function renderScope({ name, folders, in_project, index, skills, problem }: OutputOf<"skillsScopesAdd">): string {
  const traits = [formatCount(skills, "skill"), in_project && "in each project", index ? "indexed" : "not indexed"];
  return joinLines(
    `${bold(name)}  ${dim(traits.filter(Boolean).join(", "))}`,
    folders.map((folder) => `  ${shortPath(folder)}`),
    problem && warningLine(problem),
  );
}

const describeRelease = (outdated: boolean | undefined, latest: string | undefined, url: string) =>
  outdated ? `${yellow(`→ ${latest}`)}  ${dim(url)}` : dim("up to date");

export function renderPackages({ packages }: Pick<OutputOf<"skillsPackages">, "packages">): string {
  const rows = packages.map(({ current = "", latest, outdated, url = "", error, ...watched }) => [
    watched.package,
    current,
    error ? red(printable(error)) : describeRelease(outdated, latest, url),
  ]);
  return table(rows, 3) || "No package is watched. Add one with `ams skills packages --add npm:NAME`.";
}

function renderLock({ skills, warnings, path }: OutputOf<"skillsLock">): string {
  const rows = skills.map(({ name, scope, source, commit, hash }) => [
    bold(name),
    scope,
    shortPath(source.url),
    shortHash(commit),
    shortHash(hash),
  ]);
  return joinLines(
    rows.length > 0 && table([["Skill", "Scope", "Source", "Commit", "Version"].map(dim), ...rows], 5),
    warnings.map(warningLine),
    path
      ? success(`${formatCount(skills.length, "skill")} pinned in ${shortPath(path)}`)
      : nextStep("ams skills lock --write"),
  );
}

function renderProfiles({ profiles }: OutputOf<"skillsProfileList">): string {
  const rows = profiles.map(({ name, shared, skills, problem }) => [
    bold(name),
    dim(shared ? "the team's" : "yours"),
    problem ? warningLine(problem) : skills.join(", "),
  ]);
  return table(rows, 3) || "There are no profiles. `ams skills profile save NAME` makes one.";
}

const renderRemoved = ({ removed }: { removed: string }) => success(`Removed ${bold(removed)}`);

export const skillConfigViews = {
  skillsSources: ({ sources }: OutputOf<"skillsSources">) => joinLines(sources.map(renderSource)),
  skillsSourcesAdd: renderSource,
  skillsSourcesRemove: renderRemoved,
  skillsScopes: ({ scopes }: OutputOf<"skillsScopes">) => joinLines(scopes.map(renderScope)),
  skillsScopesAdd: renderScope,
  skillsScopesRemove: renderRemoved,
  skillsPackages: renderPackages,
  skillsLock: renderLock,
  skillsProfileSave: ({ name, skills, warnings }: OutputOf<"skillsProfileSave">) =>
    joinLines(
      warnings.map(warningLine),
      success(`The profile ${bold(name)} has ${skills.join(", ")}`),
      nextStep("ams sync"),
    ),
  skillsProfileList: renderProfiles,
  skillsConfig: renderSync,
};
