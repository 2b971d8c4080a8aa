import type { Operation } from "../../operations/operation.ts";
import { operations } from "../../registry/operations.ts";
import { type Tool, tools } from "../../registry/tools.ts";

export interface Route extends Pick<Tool, "operation" | "preset"> {
  readonly name: string;
  readonly path: string;
  readonly summary: string;
  /** So it also answers GET. */
  readonly isRead: boolean;
}

const otherNames: Record<string, Operation> = { usage: operations.usage };

function listRoutes(): Route[] {
  const offered = Object.values<Operation>(operations).filter(({ surfaces }) => surfaces.includes("rest"));
  const byName = new Map<string, Pick<Tool, "operation"> & Partial<Tool>>([
    ...offered.map((operation) => [operation.name, { operation }] as const),
    ...Object.entries(otherNames).map(([name, operation]) => [name, { operation }] as const),
    ...tools.map((tool) => [tool.name.replace(/^memory_/, ""), tool] as const),
  ]);
  return Array.from(byName, ([name, { operation, preset, description, does }]) => ({
    name,
    path: `/api/v1/memory/${name}`,
    operation,
    preset,
    summary: (preset && description) ?? operation.summary,
    isRead: operation.effect === "read" || does === "reads",
  }));
}

/** One for each operation that is not for the command line alone, and for each tool. */
export const routes = listRoutes();
