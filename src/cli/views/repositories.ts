import type { OutputOf } from "../../registry/operations.ts";
import { printable } from "../output/format.ts";
import { bold, dim, green, nextStep, paragraph, shortPath, success, table } from "../output/style.ts";
import type { Views } from "./view.ts";

type Repository = OutputOf<"repoCurrent">;

const describeLocation = ({ name, memory_dir }: Repository) => `${bold(name)} at ${shortPath(memory_dir)}`;

function renderRepository(repository: Repository): string {
  const { github_url, attached, locations } = repository;
  const rows = Object.entries({
    remote: github_url ?? "",
    attached: attached.join(", "),
    projects: locations.map(shortPath).join(", "),
  });
  const shown = rows.filter(([, value]) => value).map(([label, value]) => [dim(label), printable(value)]);
  return [describeLocation(repository), ...(shown.length > 0 ? [table(shown, 2)] : [])].join("\n");
}

function renderRepositories({ repositories }: OutputOf<"repoList">): string {
  const rows = repositories.map(({ active, name, memory_dir, github_url }) => [
    active ? green("*") : "",
    name,
    shortPath(memory_dir),
    dim(printable(github_url ?? "")),
  ]);
  return table(rows, 4);
}

function renderAdded(added: OutputOf<"repoAdd">, input: Record<string, unknown>): string {
  const { url, reason = "" } = added.github;
  const refusal = input.github ? [paragraph(`No GitHub remote was made: ${printable(reason)}.`, 2)] : [];
  const remote = url ? [`  Its remote is ${url}`] : refusal;
  return [
    success(`${added.created ? "Created" : "Adopted"} ${describeLocation(added)}`),
    ...remote,
    nextStep(`ams repo use ${added.name} && ams index`),
  ].join("\n");
}

function renderImported(imported: OutputOf<"repoImport">): string {
  if (imported.dry_run)
    return `Would ${imported.actions.join(", ").replaceAll("_", " ")}: ${describeLocation(imported)}`;
  return `${success(`Imported ${describeLocation(imported)}`)}\n${nextStep(`ams repo use ${imported.name}, or ams repo attach ${imported.name}`)}`;
}

function renderAttached({ name, attached }: Repository): string {
  return success(
    `${bold(name)} is searched ${attached.length > 0 ? `with the shared notes of ${attached.join(", ")}` : "alone"}`,
  );
}

function renderPolicy({ name, relayed, shared }: OutputOf<"repoPolicy">): string {
  const rows = [
    [
      dim("relayed"),
      relayed,
      dim(relayed === "accept" ? "an agent may pass on a person's decision" : "only a person at a terminal decides"),
    ],
    [
      dim("shared"),
      shared,
      dim(shared === "review" ? "a write to shared/memory becomes a candidate" : "shared/memory is written at once"),
    ],
  ];
  return `${bold(name)}\n${table(rows, 3)}`;
}

export const repositoryViews = {
  repoList: renderRepositories,
  repoCurrent: renderRepository,
  repoAdd: renderAdded,
  repoImport: renderImported,
  repoUse: (repository) => success(`Now using ${describeLocation(repository)}`),
  repoRename: (repository) => success(`Renamed to ${describeLocation(repository)}`),
  repoAttach: renderAttached,
  repoDetach: renderAttached,
  repoPolicy: renderPolicy,
  userUse: ({ user }) => success(`The memory user is now ${bold(user)}`),
  userRename: ({ user }) => success(`In this repository you are now ${bold(user)}`),
  userCurrent: ({ user, source }) => `${bold(user)} ${dim(`(from the ${source})`)}`,
} satisfies Partial<Views>;
