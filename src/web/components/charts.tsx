import { formatCompact, formatNumber } from "../i18n/locale.ts";

export interface ChartPoint {
  readonly label: string;
  readonly value: number;
  readonly description: string;
}

/** Rounds up to a number whose half is round too, for the chart's middle grid line. */
function axisMaximum(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

const percent = (share: number) => `${100 * share}%`;

export function ColumnChart({ title, data }: { title: string; data: readonly ChartPoint[] }) {
  const top = axisMaximum(Math.max(...data.map(({ value }) => value)));
  const slot = 1 / data.length;
  const labelEvery = Math.ceil(data.length / 4);
  // Lengths are percentages and there is no viewBox, so text keeps its size at any width.
  return (
    <svg class="column-chart" role="img" aria-label={title}>
      {[0, 0.5, 1].map((share) => (
        <g key={share}>
          <line x1="0" x2="100%" y1={percent(1 - share)} y2={percent(1 - share)} />
          <text x="-8" y={percent(1 - share)} dy="4" text-anchor="end">
            {formatCompact(top * share)}
          </text>
        </g>
      ))}
      {data.map(({ label, value, description }, index) => (
        <g key={label}>
          <title>{`${label}: ${description}`}</title>
          <rect
            x={percent(slot * (index + 0.15))}
            width={percent(slot * 0.7)}
            y={percent(1 - value / top)}
            height={percent(value / top)}
            rx="2"
          />
          {(data.length - 1 - index) % labelEvery === 0 && (
            <text x={percent(slot * (index + 0.5))} y="100%" dy="20" text-anchor="middle">
              {label}
            </text>
          )}
        </g>
      ))}
    </svg>
  );
}

export function Bar({ share }: { share: number }) {
  return (
    <svg class="bar" aria-hidden="true">
      <rect width={percent(Math.max(0, share))} height="100%" rx="3" />
    </svg>
  );
}

export function BarChart({ data }: { data: readonly ChartPoint[] }) {
  const largest = Math.max(1, ...data.map(({ value }) => value));
  return (
    <ul class="bar-chart">
      {data.map(({ label, value, description }) => (
        <li key={label} title={description}>
          <span>{label}</span>
          <Bar share={value / largest} />
          <span class="number">{formatNumber(value)}</span>
        </li>
      ))}
    </ul>
  );
}
