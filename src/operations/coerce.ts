import * as z from "zod";
import { isRecord } from "../platform/collections.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const jsonSchemaCache = new WeakMap<z.ZodObject, Schema>();

/**
 * Converts a tool's arguments to the types that its schema expects. Models and some clients send a number, a flag
 * or a list as a string of JSON. A value that does not convert is left for the schema to refuse.
 */
export function coerceArguments(input: z.ZodObject, args: unknown): unknown {
  const schema = jsonSchemaCache.get(input) ?? z.toJSONSchema(input, { io: "input" });
  jsonSchemaCache.set(input, schema);
  return coerce(schema, args);
}

function coerce(schema: Schema, input: unknown): unknown {
  const options = optionsOf(schema);
  const optionFor = (value: unknown) => options.find(({ type }) => typesOf(value).includes(String(type)));
  const value = interpretationsOf(input).find(optionFor) ?? input;
  const { items, properties } = optionFor(value) ?? {};
  if (Array.isArray(value) && isRecord(items)) return value.map((entry) => coerce(items, entry));
  if (!isRecord(value) || !properties) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => {
      const inner = Object.hasOwn(properties, name) && properties[name];
      return [name, isRecord(inner) ? coerce(inner, field) : field];
    }),
  );
}

const optionsOf = (schema: Schema): Schema[] =>
  schema.anyOf?.flatMap((option) => optionsOf(option as Schema)) ?? [schema];

/** Lists what a value may mean, likeliest first. */
function interpretationsOf(value: unknown): unknown[] {
  if (typeof value === "number") return [value, String(value)];
  if (isRecord(value)) return [value, [value]];
  if (typeof value !== "string") return [value];
  try {
    const parsed: unknown = JSON.parse(value.replace(/^\s*(true|false)\s*$/i, (word) => word.toLowerCase()));
    return typeof parsed === "string" ? [value, [value]] : [parsed, value, [value]];
  } catch {
    return [value, [value]];
  }
}

function typesOf(value: unknown): string[] {
  if (Array.isArray(value)) return ["array"];
  if (typeof value === "number") return ["number", "integer"];
  return value === null ? [] : [typeof value];
}
