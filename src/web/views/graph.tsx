import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { call, type OutputOf } from "../api.ts";
import { Choice } from "../parts/choice.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { changeParams, hrefOf, hrefOfItem, type Params } from "../route.ts";
import { useAnswer } from "../use-answer.ts";
import { t } from "../words/words.ts";
import { layOut } from "./graph-layout.ts";

const longestLabel = 24;
const maxZoom = 8;
const radiusOf = (degree: number) => Math.min(16, 5 + 2 * Math.sqrt(degree));
const shortened = (title: string) =>
  title.length > longestLabel ? `${title.slice(0, longestLabel - 1).trimEnd()}…` : title;

/** With a point halfway for the arrow, which at the end would lie on the label. */
function pointsOf({ source, target }: ReturnType<typeof layOut>["links"][number]): string {
  return [source.x, source.y, (source.x + target.x) / 2, (source.y + target.y) / 2, target.x, target.y].join(" ");
}

function Drawing({ graph, centre }: { graph: OutputOf<"graph">; centre?: string }) {
  const { nodes, links, viewBox } = useMemo(() => layOut(graph), [graph]);
  const [pointed, point] = useState<string>();
  const [zoom, setZoom] = useState(1);
  const canvas = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = canvas.current;
    box?.scrollTo((box.scrollWidth - box.clientWidth) / 2, (box.scrollHeight - box.clientHeight) / 2);
  }, [zoom]);
  const touches = ({ source, target }: (typeof links)[number]) => source.id === pointed || target.id === pointed;
  const near = new Set(links.filter(touches).flatMap(({ source, target }) => [source.id, target.id]));
  const kinds = Object.entries(t.graph.kinds).filter(([kind]) => links.some((link) => link.kind === kind));
  return (
    <>
      <div class="card graph" ref={canvas}>
        <svg viewBox={viewBox} width={`${100 * zoom}%`} height={`${100 * zoom}%`} aria-label={t.views.graph}>
          <marker
            id="arrow"
            viewBox="0 0 8 8"
            refX="4"
            refY="4"
            markerWidth="8"
            markerHeight="8"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 0 8 4 0 8z" />
          </marker>
          {links.map((link) => (
            <polyline
              class={`link-line ${link.kind} ${pointed && !touches(link) ? "far" : ""}`}
              points={pointsOf(link)}
              marker-mid={link.kind === "entity" ? undefined : "url(#arrow)"}
            />
          ))}
          {nodes.map(({ id, title, path, x, y, degree }) => (
            <a
              key={id}
              href={hrefOfItem({ id })}
              aria-label={title}
              class={`${id === centre ? "centre" : ""} ${pointed && !near.has(id) ? "far" : ""}`}
              onPointerEnter={() => point(id)}
              onPointerLeave={() => point(undefined)}
              onFocus={() => point(id)}
              onBlur={() => point(undefined)}
              data-step
            >
              <circle cx={x} cy={y} r={radiusOf(degree)}>
                <title>{`${title}\n${path}`}</title>
              </circle>
              <text x={x} y={y + radiusOf(degree) + 16}>
                {id === pointed ? title : shortened(title)}
              </text>
            </a>
          ))}
        </svg>
      </div>
      <div class="row meta legend">
        <span>
          {t.graph.size(nodes.length, links.length)} {graph.truncated && t.graph.truncated}
        </span>
        {kinds.map(([kind, label]) => (
          <span key={kind}>
            <svg aria-hidden="true">
              <line class={`link-line ${kind}`} x2="100%" y1="50%" y2="50%" />
            </svg>
            {label}
          </span>
        ))}
        <span class="row">
          <button type="button" aria-label={t.graph.zoomOut} disabled={zoom === 1} onClick={() => setZoom(zoom / 2)}>
            −
          </button>
          <button
            type="button"
            aria-label={t.graph.zoomIn}
            disabled={zoom === maxZoom}
            onClick={() => setZoom(zoom * 2)}
          >
            +
          </button>
        </span>
      </div>
    </>
  );
}

export function LinkGraph({ params: { item, depth = "2" } }: { params: Params }) {
  const answer = useAnswer(
    () => (item ? call("graph", { target: item, depth: Number(depth) }) : call("linkMap", {})),
    [item, depth],
  );
  return (
    <div class="column wide">
      <header class="heading">
        <h1>{t.views.graph}</h1>
        {item && (
          <>
            <a href={hrefOf("graph")}>{t.graph.whole}</a>
            <Choice
              label={t.graph.depth}
              value={depth}
              options={[1, 2, 3].map((steps) => [`${steps}`, t.graph.steps(steps)])}
              onChoose={(steps) => changeParams({ depth: steps })}
            />
          </>
        )}
      </header>
      <Loaded answer={answer}>
        {(graph) =>
          graph.edges.length > 0 ? (
            <Drawing graph={graph} centre={item} />
          ) : (
            <Empty icon="graph" title={t.graph.none} hint={t.graph.noneHint} />
          )
        }
      </Loaded>
    </div>
  );
}
