import { findCitedPaths, toCitedEntry } from "../text/notes/citations.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { pathsCitedBy } from "./citations.ts";
import { lookAt } from "./file-hash.ts";

/** The `cited` entries for a text that is entering Knowledge. Undefined unless it cites files of the checkout at hand. */
export function citedBy(
  { scope, settings: { checkout } }: ReadContext,
  { content, files, project }: { content: string; files?: readonly string[]; project?: string },
): string[] | undefined {
  if (!checkout || !project || !scope.project?.keys.includes(project.toLowerCase())) return undefined;
  const entries = pathsCitedBy({ files, named: findCitedPaths(content) }).flatMap((path) => {
    const file = lookAt(checkout.folder, path);
    return file ? toCitedEntry(path, file.hashes[0]) : [];
  });
  return entries.length > 0 ? entries : undefined;
}
