import { sumBy } from "es-toolkit";
import { groupBy } from "../../platform/collections.ts";
import { type ClientActivity, callApi, fetchActivity, type OutputOf } from "../api.ts";
import { BarChart, type ChartPoint, ColumnChart } from "../components/charts.tsx";
import { EmptyState, WhenLoaded } from "../components/messages.tsx";
import { Select } from "../components/select.tsx";
import { useAppContext } from "../hooks/use-app-context.ts";
import { useRequest } from "../hooks/use-request.ts";
import { formatNumber, formatShortDay, t } from "../i18n/locale.ts";
import { changeParams, type ViewParams } from "../router.ts";

const periods = [30, 7, 90];
const refreshMs = 30_000;

function toChartPoint(label: string, { total_tokens, calls }: { total_tokens: number; calls: number }): ChartPoint {
  return { label, value: total_tokens, description: t.usage.cost(total_tokens, calls) };
}

function UsageCharts({
  usage: { total_tokens, calls, days, projects, agents },
}: {
  usage: OutputOf<"usageBreakdown">;
}) {
  const labels = t.usage;
  const totals = [
    [labels.tokens, total_tokens],
    [labels.calls, calls],
    [labels.perCall, Math.round(total_tokens / calls)],
  ] as const;
  return (
    <>
      <dl class="totals">
        {totals.map(([name, value]) => (
          <div key={name} class="card">
            <dt>{name}</dt>
            <dd>{formatNumber(value)}</dd>
          </div>
        ))}
      </dl>
      <section class="card">
        <h2>{labels.byDay}</h2>
        <ColumnChart title={labels.byDay} data={days.map((day) => toChartPoint(formatShortDay(day.date), day))} />
      </section>
      <div class="two-columns">
        <section class="card" aria-label={labels.byProject}>
          <h2>{labels.byProject}</h2>
          <BarChart data={projects.map((share) => toChartPoint(share.name ?? labels.noProject, share))} />
        </section>
        <section class="card" aria-label={labels.byAgent}>
          <h2>{labels.byAgent}</h2>
          <BarChart data={agents.map((share) => toChartPoint(share.name ?? labels.noAgent, share))} />
        </section>
      </div>
    </>
  );
}

function ActivityTable({ days }: ClientActivity) {
  const { columns, noActivity } = t.usage;
  if (days.length === 0) return <p class="muted">{noActivity}</p>;
  const byClient = groupBy(days, ({ user, client }) => `${user} ${client}`);
  return (
    <table>
      <thead>
        <tr>
          <th>{columns.user}</th>
          <th>{columns.client}</th>
          <th class="number">{columns.reads}</th>
          <th class="number">{columns.writes}</th>
        </tr>
      </thead>
      <tbody>
        {Array.from(byClient, ([key, rows]) => (
          <tr key={key}>
            <td>{rows[0]?.user}</td>
            <td>{rows[0]?.client}</td>
            <td class="number">{formatNumber(sumBy(rows, ({ reads }) => reads))}</td>
            <td class="number">{formatNumber(sumBy(rows, ({ writes }) => writes))}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Activity({ days }: { days: number }) {
  const request = useRequest(() => fetchActivity(days), days, refreshMs);
  return (
    <section class="card" aria-label={t.usage.activity}>
      <h2>{t.usage.activity}</h2>
      <WhenLoaded request={request}>{(activity) => <ActivityTable days={activity.days} />}</WhenLoaded>
    </section>
  );
}

export function UsageView({ params }: { params: ViewParams }) {
  const days = periods.find((count) => `${count}` === params.days) ?? 30;
  const request = useRequest(() => callApi("usageBreakdown", { days }), days, refreshMs);
  const { role } = useAppContext();
  return (
    <div class="column wide stack">
      <header class="heading">
        <h1>{t.views.usage}</h1>
        <span class="meta">{t.layout.allProjects}</span>
        <Select
          label={t.usage.period}
          value={`${days}`}
          options={periods.map((count) => [`${count}`, t.usage.days(count)])}
          onSelect={(count) => changeParams({ days: count })}
        />
      </header>
      <WhenLoaded request={request}>
        {(usage) =>
          usage.calls > 0 ? (
            <UsageCharts usage={usage} />
          ) : (
            <EmptyState icon="usage" title={t.usage.none} hint={t.usage.noneHint} />
          )
        }
      </WhenLoaded>
      {role === "admin" && <Activity days={days} />}
    </div>
  );
}
