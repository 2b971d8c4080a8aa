import { httpStatuses } from "../../src/daemon-server/http/statuses.ts";
import { exitStatuses } from "../../src/platform/errors.ts";
import { routesSection, toolsSection } from "./api.ts";
import { commandsSection } from "./commands.ts";
import { configurationSection } from "./configuration.ts";
import { code, table } from "./markdown.ts";
import { variablesSection } from "./variables.ts";

function errorsSection(): string[] {
  const codes = Object.keys(exitStatuses) as (keyof typeof exitStatuses)[];
  return [
    table(
      ["Code", "Exit status", "HTTP status"],
      codes.map((name) => [code(name), exitStatuses[name], httpStatuses[name]]),
    ),
  ];
}

/** The text of docs/reference.md. */
export function reference(): string {
  const sections = Object.entries({
    Commands: commandsSection(),
    "MCP tools": toolsSection(),
    "REST routes": routesSection(),
    Configuration: configurationSection(),
    Variables: variablesSection(),
    Errors: errorsSection(),
  });
  return `${[
    "<!-- `npm run docs` writes this from the operations, tools and schemas. Change those, not this. -->",
    "# Reference",
    sections.map(([title]) => `[${title}](#${title.toLowerCase().replace(" ", "-")})`).join(" · "),
    ...sections.flatMap(([title, blocks]) => [`## ${title}`, ...blocks]),
  ].join("\n\n")}\n`;
}
