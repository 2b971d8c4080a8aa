import { type Command, Help, type HelpConfiguration } from "commander";

/** Command names, separated by spaces, under the heading that lists them. */
export type Topics = Readonly<Record<string, string>>;

/** What `ams help` shows: at most twenty commands, in the order in which a new user needs them. */
const commonTopics: Topics = {
  "Start here": "setup search read web",
  "Keep notes": "review remember list edit retire undo",
  "Work with agents": "run usage",
  "Look after the memory": "sync index lint forget",
  "Look after AMS": "doctor daemon uninstall",
};

/** Every command, in the order of `ams help --all` and of the reference. */
export const allTopics: Topics = {
  "Set up": "setup project doctor repo user models completion uninstall",
  Search: "search read begin context recent related graph phases",
  "Write and review": "review remember list edit retire write session propose preview approve reopen promote",
  Browse: "web peek tree view timeline links log diff",
  Import: "history docs bootstrap forget index",
  "Switch agents": "run continue show handoff finalize-session recalls",
  Maintain: "lint feedback due verify postpone pin unpin forget-sweep dedup denoise curate undo",
  "Learn from sessions": "distill reflect prompt",
  "Sync and back up": "sync restore backup export",
  Skills: "skills",
  Serve: "daemon token mcp-proxy hook rest mcp",
  Measure: "usage activity bench",
};

/** Summaries of the commands that only hold subcommands. */
export const groupSummaries: Record<string, string> = {
  session: "Record what a task did",
  docs: "Import the project's documents",
  project: "Set up one project, connect its agents, or manage projects",
  daemon: "Start, stop or check the server that agents connect to",
  history: "Import your agents' chats",
  repo: "Add, choose and attach memory repositories",
  token: "Manage who may call the daemon",
  user: "Choose the memory user",
  models: "List, download and choose the models",
  skills: "Install, review and update your agents' skills (also `patrol`)",
  profile: "Save sets of skills",
};

export const helpStyle: HelpConfiguration = {
  showGlobalOptions: true,
  subcommandTerm: (command) => `${command.name()} ${command.usage().replace("[options]", "").trim()}`,
  formatHelp: (command, helper) =>
    command.parent ? Help.prototype.formatHelp.call(helper, command, helper) : commonHelp(command, helper),
};

function commonHelp(program: Command, helper: Help): string {
  return joinSections([
    "Usage: ams <command> [options]",
    program.description(),
    ...listTopics(program, helper, commonTopics),
    "`ams help COMMAND` explains one command, and `ams help --all` lists them all.",
  ]);
}

/** The text of `ams help --all`. */
export function fullHelp(program: Command): string {
  const helper = program.createHelp();
  helper.prepareContext({ helpWidth: process.stdout.columns });
  const listed = Object.values(allTopics).flatMap((names) => names.split(" "));
  const shortForms = program.commands.map((command) => command.name()).filter((name) => !listed.includes(name));
  const options = helper.visibleOptions(program).map(({ flags, description }) => [flags, description] as const);
  return joinSections([
    "Usage: ams <command> [options]",
    program.description(),
    ...listTopics(program, helper, allTopics),
    listRows(helper, "Options", options),
    helper.boxWrap(`These need no \`project\` before them: ${shortForms.join(", ")}.`, helper.helpWidth ?? 80),
    "`ams help COMMAND` gives a command's arguments, flags and subcommands.",
  ]);
}

function listTopics(program: Command, helper: Help, topics: Topics): string[] {
  return Object.entries(topics).map(([heading, names]) => {
    const commands = names.split(" ").flatMap((name) => program.commands.filter((command) => command.name() === name));
    const rows = commands.map((command) => [command.name(), command.description()] as const);
    return listRows(helper, heading, rows);
  });
}

function listRows(helper: Help, heading: string, rows: readonly (readonly [term: string, text: string])[]): string {
  const termWidth = Math.max(10, ...rows.map(([term]) => term.length));
  return [`${heading}:`, ...rows.map(([term, text]) => helper.formatItem(term, termWidth, text, helper))].join("\n");
}

const joinSections = (sections: readonly string[]) => `${sections.join("\n\n")}\n`;
