import { useState } from "preact/hooks";
import type { DaemonStatus } from "../../daemon-client/status.ts";
import { type ApiError, callApi, fetchDaemonStatus, type OutputOf, toApiError } from "../api.ts";
import { Icon } from "../components/icon.tsx";
import { ErrorCallout, TextWithCode, WhenLoaded } from "../components/messages.tsx";
import { useCanWrite } from "../hooks/use-app-context.ts";
import { useRequest } from "../hooks/use-request.ts";
import { formatDateTime, formatNumber, labelFor, t } from "../i18n/locale.ts";

type Health = OutputOf<"health">;
type Level = "ok" | "warning" | "error";

const progressRefreshMs = 1000;
/** The doctor walks the files and runs git, so it is refreshed less often, and also whenever the index changes. */
const doctorRefreshMs = 15_000;
const syncLevels: Record<string, Level> = { synced: "ok", conflict: "error", failed: "error" };

function StatusLine({ level, text }: { level: Level; text: string }) {
  return (
    <p class="status-line">
      <span class={`dot ${level}`} role="img" aria-label={t.status.levels[level]} />
      {text}
    </p>
  );
}

function PropertyList({
  rows,
}: {
  rows: readonly (readonly [name: string, value: string | number | null | undefined])[];
}) {
  return (
    <dl class="property-list">
      {rows.map(
        ([name, value]) =>
          value != null && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{typeof value === "number" ? formatNumber(value) : value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function IndexingProgress({
  daemon: { memories = [], indexing_paused },
  embeds,
}: {
  daemon: DaemonStatus;
  embeds: boolean;
}) {
  const labels = t.status;
  const unfinished = memories.filter(
    ({ activity, problem, pending_vectors }) => activity || problem || (embeds && pending_vectors > 0),
  );
  if (unfinished.length === 0) return <StatusLine level="ok" text={labels.current} />;
  return (
    <>
      {indexing_paused && <StatusLine level="warning" text={labels.paused} />}
      {unfinished.map(({ repository, user, activity, problem, pending_vectors }) => (
        <div key={`${repository} ${user}`}>
          <StatusLine
            level={problem ? "error" : "warning"}
            text={problem ?? activity?.label ?? labels.pendingVectors(pending_vectors)}
          />
          {activity && <progress aria-label={activity.label} value={activity.done} max={activity.total || 1} />}
          <p class="row meta">
            <span>
              {repository} / {user}
            </span>
            {activity && (
              <span>
                {formatNumber(activity.done)} / {formatNumber(activity.total)}
              </span>
            )}
            {activity?.seconds_left != null && <span>{labels.secondsLeft(activity.seconds_left)}</span>}
          </p>
        </div>
      ))}
    </>
  );
}

function SyncStatus({ sync, onSynced }: { sync: NonNullable<Health["sync"]>; onSynced(): void }) {
  const labels = t.status;
  const canWrite = useCanWrite();
  const [isSyncing, setSyncing] = useState(false);
  const [error, setError] = useState<ApiError>();
  async function syncNow() {
    setSyncing(true);
    setError(undefined);
    await callApi("sync", {}).catch((thrown) => setError(toApiError(thrown)));
    setSyncing(false);
    onSynced();
  }
  const { state, remote, ahead, behind, uncommitted, last } = sync;
  const remoteRows = remote
    ? ([
        [labels.remote, remote],
        [labels.ahead, ahead],
        [labels.behind, behind],
      ] as const)
    : [];
  return (
    <>
      <StatusLine level={syncLevels[state] ?? "warning"} text={labels.syncStates[state]} />
      <PropertyList
        rows={[
          ...remoteRows,
          [labels.uncommitted, uncommitted],
          [labels.lastSync, remote && last?.succeeded_at && formatDateTime(last.succeeded_at)],
        ]}
      />
      {error && <ErrorCallout error={error} />}
      {canWrite && remote && (
        <p>
          <button type="button" disabled={isSyncing} onClick={syncNow}>
            {labels.syncNow}
          </button>
        </p>
      )}
    </>
  );
}

function DoctorResults({ health: { status, findings, checks } }: { health: Health }) {
  const labels = t.status;
  return (
    <>
      <StatusLine
        level={status === "disabled" ? "warning" : status}
        text={findings.length > 0 ? labels.findings(findings.length) : labels.healthy}
      />
      {findings.map(({ level, message, fix }) => (
        <div key={message} class={`callout ${level}`}>
          <Icon name="warning" />
          <div>
            <strong>
              <TextWithCode text={message} />
            </strong>
            <p>
              <TextWithCode text={fix} />
            </p>
          </div>
        </div>
      ))}
      <ul class="checks">
        {checks.map(({ check, status: level, summary }) => (
          <li key={check}>
            <StatusLine level={level} text={labelFor(labels.checks, check)} />
            <span class="muted">{summary}</span>
          </li>
        ))}
      </ul>
    </>
  );
}

export function StatusView() {
  const labels = t.status;
  const daemon = useRequest(fetchDaemonStatus, null, progressRefreshMs);
  const health = useRequest(
    () => callApi("health", {}),
    daemon.data?.memories?.map(({ updates }) => updates),
    doctorRefreshMs,
  );
  const { index, model, sync } = health.data ?? {};
  return (
    <div class="column wide stack">
      <header class="heading">
        <h1>{t.views.status}</h1>
        <span class="meta">
          {labels.live}
          {daemon.data && ` · AMS ${daemon.data.version}`}
        </span>
      </header>
      <div class="two-columns">
        <section class="card" aria-label={labels.indexing}>
          <h2>{labels.indexing}</h2>
          <WhenLoaded request={daemon}>
            {(status) => <IndexingProgress daemon={status} embeds={model?.name !== "off"} />}
          </WhenLoaded>
          <PropertyList
            rows={[
              [labels.counts.documents, index?.documents],
              [labels.counts.items, index?.items],
              [labels.counts.chunks, index?.chunks],
              [labels.model, model?.name],
            ]}
          />
        </section>
        {sync && (
          <section class="card" aria-label={labels.sync}>
            <h2>{labels.sync}</h2>
            <SyncStatus sync={sync} onSynced={health.reload} />
          </section>
        )}
      </div>
      <section class="card" aria-label={labels.doctor}>
        <h2>{labels.doctor}</h2>
        <WhenLoaded request={health}>{(report) => <DoctorResults health={report} />}</WhenLoaded>
      </section>
    </div>
  );
}
