import { cpSync } from "node:fs";
import { join } from "node:path";
import { requireRepository } from "../../src/ledger/repository.ts";
import type { Context } from "../../src/operations/operation.ts";
import { packagePath } from "../../src/platform/paths.ts";
import type { Memory } from "../../src/retrieval/memory.ts";
import { type Findings, merge } from "../findings.ts";
import { Workspace, withIndexed } from "../workspace.ts";
import type { Suite } from "./beir.ts";
import { measureRanking, measureShortlist } from "./measure.ts";
import { readTasks, type Task } from "./tasks.ts";

const builtInTaskFiles = ["english", "chinese"];

export function measureBuiltInSuite(context: Context): Promise<Findings> {
  const fill = ({ notes }: Workspace) => cpSync(packagePath("bench", "suite", "memory"), notes, { recursive: true });
  return withScratchMemory(context, fill, async (memory) => {
    const parts: Findings[] = [
      { figures: {}, notes: ["The built-in suite is a fictional project's memory, with model-labelled queries."] },
    ];
    for (const name of builtInTaskFiles) {
      parts.push(
        await measureRanking(name, memory, readTasks(packagePath("bench", "suite", `${name}.jsonl`)), context.monitor),
      );
    }
    return merge(parts);
  });
}

/** Ranks each suite in a memory of its own, then checks the vector shortlist on all of them in one. */
export async function measureSuites(suites: readonly Suite[], context: Context): Promise<Findings> {
  const { monitor } = context;
  const parts: Findings[] = [];
  for (const { name, notes, tasks } of suites) {
    parts.push(
      await withScratchMemory(
        context,
        (workspace) => workspace.write(notes),
        (memory) => measureRanking(name, memory, tasks, monitor),
      ),
    );
  }
  const pool = (workspace: Workspace) => workspace.write(suites.flatMap(({ notes }) => [...notes]));
  parts.push(
    await withScratchMemory(context, pool, (memory) =>
      measureShortlist(
        memory,
        suites.flatMap(({ tasks }) => tasks),
        monitor,
      ),
    ),
  );
  return merge(parts);
}

export async function measureOwnMemory(tasks: readonly Task[], context: Context): Promise<Findings> {
  await requireRepository(context.scope, context.monitor);
  return withIndexed(context, context.monitor, (memory) => measureRanking("tasks", memory, tasks, context.monitor));
}

function withScratchMemory<T>(
  context: Context,
  fill: (workspace: Workspace) => void,
  read: (memory: Memory) => Promise<T>,
): Promise<T> {
  return Workspace.use(context.settings, (workspace) => {
    fill(workspace);
    // The vector cache outlasts the run, so a second one embeds nothing; it is apart from the user's own.
    const settings = { ...workspace.settings, home: join(context.settings.home, "cache", "bench") };
    return withIndexed({ scope: workspace.scope, settings }, context.monitor, read);
  });
}
