import Database from "better-sqlite3";
import { expect, test } from "vitest";
import * as z from "zod";
import { reference } from "../.config/reference/reference.ts";
import { addCompletion } from "../src/cli/arguments/completion.ts";
import { commandPath, createProgram } from "../src/cli/arguments/program.ts";
import { restRoutes } from "../src/daemon-server/http/rest.ts";
import { prompts } from "../src/daemon-server/mcp/prompts.ts";
import { listTools } from "../src/daemon-server/mcp/tool-list.ts";
import { indexSchema } from "../src/indexing/db/schema.ts";
import { operations } from "../src/registry/operations.ts";

// Scripts and agents rely on these names. A snapshot may gain a name; losing one needs an upgrade step in CHANGELOG.md.
const expectNames = (file, lines) =>
  expect(`${lines.toSorted().join("\n")}\n`).toMatchFileSnapshot(`fixtures/names/${file}`);

/** The field names and enum values of a JSON schema, such as `{results:[{id,type:note|chat}]}`. */
function outline(schema) {
  const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (choices) return choices.map(outline).filter(Boolean).toSorted().join("|");
  if (schema.enum) return schema.enum.toSorted().join("|");
  if (schema.const !== undefined) return String(schema.const);
  if (schema.items) return `[${outline(schema.items)}]`;
  if (!schema.properties) return schema.additionalProperties ? outline(schema.additionalProperties) : "";
  const fields = Object.entries(schema.properties).map(([name, field]) =>
    [name, outline(field)].filter(Boolean).join(":"),
  );
  return `{${fields.toSorted().join(",")}}`;
}

test("the commands keep their names, aliases, arguments and flags", async () => {
  const describe = (command) => [
    [
      ...["ams", ...commandPath(command)],
      ...command.aliases().map((alias) => `(${alias})`),
      ...command.registeredArguments.map((argument) => `<${argument.name()}>`),
      ...command.options.map(({ long }) => long).toSorted(),
    ].join(" "),
    ...command.commands.flatMap(describe),
  ];
  await expectNames("commands.txt", describe(addCompletion(createProgram(operations))));
});

test("the operations keep their input and output fields", async () => {
  const lines = Object.values(operations).flatMap((operation) =>
    ["input", "output"].map((io) => `${operation.name} ${io} ${outline(z.toJSONSchema(operation[io], { io }))}`),
  );
  await expectNames("fields.txt", lines);
});

test("the MCP tools and prompts keep their names and arguments", async () => {
  await expectNames("tools.txt", [
    ...listTools().map(({ name, inputSchema }) => `${name} ${outline(inputSchema)}`),
    ...prompts.map((prompt) => `prompt ${prompt.name} ${prompt.arguments.map(({ name }) => name)}`),
  ]);
});

test("the REST routes keep their paths and methods", async () => {
  const lines = restRoutes.map(
    ({ path, isRead, operation }) => `${path} ${isRead ? "GET,POST" : "POST"} ${operation.name}`,
  );
  await expectNames("routes.txt", lines);
});

test("the configuration keys, variables and error codes keep their names", async () => {
  const tables = reference()
    .split(/^## (?:Configuration|Variables|Errors)$/m)
    .slice(1)
    .join("");
  await expectNames("settings.txt", tables.match(/(?<=^\| )`[^|]+`/gm));
});

test("the index keeps its tables and columns while its version stays the same", async () => {
  const db = new Database(":memory:").exec(indexSchema.sql);
  const tables = db
    .prepare(
      `SELECT t.name || ' ' || group_concat(c.name) FROM pragma_table_list t, pragma_table_info(t.name) c
       WHERE t.type != 'shadow' AND t.name NOT LIKE 'sqlite%' GROUP BY t.name`,
    )
    .pluck()
    .all();
  await expectNames("index.txt", [`version ${indexSchema.version}`, ...tables]);
});
