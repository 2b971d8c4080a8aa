import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { callApi, type OutputOf } from "../api.ts";
import { EmptyState, WhenLoaded } from "../components/messages.tsx";
import { Select } from "../components/select.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { t } from "../i18n/locale.ts";
import { changeParams, itemHref, type ViewParams, viewHref } from "../router.ts";

const margin = { x: 110, y: 50 };
const minSize = { width: 760, height: 440 };

/**
 * Runs the force simulation to its end before anything is drawn, so no node moves under the pointer. The same graph
 * always gets the same layout.
 */
function layOutGraph(graph: OutputOf<"graph">) {
  const nodes = graph.nodes.map((node) => ({ ...node, x: Number.NaN, y: Number.NaN, degree: 0 }));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const links = graph.edges.flatMap(({ from, to, kind }) => {
    const source = byId.get(from);
    const target = byId.get(to);
    return source && target ? { source, target, kind } : [];
  });
  for (const end of links.flatMap(({ source, target }) => [source, target])) end.degree++;
  forceSimulation(nodes)
    .force("links", forceLink(links).distance(130))
    .force("apart", forceManyBody().strength(-520))
    .force("labels", forceCollide(58))
    .force("x", forceX().strength(0.04))
    .force("y", forceY().strength(0.1))
    .stop()
    .tick(200);

  const horizontal = axisRange(
    nodes.map(({ x }) => x),
    margin.x,
    minSize.width,
  );
  const vertical = axisRange(
    nodes.map(({ y }) => y),
    margin.y,
    minSize.height,
  );
  return { nodes, links, viewBox: `${horizontal.start} ${vertical.start} ${horizontal.length} ${vertical.length}` };
}

/** Returns a range that is centred on `positions` and has `padding` on both sides. */
function axisRange(positions: readonly number[], padding: number, minLength: number) {
  const low = Math.min(...positions);
  const high = Math.max(...positions);
  const length = Math.max(minLength, high - low + 2 * padding);
  return { start: (low + high - length) / 2, length };
}

const maxLabelLength = 24;
const maxZoom = 8;
const nodeRadius = (degree: number) => Math.min(16, 5 + 2 * Math.sqrt(degree));
const truncateLabel = (title: string) =>
  title.length > maxLabelLength ? `${title.slice(0, maxLabelLength - 1).trimEnd()}…` : title;

/** The line has a point halfway to carry the arrow, which would cover the label if it were at the end. */
function linePoints({ source, target }: ReturnType<typeof layOutGraph>["links"][number]): string {
  return [source.x, source.y, (source.x + target.x) / 2, (source.y + target.y) / 2, target.x, target.y].join(" ");
}

function GraphDrawing({ graph, centre }: { graph: OutputOf<"graph">; centre?: string }) {
  const { nodes, links, viewBox } = useMemo(() => layOutGraph(graph), [graph]);
  const [activeId, setActiveId] = useState<string>();
  const [zoom, setZoom] = useState(1);
  const canvas = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = canvas.current;
    box?.scrollTo((box.scrollWidth - box.clientWidth) / 2, (box.scrollHeight - box.clientHeight) / 2);
  }, [zoom]);
  const touchesActive = ({ source, target }: (typeof links)[number]) =>
    source.id === activeId || target.id === activeId;
  const neighbours = new Set(links.filter(touchesActive).flatMap(({ source, target }) => [source.id, target.id]));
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
              class={`link-line ${link.kind} ${activeId && !touchesActive(link) ? "dimmed" : ""}`}
              points={linePoints(link)}
              marker-mid={link.kind === "entity" ? undefined : "url(#arrow)"}
            />
          ))}
          {nodes.map(({ id, title, path, x, y, degree }) => (
            <a
              key={id}
              href={itemHref({ id })}
              aria-label={title}
              class={`${id === centre ? "centre" : ""} ${activeId && !neighbours.has(id) ? "dimmed" : ""}`}
              onPointerEnter={() => setActiveId(id)}
              onPointerLeave={() => setActiveId(undefined)}
              onFocus={() => setActiveId(id)}
              onBlur={() => setActiveId(undefined)}
              data-nav-item
            >
              <circle cx={x} cy={y} r={nodeRadius(degree)}>
                <title>{`${title}\n${path}`}</title>
              </circle>
              <text x={x} y={y + nodeRadius(degree) + 16}>
                {id === activeId ? title : truncateLabel(title)}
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

export function GraphView({ params: { item, depth = "2" } }: { params: ViewParams }) {
  const request = useRequest(
    () => (item ? callApi("graph", { target: item, depth: Number(depth) }) : callApi("linkMap", {})),
    [item, depth],
  );
  return (
    <div class="column wide">
      <header class="heading">
        <h1>{t.views.graph}</h1>
        {item && (
          <>
            <a href={viewHref("graph")}>{t.graph.whole}</a>
            <Select
              label={t.graph.depth}
              value={depth}
              options={[1, 2, 3].map((steps) => [`${steps}`, t.graph.steps(steps)])}
              onSelect={(steps) => changeParams({ depth: steps })}
            />
          </>
        )}
      </header>
      <WhenLoaded request={request}>
        {(graph) =>
          graph.edges.length > 0 ? (
            <GraphDrawing graph={graph} centre={item} />
          ) : (
            <EmptyState icon="graph" title={t.graph.none} hint={t.graph.noneHint} />
          )
        }
      </WhenLoaded>
    </div>
  );
}
