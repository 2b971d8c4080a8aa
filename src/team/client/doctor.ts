import type * as z from "zod";
import { isRegistered, resolveRepository } from "../../config/repositories.ts";
import { resolveScope } from "../../config/scope.ts";
import type { Settings } from "../../config/settings.ts";
import { checkAgents, summariseAgents } from "../../doctor/agent-checks.ts";
import { checkCapture, summariseCapture } from "../../doctor/capture-checks.ts";
import { CheckRunner, type FindingReporter, worstStatus } from "../../doctor/check-runner.ts";
import { checkDaemon, probeDaemon } from "../../doctor/daemon-checks.ts";
import { health } from "../../doctor/operations.ts";
import type { Context } from "../../operations/operation.ts";
import { withDeadline } from "../../platform/async.ts";
import { plural } from "../../platform/strings.ts";
import { MemoryStore } from "../../store/memory-store.ts";
import { callServer, fetchSession, parseServerReply, type TeamConnection } from "./connection.ts";
import { listUnsentChats } from "./send-chats.ts";
import { findStaging } from "./staging.ts";

const timeoutMs = 30_000;
/** The server's results for these checks describe its own machine, so they are replaced by this machine's. */
const machineChecks = ["agents", "capture", "daemon"];

/**
 * `ams doctor` on a team client: the server's report on the memory, and local checks of the connection, agents and
 * daemon.
 */
export async function checkTeamClient(
  { settings }: Context,
  baseConnection: TeamConnection,
): Promise<z.output<typeof health.output>> {
  const connection = { ...baseConnection, signal: withDeadline(baseConnection.signal, timeoutMs) };
  const runner = new CheckRunner();
  const { checkout } = settings;
  const enabled = settings.config.enabled !== false;
  const session = await runner.check(
    "server",
    (report) => checkServer(settings, connection, report),
    ({ user, role }) => `${connection.server.url}, as ${user} (${role})`,
  );
  const serverReport = session?.memory;
  runner.checks.push(...(serverReport?.checks ?? []).filter(({ check }) => !machineChecks.includes(check)));
  for (const finding of serverReport?.findings ?? [])
    if (!machineChecks.includes(finding.check))
      runner.findings.push({ ...finding, message: `On the server: ${finding.message}` });

  const agents =
    checkout &&
    (await runner.check(
      "agents",
      (report) => checkAgents(settings, checkout, report),
      (rows) => summariseAgents(rows, settings),
    ));
  const daemon = await probeDaemon(settings);
  await runner.check("capture", (report) => checkCapture(settings, daemon, report), summariseCapture);
  await runner.check(
    "daemon",
    (report) => checkDaemon(daemon, false, report),
    ({ running, port }) => (running ? `relaying, on port ${port}` : "not running"),
  );
  const status = worstStatus(runner.findings);
  return {
    ...serverReport,
    status: status !== "error" && !enabled ? "disabled" : status,
    passed: status !== "error",
    enabled,
    user: session?.user ?? null,
    project: serverReport?.project ? { ...serverReport.project, folder: checkout?.folder ?? "" } : null,
    repository: session
      ? { name: session.repository, memory_dir: connection.server.url, index_dir: connection.server.url }
      : null,
    daemon,
    agent_mcp_configs: agents ?? [],
    checks: runner.checks,
    findings: runner.findings,
  };
}

async function checkServer(settings: Settings, connection: TeamConnection, report: FindingReporter) {
  const { home, config, checkout } = settings;
  const { url } = connection.server;
  if (/^http:\/\/(?!(127(\.\d+){3}|localhost|\[::1\])(:|\/|$))/.test(url))
    report.warning(
      `The token and the memory travel to ${url} unencrypted.`,
      "Put the server behind TLS, and use https://.",
    );
  const staging = findStaging(home, connection.server);
  const unsentCount = staging
    ? listUnsentChats(new MemoryStore(resolveScope(settings, { repository: staging.name }), home)).length
    : 0;
  if (unsentCount > 0)
    report.warning(`The server lacks turns of ${plural(unsentCount, "chat")}.`, "ams history import");
  if (
    checkout &&
    isRegistered(home, config, checkout) &&
    resolveRepository(home, config, checkout).name !== staging?.name
  )
    report.warning("This project's hooks are not set up with this server and this token.", "ams project start");

  const session = await fetchSession(connection);
  if (session.role === "reader")
    report.warning("This token may only read, so no chat or hand-off is sent.", "Ask for a member's token.");
  if (config.enabled === false) return { ...session, memory: undefined };
  return {
    ...session,
    memory: parseServerReply(connection, health.output, await callServer(connection, health.name, {})),
  };
}
