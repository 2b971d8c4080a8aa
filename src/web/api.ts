import type * as z from "zod";
import type { DaemonStatus } from "../daemon-client/status.ts";
import type { Operations, OutputOf } from "../registry/operations.ts";
import { currentScope } from "./router.ts";

export type { OutputOf };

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

/** The server's error object; or, with the code `UNREACHABLE`, no answer at all. */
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

/** Not a cookie, which a browser would also send for another site. It goes with the tab. */
export const tokenStorage = {
  get: () => sessionStorage.getItem("ams.token"),
  set: (value: string) => sessionStorage.setItem("ams.token", value),
};

/** Fired on the window when a call finds that the token no longer holds. */
export const unauthorizedEvent = "ams:locked-out";

async function request<Body>(path: string, body?: object, { inProject = true } = {}): Promise<Body> {
  const [{ project, repository, user }, token] = [currentScope(), tokenStorage.get()];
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
  // A proxy answers for a daemon that is down, and not with the error object.
  const { code = "UNREACHABLE", message = response.statusText, fix } = json?.error ?? {};
  throw new ApiError(code, message, fix);
}

export function callApi<Key extends keyof typeof routeNames>(
  key: Key,
  input: z.input<Operations[Key]["input"]>,
): Promise<OutputOf<Key>> {
  // The list of projects is the way out of one that is unknown or disabled.
  return request(`memory/${routeNames[key]}`, input, { inProject: key !== "projectList" });
}

export const fetchSession = () => request<PageSession>("session", undefined, { inProject: false });
export const fetchDaemonStatus = () => request<DaemonStatus>("daemon");
export const fetchActivity = (days: number) => request<ClientActivity>(`memory/activity?since_days=${days}`);
