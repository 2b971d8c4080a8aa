import * as z from "zod";

/** One field of an operation's input, as a command line or a query string sees it. */
export interface InputField {
  readonly name: string;
  /** A `switch` is a boolean that may take a text value instead. */
  readonly kind: "text" | "number" | "boolean" | "switch" | "list";
  readonly choices: readonly string[] | undefined;
  readonly description: string;
  readonly defaultValue: unknown;
}

export function describeFields(input: z.ZodObject): InputField[] {
  return Object.entries<z.ZodType>(input.shape).map(([name, schema]) => {
    const inner = firstOption(schema);
    const element = inner instanceof z.ZodArray ? inner.element : inner;
    return {
      name,
      kind: kindOf(schema),
      choices: element instanceof z.ZodEnum ? element.options.map(String) : undefined,
      description: schema.description ?? "",
      defaultValue: schema instanceof z.ZodDefault ? schema.def.defaultValue : undefined,
    };
  });
}

function kindOf(schema: z.ZodType): InputField["kind"] {
  const inner = firstOption(schema);
  if (inner instanceof z.ZodNumber) return "number";
  if (inner instanceof z.ZodBoolean) return unwrap(schema) instanceof z.ZodUnion ? "switch" : "boolean";
  return inner instanceof z.ZodArray ? "list" : "text";
}

function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault ? unwrap(schema.unwrap()) : schema;
}

function firstOption(schema: z.core.$ZodType): z.core.$ZodType {
  const inner = unwrap(schema);
  return inner instanceof z.ZodUnion && inner.options[0] ? firstOption(inner.options[0]) : inner;
}

const isNumeric = (value: unknown) => typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value);

/**
 * Turns flags and arguments into an operation's input. A value that does not convert is left for the schema to
 * refuse.
 */
export function inputFromCommandLine(
  flags: readonly [InputField, unknown][],
  positional: readonly InputField[],
  args: readonly unknown[],
): Record<string, unknown> {
  const values = args.filter((value) => value !== undefined);
  // In `ams recent 5` the number is the limit, with the optional type before it left out.
  const skipsFirst =
    flags.some(([field]) => field === positional[0]) &&
    values.length < positional.length &&
    positional[1]?.kind === "number" &&
    isNumeric(values[0]);
  const positionalValues = positional
    .slice(skipsFirst ? 1 : 0)
    .map((field, index): [InputField, unknown] => [field, values[index]]);
  return Object.fromEntries(
    [...flags, ...positionalValues]
      .filter(([, value]) => value !== undefined)
      .map(([{ name, kind }, value]) => {
        if (kind === "text" && Array.isArray(value)) return [name, value.join(" ")];
        return [name, kind === "number" && isNumeric(value) ? Number(value) : value];
      }),
  );
}

const booleans: Record<string, boolean> = { "": true, true: true, 1: true, false: false, 0: false };

/** Turns a query string into an operation's input. Every value there is text, and a repeated key is a list. */
export function inputFromQuery(input: z.ZodObject, query: Record<string, string | string[]>): Record<string, unknown> {
  const fields = describeFields(input);
  return Object.fromEntries(
    Object.entries(query).map(([name, value]) => {
      const kind = typeof value === "string" && fields.find((field) => field.name === name)?.kind;
      if (kind === "number" && isNumeric(value)) return [name, Number(value)];
      const isFlag = (kind === "boolean" || kind === "switch") && Object.hasOwn(booleans, String(value));
      return [name, isFlag ? booleans[String(value)] : value];
    }),
  );
}
