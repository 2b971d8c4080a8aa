import { withIndex } from "../../indexing/open-indexes.ts";
import type { Context } from "../../operations/operation.ts";
import { plural } from "../../platform/strings.ts";
import { ensureProject, openStore, withWriteContext } from "../../transactions/write-context.ts";
import { canProposeFromBacklog, proposeFacts } from "../backlog/backlog.ts";
import { type ImportRequest, importAndIndex } from "./run.ts";

/** An import as a command or the daemon runs it: the chats, then the review queue, then the commit. */
export async function importChats(context: Context, request: ImportRequest) {
  const { settings, monitor } = context;
  const started = performance.now();
  const store = await openStore(context, context.scope);
  if (!request.isDryRun) store.requireWritable();
  // A clone's chats are known for this project's by its id.
  if (!request.isDryRun && request.projects !== "all" && context.scope.project && !context.scope.project.id)
    await ensureProject(context);
  const onWait = () => monitor.say?.("Waiting for another import.");
  // The daemon's own thread does not wait: it comes back later.
  const waiting = { signal: monitor.signal, onWait, timeoutMs: request.workers === 0 ? 0 : Number.POSITIVE_INFINITY };
  return store.withLock(
    "import",
    async () => {
      const { report, findings } = await withIndex(context, (index) =>
        importAndIndex({ store, index, settings }, request, monitor),
      );
      const needsWriteContext = !request.isDryRun && (store.changed.size > 0 || canProposeFromBacklog(store));
      const chats = report.imported + report.updated;
      const candidates = needsWriteContext
        ? await withWriteContext(context, { written: store.changed }, async (writeContext) => ({
            result: await proposeFacts(writeContext, [], findings),
            message: chats > 0 ? `Import ${plural(chats, "chat")}` : "Propose what imported chats say",
          }))
        : 0;
      return {
        ...report,
        candidates,
        dry_run: request.isDryRun === true,
        elapsed_ms: Math.round(performance.now() - started),
      };
    },
    waiting,
  );
}
