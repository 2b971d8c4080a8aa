import type { OutputOf } from "../../registry/operations.ts";
import { printable } from "../output/format.ts";
import { bold, dim, green, nextStep, paragraph, shortPath, success, table } from "../output/style.ts";

type Repository = OutputOf<"repoCurrent">;

const place = ({ name, memory_dir }: Repository) => `${bold(name)} at ${shortPath(memory_dir)}`;

export const renderRepositoryAs = (verb: string) => (repository: Repository) => success(`${verb} ${place(repository)}`);

export function renderRepository(repository: Repository): string {
  const { github_url, attached, locations } = repository;
  const rows = Object.entries({
    remote: github_url ?? "",
    attached: attached.join(", "),
    projects: locations.map(shortPath).join(", "),
  });
  const shown = rows.filter(([, value]) => value).map(([label, value]) => [dim(label), printable(value)]);
  return [place(repository), ...(shown.length > 0 ? [table(shown, 2)] : [])].join("\n");
}

export function renderRepositories({ repositories }: OutputOf<"repoList">): string {
  const rows = repositories.map(({ active, name, memory_dir, github_url }) => [
    active ? green("*") : "",
    name,
    shortPath(memory_dir),
    dim(printable(github_url ?? "")),
  ]);
  return table(rows, 4);
}

export function renderAdded(added: OutputOf<"repoAdd">, input: Record<string, unknown>): string {
  const { url, reason = "" } = added.github;
  const remote = url
    ? [`  Its remote is ${url}`]
    : input.github
      ? [paragraph(`No GitHub remote was made: ${printable(reason)}.`, 2)]
      : [];
  return [
    success(`${added.created ? "Created" : "Adopted"} ${place(added)}`),
    ...remote,
    nextStep(`ams repo use ${added.name} && ams index`),
  ].join("\n");
}

export function renderImported(imported: OutputOf<"repoImport">): string {
  if (imported.dry_run) return `Would ${imported.actions.join(", ").replaceAll("_", " ")}: ${place(imported)}`;
  return `${success(`Imported ${place(imported)}`)}\n${nextStep(`ams repo use ${imported.name}, or ams repo attach ${imported.name}`)}`;
}

export function renderAttached({ name, attached }: Repository): string {
  return success(
    `${bold(name)} is searched ${attached.length > 0 ? `with the shared notes of ${attached.join(", ")}` : "alone"}`,
  );
}

export function renderPolicy({ name, relayed, shared }: OutputOf<"repoPolicy">): string {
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
