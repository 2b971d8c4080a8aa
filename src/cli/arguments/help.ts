import { type Command, Help, type HelpConfiguration } from "commander";

/** The commands by what they are for, in the order of `ams help` and of the reference. */
export const topics: Record<string, readonly string[]> = Object.fromEntries(
  Object.entries({
    "Set up": "setup project doctor repo user models completion uninstall",
    Recall: "search read begin context recent related graph phases",
    "Write and review": "write remember session propose review preview approve reopen promote",
    Browse: "web peek tree view timeline links log diff",
    Import: "history docs bootstrap forget index",
    "Carry on in another agent": "run continue show handoff finalize-session recalls",
    "Keep memory true": "feedback due verify postpone pin unpin forget-sweep distill reflect prompt",
    Tidy: "lint dedup denoise curate undo",
    "Sync and back up": "sync restore backup export",
    Skills: "skills",
    Serve: "daemon token mcp-proxy hook rest mcp",
    Measure: "usage activity bench",
  }).map(([topic, names]) => [topic, names.split(" ")]),
);

/** Of the commands that only hold others. */
export const groupSummaries: Record<string, string> = {
  session: "Record what a task did",
  docs: "Import the project's documents",
  project: "Set up one project, connect its agents, or manage projects",
  daemon: "Run the server that agents connect to",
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
    command.parent ? Help.prototype.formatHelp.call(helper, command, helper) : overview(command, helper),
};

function overview(program: Command, helper: Help): string {
  const list = (heading: string, rows: [term: string, text: string][]) =>
    [`${heading}:`, ...rows.map(([term, text]) => helper.formatItem(term, 16, text, helper))].join("\n");
  const named = (name: string) => program.commands.filter((command) => command.name() === name);
  const listed = Object.values(topics).flat();
  const shortForms = program.commands.map((command) => command.name()).filter((name) => !listed.includes(name));
  const wrapped = (text: string) => helper.boxWrap(text, helper.helpWidth ?? 80);
  return `${[
    "Usage: ams <command> [options]",
    wrapped(`${program.description()} Begin with \`ams setup\`.`),
    ...Object.entries(topics).map(([topic, names]) =>
      list(
        topic,
        names.flatMap(named).map((command) => [command.name(), command.description()]),
      ),
    ),
    list(
      "Options",
      helper.visibleOptions(program).map(({ flags, description }) => [flags, description]),
    ),
    wrapped(`These need no \`project\` before them: ${shortForms.join(", ")}.`),
    "`ams help COMMAND` gives a command's arguments, flags and subcommands.",
  ].join("\n\n")}\n`;
}
