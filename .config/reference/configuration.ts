import * as z from "zod";
import { GlobalConfig } from "../../src/config/files/global-config.ts";
import { preferenceKeys } from "../../src/config/files/preferences.ts";
import { ProjectConfig } from "../../src/config/files/project-config.ts";
import { code, meaningAndDefault, table } from "./markdown.ts";

type Schema = z.core.JSONSchema.JSONSchema;

export function configurationSection(): string[] {
  const isPreference = (key: string) => key in preferenceKeys;
  const keysOf = (config: z.ZodObject, isListed: (key: string) => boolean) => {
    const { properties = {} } = z.toJSONSchema(config, { io: "input" });
    const listed = Object.entries(properties).filter(([key]) => isListed(key));
    return table(
      ["Key", "Value", "Meaning", "Default"],
      listed.flatMap(([key, schema]) => rowsOf(key, schema as Schema)),
    );
  };
  return [
    "A flag overrides a [variable](#variables), which overrides the project's `.ams/config.json`, which overrides " +
      "`$AMS_HOME/config.json`. A dot stands for a nested object.",
    "### In either file",
    keysOf(GlobalConfig, isPreference),
    "### In the global file",
    "A project's file arrives with a clone of someone's code, so it cannot set these. The `daemon` keys need a restart.",
    keysOf(GlobalConfig, (key) => !isPreference(key)),
    "### In a project's file",
    keysOf(ProjectConfig, (key) => !isPreference(key)),
  ];
}

/** A key that has a description is one row. Any other must hold keys that have one. */
function rowsOf(key: string, schema: Schema): string[][] {
  const { description, properties, additionalProperties: entry, propertyNames } = schema;
  if (description) return [[code(key), valuesOf(schema), ...meaningAndDefault(description)]];
  if (properties) return Object.entries(properties).flatMap(([name, one]) => rowsOf(`${key}.${name}`, one as Schema));
  if (typeof entry !== "object") throw new Error(`The configuration key ${key} needs a .describe().`);
  const names = (propertyNames as Schema | undefined)?.enum;
  return rowsOf(`${key}.${names ? `${names[0]}…${names.at(-1)}` : "NAME"}`, entry);
}

function valuesOf({ type, enum: choices, minimum, exclusiveMinimum, maximum }: Schema): string {
  if (choices) return choices.map((choice) => code(String(choice))).join(", ");
  if (type !== "integer" && type !== "number") return type === "array" ? "list" : String(type);
  const least = minimum === undefined ? `over ${exclusiveMinimum}` : `from ${minimum}`;
  return `${type} ${least}${maximum === undefined || maximum === Number.MAX_SAFE_INTEGER ? "" : ` to ${maximum}`}`;
}
