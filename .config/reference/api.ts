import { requiredRole } from "../../src/daemon-server/auth.ts";
import { restRoutes } from "../../src/daemon-server/http/rest.ts";
import { describeFields } from "../../src/operations/fields.ts";
import { commandNameOf, type Operation } from "../../src/operations/operation.ts";
import { tools } from "../../src/registry/tools.ts";
import { code, table } from "./markdown.ts";

function linkToCommand(operation: Operation): string {
  const name = operation.name === "health" ? "doctor" : commandNameOf(operation);
  return `[${code(`ams ${name}`)}](#ams-${name.replaceAll(" ", "-")})`;
}

export function toolsSection(): string[] {
  const rows = tools.map(({ name, operation, preset, does, required = [], description }) => {
    const isRequired = (field: string) =>
      required.includes(field) || !operation.input.shape[field].safeParse(undefined).success;
    const fields = (preset ? [] : describeFields(operation.input))
      .filter((field) => !(does === "reads" && operation.switches?.includes(field.name)))
      .map((field) => (isRequired(field.name) ? `**${code(field.name)}**` : code(field.name)));
    return [code(name), does, description, fields.join(", "), linkToCommand(operation)];
  });
  return [
    "Arguments mean what the command's do, and those in bold are required. Each tool also takes `repository`. " +
      "Those that read or record [run unasked](guides/connect-agents.md#what-an-agent-may-do-unasked).",
    table(["Tool", "Effect", "As an agent is told", "Arguments", "Command"], rows),
  ];
}

export function routesSection(): string[] {
  const rows = restRoutes.map(({ name, operation, preset, isRead, summary }) => [
    code(name),
    isRead ? "GET, POST" : "POST",
    requiredRole(operation, preset ?? {}, isRead),
    operation.surfaces.includes("cli") && !preset ? linkToCommand(operation) : summary,
  ]);
  return [
    "Each is under `/api/v1/memory/`, and `/api/v1/openapi.json` has its schemas. The [role](guides/team-server.md#start-the-server) is the " +
      "least that a token needs; a field that changes a setting needs `admin`.",
    table(["Route", "Methods", "Role", "Does"], rows),
  ];
}
