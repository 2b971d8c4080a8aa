import { useLayoutEffect, useReducer } from "preact/hooks";

// The URL holds all that a bookmark needs. Its query selects the repository, project and user, and its fragment selects
// the view: /web?project=ID#/search?q=login

const viewNames = ["search", "notes", "chats", "graph", "review", "skills", "usage", "status"] as const;
export type ViewName = (typeof viewNames)[number];
/** Skills belong to the machine, so they are offered only to its owner or an admin. */
export const viewsForRole = (role: string) => viewNames.filter((name) => name !== "skills" || role === "admin");
export type ViewParams = Readonly<Record<string, string | undefined>>;

/** Whose memory the page shows. */
export interface PageScope {
  readonly repository?: string;
  readonly project?: string;
  readonly user?: string;
}

function toQueryString(params: object): string {
  const query = `${new URLSearchParams(Object.entries(params).filter(([, value]) => value))}`;
  return query && `?${query}`;
}

const notifyRouteChange = () => dispatchEvent(new PopStateEvent("popstate"));

export const currentScope = (): PageScope => Object.fromEntries(new URLSearchParams(location.search));

function currentRoute(): { view: ViewName; params: ViewParams } {
  const [, name, query] = /^#\/(\w+)(.*)$/.exec(location.hash) ?? [];
  const view = viewNames.find((known) => known === name) ?? "search";
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

export const viewHref = (view: ViewName, params: ViewParams = {}) => `#/${view}${toQueryString(params)}`;

export function itemHref({ id, tier }: { id: string; tier?: string }, line?: number): string {
  return viewHref(tier === "history" || tier === "record" ? "chats" : "notes", { item: id, line: line?.toString() });
}

export function navigate(href: string): void {
  history.pushState(null, "", href);
  notifyRouteChange();
}

/** Changes the current view's parameters without adding an entry to the browser's history. */
export function changeParams(changes: ViewParams): void {
  const { view, params } = currentRoute();
  history.replaceState(null, "", viewHref(view, { ...params, ...changes }));
  notifyRouteChange();
}

export function changeScope(changes: PageScope): void {
  const { view, params } = currentRoute();
  navigate(
    location.pathname +
      toQueryString({ ...currentScope(), ...changes }) +
      viewHref(view, view === "search" ? params : {}),
  );
}

export function useRoute(): ReturnType<typeof currentRoute> {
  const [, rerender] = useReducer((renders: number, _event: Event) => renders + 1, 0);
  useLayoutEffect(() => {
    addEventListener("popstate", rerender);
    return () => removeEventListener("popstate", rerender);
  }, []);
  return currentRoute();
}
