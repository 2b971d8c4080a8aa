import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { uniq } from "es-toolkit";
import { findProgram, launchers } from "../agents/clients/launchers.ts";
import { isAlive, listWorkstreams } from "../handoffs/state/workstreams.ts";
import type { Context } from "../operations/operation.ts";
import { perform } from "../operations/perform.ts";
import { AmsError } from "../platform/errors.ts";
import { realPath } from "../platform/fs/paths.ts";
import { projectStart } from "../setup/project-start.ts";
import { contextForFolder, findResumeProblem, type LaunchOptions, launchClient, terminalPrompt } from "./commands.ts";
import type { ListedCheckout } from "./schemas.ts";

/**
 * `ams show`: asks for a project and a client, and launches the client there. Without a terminal it only lists them.
 */
export async function showProjects({ scan, ...options }: LaunchOptions & { scan: boolean }, context: Context) {
  const clients = launchers.filter(findProgram).map(({ agent }) => agent);
  const listing = { projects: listCheckouts(context, scan), clients };
  if (!terminalPrompt(context)) return listing;
  if (clients.length === 0)
    throw new AmsError("NOT_FOUND", "No coding agent is installed.", "Put one that `ams help run` names on the PATH.");

  for (const { folder, problem } of listing.projects)
    if (problem) context.monitor.say?.(`Skipped ${folder}, which ${problem}.`);
  const usable = listing.projects.filter(({ problem }) => !problem);
  const labels = usable.map(({ name, folder, last_client }) => [name, folder, last_client].filter(Boolean).join("  "));
  const choice = await choose(context, "Project", ["+ New project", ...labels], Math.min(1, usable.length));
  const project = usable[choice - 1];
  const folder = project?.folder ?? (await askForFolder(context));
  const defaultIndex = Math.max(0, clients.indexOf(project?.last_client ?? ""));
  const client = clients[clients.length > 1 ? await choose(context, "Client", clients, defaultIndex) : 0] ?? "";
  if (!project) await createProject(folder, client, context);
  // A folder that only looks like a project is set up as a project, or it would count as part of the project around it.
  else if (contextForFolder(folder, context).settings.checkout?.folder !== folder)
    await setUpProject(folder, client, context);
  return { ...listing, exit: await launchClient({ ...options, client }, contextForFolder(folder, context)) };
}

function listCheckouts(context: Context, shouldScan: boolean): ListedCheckout[] {
  const { home, workingFolder, checkout } = context.settings;
  const { workstreams, damaged } = listWorkstreams(home);
  const saved = workstreams.map((workstream): ListedCheckout => {
    const { folder, project, lastRun, lastAgent, members, launch } = workstream;
    const linked = new Map(members.map(({ agent, session_id }) => [agent, { agent, session_id }]));
    return {
      name: project.name,
      folder,
      source: "workstream",
      project: project.id,
      last_run: lastRun,
      last_client: lastAgent,
      sessions: [...linked.values()],
      running: launch?.processes.some(isAlive) ?? false,
      problem: findResumeProblem(workstream, context),
    };
  });
  const emptyRow = (folder: string) => ({ name: basename(folder), folder, sessions: [], running: false });
  const ownFolders = checkout ? [checkout.folder] : [];
  const scanned = shouldScan && workingFolder ? [...ownFolders, ...scanForProjects(workingFolder)] : [];
  return [
    ...saved,
    ...damaged.map(
      (folder): ListedCheckout => ({ ...emptyRow(folder), source: "workstream", problem: "has a damaged record" }),
    ),
    ...uniq(scanned)
      .filter((folder) => !saved.some((row) => row.folder === folder && !row.problem))
      .map((folder): ListedCheckout => ({ ...emptyRow(folder), source: "scan" })),
  ];
}

async function askLine(context: Context, question: string): Promise<string> {
  const answer = await terminalPrompt(context)?.(question);
  if (answer === undefined) throw new AmsError("INTERRUPTED", "Nothing was started.", "Run the command again.");
  return answer.trim();
}

async function choose(
  context: Context,
  what: string,
  labels: readonly string[],
  defaultIndex: number,
): Promise<number> {
  for (const [position, label] of labels.entries()) context.monitor.say?.(`  ${position + 1}. ${label}`);
  for (;;) {
    const answer = await askLine(context, `${what} [${defaultIndex + 1}]: `);
    if (answer === "") return defaultIndex;
    const position = /^\d+$/.test(answer) ? Number(answer) - 1 : labels.indexOf(answer);
    if (labels[position] !== undefined) return position;
    context.monitor.say?.(`Give a number from 1 to ${labels.length}.`);
  }
}

/** Whether every operating system allows this name for a folder. */
const isPortable = (name: string) =>
  /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u.test(name) && !/\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name);

async function askForFolder(context: Context): Promise<string> {
  for (;;) {
    const name = await askLine(context, "Name: ");
    const folder = join(context.settings.workingFolder ?? process.cwd(), name);
    if (!isPortable(name))
      context.monitor.say?.("Use letters, digits, dots, dashes and underscores, in a name that Windows allows too.");
    else if (existsSync(folder)) context.monitor.say?.(`${folder} exists already.`);
    else return folder;
  }
}

async function createProject(folder: string, client: string, context: Context): Promise<void> {
  mkdirSync(folder);
  try {
    await setUpProject(folder, client, context);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}

const setUpProject = (folder: string, client: string, context: Context) =>
  perform(projectStart, { agent: [client], here: true }, contextForFolder(folder, context));

const projectMarkers = [
  ".git",
  ".ams/config.json",
  "Cargo.toml",
  "package.json",
  "go.mod",
  "pyproject.toml",
  "pom.xml",
  "build.gradle",
  "Gemfile",
  "composer.json",
  "CMakeLists.txt",
];
const ignoredFolders = /^(\..*|node_modules|vendor|target|dist|build|out|venv|__pycache__)$/;
const maxFolders = 500;

/** Lists the folders directly in `parent` that look like projects. Links are not followed. */
function scanForProjects(parent: string): string[] {
  return readdirSync(parent, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !ignoredFolders.test(entry.name))
    .slice(0, maxFolders)
    .map(({ name }) => join(realPath(parent), name))
    .filter((folder) => projectMarkers.some((marker) => existsSync(join(folder, marker))));
}
