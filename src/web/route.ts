import { useLayoutEffect, useReducer } from "preact/hooks";

// The address holds all that a bookmark needs: whose memory in its query, and the view in its fragment.

const viewNames = ["search", "notes", "chats", "graph", "review", "skills", "usage", "status"] as const;
export type ViewName = (typeof viewNames)[number];
/** Skills belong to the machine, so they are offered only to its owner or an admin. */
export const viewsOfferedTo = (role: string) => viewNames.filter((name) => name !== "skills" || role === "admin");
export type Params = Readonly<Record<string, string | undefined>>;

export interface Place {
  readonly repository?: string;
  readonly project?: string;
  readonly user?: string;
}

function queryOf(params: object): string {
  const query = `${new URLSearchParams(Object.entries(params).filter(([, value]) => value))}`;
  return query && `?${query}`;
}

const announce = () => dispatchEvent(new PopStateEvent("popstate"));

export const currentPlace = (): Place => Object.fromEntries(new URLSearchParams(location.search));

function currentRoute(): { view: ViewName; params: Params } {
  const [, name, query] = /^#\/(\w+)(.*)$/.exec(location.hash) ?? [];
  const view = viewNames.find((known) => known === name) ?? "search";
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

export const hrefOf = (view: ViewName, params: Params = {}) => `#/${view}${queryOf(params)}`;

export function hrefOfItem({ id, tier }: { id: string; tier?: string }, line?: number): string {
  return hrefOf(tier === "history" || tier === "record" ? "chats" : "notes", { item: id, line: line?.toString() });
}

export function go(href: string): void {
  history.pushState(null, "", href);
  announce();
}

/** Without a step in the browser's history. */
export function changeParams(changes: Params): void {
  const { view, params } = currentRoute();
  history.replaceState(null, "", hrefOf(view, { ...params, ...changes }));
  announce();
}

export function changePlace(changes: Place): void {
  const { view, params } = currentRoute();
  go(location.pathname + queryOf({ ...currentPlace(), ...changes }) + hrefOf(view, view === "search" ? params : {}));
}

export function useRoute(): ReturnType<typeof currentRoute> {
  const [, moved] = useReducer((moves: number, _event: Event) => moves + 1, 0);
  useLayoutEffect(() => {
    addEventListener("popstate", moved);
    return () => removeEventListener("popstate", moved);
  }, []);
  return currentRoute();
}
