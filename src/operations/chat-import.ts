import { hasRoomForBacklog, offerFindings } from "../importing/backlog.ts";
import { type ImportRequest, importChats } from "../importing/chats/run.ts";
import { plural } from "../text/plural.ts";
import { mintProject, openLedger, withDesk } from "./open-ledger.ts";
import { withIndex } from "./open-memory.ts";
import type { Context } from "./operation.ts";

/** An import as a command or the daemon runs it: the chats, then the review queue, then the commit. */
export async function runImport(context: Context, request: ImportRequest) {
  const { settings, monitor } = context;
  const started = performance.now();
  const ledger = await openLedger(context, context.scope);
  if (!request.isDryRun) ledger.requireWritable();
  // A clone's chats are known for this project's by its id.
  if (!request.isDryRun && request.projects !== "all" && context.scope.project && !context.scope.project.id)
    await mintProject(context);
  const onWait = () => monitor.say?.("Waiting for another import.");
  // The daemon's own thread does not wait: it comes back later.
  const waiting = { signal: monitor.signal, onWait, patienceMs: request.workers === 0 ? 0 : Number.POSITIVE_INFINITY };
  return ledger.holding(
    "import",
    async () => {
      const { report, findings } = await withIndex(context, (index) =>
        importChats({ ledger, index, settings }, request, monitor),
      );
      const needsDesk = !request.isDryRun && (ledger.changed.size > 0 || hasRoomForBacklog(ledger));
      const chats = report.imported + report.updated;
      const candidates = needsDesk
        ? await withDesk(context, { written: ledger.changed }, async (desk) => ({
            result: await offerFindings(desk, [], findings),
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
