import { useContext, useState } from "preact/hooks";
import type { DaemonStatus } from "../../daemon-client/status.ts";
import { call, type Failure, fetchDaemon, type OutputOf, toFailure } from "../api.ts";
import { Icon } from "../parts/icon.tsx";
import { Loaded, Sentence, Trouble } from "../parts/states.tsx";
import { Shell } from "../shell/context.ts";
import { useAnswer } from "../use-answer.ts";
import { formatMoment, formatNumber } from "../words/format.ts";
import { t, wordFor } from "../words/words.ts";

type Health = OutputOf<"health">;
type Level = "ok" | "warning" | "error";

const progressEveryMs = 1000;
/** The doctor walks the files and runs git, so it is asked less often, and whenever the index has changed. */
const doctorEveryMs = 15_000;
const syncLevels: Record<string, Level> = { synced: "ok", conflict: "error", failed: "error" };

function State({ level, text }: { level: Level; text: string }) {
  return (
    <p class="state">
      <span class={`dot ${level}`} role="img" aria-label={t.status.levels[level]} />
      {text}
    </p>
  );
}

function Facts({ rows }: { rows: readonly (readonly [name: string, value: string | number | null | undefined])[] }) {
  return (
    <dl class="facts">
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

function Progress({ daemon: { memories = [], indexing_paused }, embeds }: { daemon: DaemonStatus; embeds: boolean }) {
  const words = t.status;
  const unsettled = memories.filter(
    ({ activity, problem, pending_vectors }) => activity || problem || (embeds && pending_vectors > 0),
  );
  if (unsettled.length === 0) return <State level="ok" text={words.current} />;
  return (
    <>
      {indexing_paused && <State level="warning" text={words.paused} />}
      {unsettled.map(({ repository, user, activity, problem, pending_vectors }) => (
        <div key={`${repository} ${user}`}>
          <State
            level={problem ? "error" : "warning"}
            text={problem ?? activity?.label ?? words.pendingVectors(pending_vectors)}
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
            {activity?.seconds_left != null && <span>{words.secondsLeft(activity.seconds_left)}</span>}
          </p>
        </div>
      ))}
    </>
  );
}

function Sync({ sync, onSynced }: { sync: NonNullable<Health["sync"]>; onSynced(): void }) {
  const words = t.status;
  const mayWrite = useContext(Shell).role !== "reader";
  const [attempt, setAttempt] = useState<{ isRunning?: boolean; failure?: Failure }>({});
  async function syncNow() {
    setAttempt({ isRunning: true });
    setAttempt(
      await call("sync", {}).then(
        () => ({}),
        (thrown) => ({ failure: toFailure(thrown) }),
      ),
    );
    onSynced();
  }
  const { state, remote, ahead, behind, uncommitted, last } = sync;
  const exchange = remote
    ? ([
        [words.remote, remote],
        [words.ahead, ahead],
        [words.behind, behind],
      ] as const)
    : [];
  return (
    <>
      <State level={syncLevels[state] ?? "warning"} text={words.syncStates[state]} />
      <Facts
        rows={[
          ...exchange,
          [words.uncommitted, uncommitted],
          [words.lastSync, remote && last?.succeeded_at && formatMoment(last.succeeded_at)],
        ]}
      />
      {attempt.failure && <Trouble failure={attempt.failure} />}
      {mayWrite && remote && (
        <p>
          <button type="button" disabled={attempt.isRunning} onClick={syncNow}>
            {words.syncNow}
          </button>
        </p>
      )}
    </>
  );
}

function Doctor({ health: { status, findings, checks } }: { health: Health }) {
  const words = t.status;
  return (
    <>
      <State
        level={status === "disabled" ? "warning" : status}
        text={findings.length > 0 ? words.findings(findings.length) : words.healthy}
      />
      {findings.map(({ level, message, fix }) => (
        <div key={message} class={`callout ${level}`}>
          <Icon name="warning" />
          <div>
            <strong>
              <Sentence text={message} />
            </strong>
            <p>
              <Sentence text={fix} />
            </p>
          </div>
        </div>
      ))}
      <ul class="checks">
        {checks.map(({ check, status: level, summary }) => (
          <li key={check}>
            <State level={level} text={wordFor(words.checks, check)} />
            <span class="muted">{summary}</span>
          </li>
        ))}
      </ul>
    </>
  );
}

export function Status() {
  const words = t.status;
  const daemon = useAnswer(fetchDaemon, null, progressEveryMs);
  const health = useAnswer(
    () => call("health", {}),
    daemon.data?.memories?.map(({ updates }) => updates),
    doctorEveryMs,
  );
  const { index, model, sync } = health.data ?? {};
  return (
    <div class="column wide stack">
      <header class="heading">
        <h1>{t.views.status}</h1>
        <span class="meta">
          {words.live}
          {daemon.data && ` · AMS ${daemon.data.version}`}
        </span>
      </header>
      <div class="pair">
        <section class="card" aria-label={words.indexing}>
          <h2>{words.indexing}</h2>
          <Loaded answer={daemon}>{(status) => <Progress daemon={status} embeds={model?.name !== "off"} />}</Loaded>
          <Facts
            rows={[
              [words.counts.documents, index?.documents],
              [words.counts.items, index?.items],
              [words.counts.chunks, index?.chunks],
              [words.model, model?.name],
            ]}
          />
        </section>
        {sync && (
          <section class="card" aria-label={words.sync}>
            <h2>{words.sync}</h2>
            <Sync sync={sync} onSynced={health.reload} />
          </section>
        )}
      </div>
      <section class="card" aria-label={words.doctor}>
        <h2>{words.doctor}</h2>
        <Loaded answer={health}>{(found) => <Doctor health={found} />}</Loaded>
      </section>
    </div>
  );
}
