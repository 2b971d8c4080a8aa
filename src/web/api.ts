// The page's client for the daemon's REST API. Operations are imported only as types, so no server code is bundled.
import type * as z from "zod";
import type { DaemonStatus } from "../daemon-client/status.ts";
import type { Operations, OutputOf } from "../registry/operations.ts";
import { currentScope } from "./router.ts";

export type { OutputOf };

/** The REST route of each operation that the page calls. */
const routeNames = {
  peek: "peek",
  recent: "recent",
  tree: "tree",
  view: "view",
  log: "log",
  diff: "diff",
  verify: "verify",
  timeline: "timeline",
  graph: "graph",
  linkMap: "links",
  review: "review_proposals",
  preview: "preview",
  approve: "confirm_candidate",
  reopen: "reopen_candidate",
  usageBreakdown: "usage_breakdown",
  health: "health",
  sync: "sync",
  projectList: "project_list",
  skillsOverview: "skills",
} satisfies { [Key in keyof Operations]?: string };

export interface PageSession {
  user: string;
  role: "reader" | "member" | "admin";
  token_required: boolean;
  repository: string;
  repositories: string[];
}

export interface ClientActivity {
  days: { day: string; user: string; client: string; reads: number; writes: number }[];
}

/** An error that the server returned. The code `UNREACHABLE` means that the server did not answer at all. */
export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly fix = "",
  ) {
    super(message);
  }
}

export const toApiError = (thrown: unknown) =>
  thrown instanceof ApiError ? thrown : new ApiError("INTERNAL", String(thrown));

/** The token is kept in the tab's session storage. A cookie would also be sent with another site's requests. */
export const tokenStorage = {
  get: () => sessionStorage.getItem("ams.token"),
  set: (value: string) => sessionStorage.setItem("ams.token", value),
};

/** This event is fired on the window when the server rejects the token. */
export const unauthorizedEvent = "ams:locked-out";

async function request<Body>(path: string, body?: object, { inProject = true } = {}): Promise<Body> {
  const { project, repository, user } = currentScope();
  const token = tokenStorage.get();
  const headers = {
    "X-AMS-Page": "1",
    ...(body && { "Content-Type": "application/json" }),
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(user && !token && { "X-AMS-User": encodeURIComponent(user) }),
    ...(project && inProject && { "X-AMS-Project": encodeURIComponent(project) }),
    ...(repository && { "X-AMS-Repository": encodeURIComponent(repository) }),
  };
  const response = await fetch(`/api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers,
    body: body && JSON.stringify(body),
  }).catch((error) => {
    throw new ApiError("UNREACHABLE", String(error));
  });
  const json = await response.json().catch(() => undefined);
  if (response.ok && json) return json;
  if (response.status === 401 && path !== "session") dispatchEvent(new Event(unauthorizedEvent));
  // When the daemon is down, a proxy may answer for it without AMS's error object.
  const { code = "UNREACHABLE", message = response.statusText, fix } = json?.error ?? {};
  throw new ApiError(code, message, fix);
}

export function callApi<Key extends keyof typeof routeNames>(
  key: Key,
  input: z.input<Operations[Key]["input"]>,
): Promise<OutputOf<Key>> {
  // The project list must load even if the current project is unknown or disabled, so that the user can pick another.
  return request(`memory/${routeNames[key]}`, input, { inProject: key !== "projectList" });
}

export const fetchPageSession = () => request<PageSession>("session", undefined, { inProject: false });
export const fetchDaemonStatus = () => request<DaemonStatus>("daemon");
export const fetchActivity = (days: number) => request<ClientActivity>(`memory/activity?since_days=${days}`);
