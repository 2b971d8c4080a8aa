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
/** The server says these of its own machine. */
const ownChecks = ["agents", "capture", "daemon"];

/** The server's report on the memory, with this machine's on the connection, the agents and the daemon. */
export async function checkTeamClient(
  { settings }: Context,
  given: TeamConnection,
): Promise<z.output<typeof health.output>> {
  const signal = withDeadline(given.signal, timeoutMs);
  const [exam, link, { checkout }] = [new CheckRunner(), { ...given, signal }, settings];
  const enabled = settings.config.enabled !== false;
  const reached = await exam.check(
    "server",
    (report) => checkServer(settings, link, report),
    ({ user, role }) => `${link.server.url}, as ${user} (${role})`,
  );
  const remote = reached?.memory;
  exam.checks.push(...(remote?.checks ?? []).filter(({ check }) => !ownChecks.includes(check)));
  for (const finding of remote?.findings ?? [])
    if (!ownChecks.includes(finding.check))
      exam.findings.push({ ...finding, message: `On the server: ${finding.message}` });

  const agents =
    checkout &&
    (await exam.check(
      "agents",
      (report) => checkAgents(settings, checkout, report),
      (rows) => summariseAgents(rows, settings),
    ));
  const daemon = await probeDaemon(settings);
  await exam.check("capture", (report) => checkCapture(settings, daemon, report), summariseCapture);
  await exam.check(
    "daemon",
    (report) => checkDaemon(daemon, false, report),
    ({ running, port }) => (running ? `relaying, on port ${port}` : "not running"),
  );
  const status = worstStatus(exam.findings);
  return {
    ...remote,
    status: status !== "error" && !enabled ? "disabled" : status,
    passed: status !== "error",
    enabled,
    user: reached?.user ?? null,
    project: remote?.project ? { ...remote.project, folder: checkout?.folder ?? "" } : null,
    repository: reached ? { name: reached.repository, memory_dir: link.server.url, index_dir: link.server.url } : null,
    daemon,
    agent_mcp_configs: agents ?? [],
    checks: exam.checks,
    findings: exam.findings,
  };
}

async function checkServer(settings: Settings, link: TeamConnection, report: FindingReporter) {
  const [{ home, config, checkout }, { url }] = [settings, link.server];
  if (/^http:\/\/(?!(127(\.\d+){3}|localhost|\[::1\])(:|\/|$))/.test(url))
    report.warning(
      `The token and the memory travel to ${url} unencrypted.`,
      "Put the server behind TLS, and use https://.",
    );
  const staging = findStaging(home, link.server);
  const unsent = staging
    ? listUnsentChats(new MemoryStore(resolveScope(settings, { repository: staging.name }), home)).length
    : 0;
  if (unsent > 0) report.warning(`The server lacks turns of ${plural(unsent, "chat")}.`, "ams history import");
  if (
    checkout &&
    isRegistered(home, config, checkout) &&
    resolveRepository(home, config, checkout).name !== staging?.name
  )
    report.warning("This project's hooks are not set up with this server and this token.", "ams project start");

  const session = await fetchSession(link);
  if (session.role === "reader")
    report.warning("This token may only read, so no chat or hand-off is sent.", "Ask for a member's token.");
  if (config.enabled === false) return { ...session, memory: undefined };
  return { ...session, memory: parseServerReply(link, health.output, await callServer(link, health.name, {})) };
}
