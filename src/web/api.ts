import type * as z from "zod";
import type { DaemonStatus } from "../daemon-client/status.ts";
import type { Operations, OutputOf } from "../registry/operations.ts";
import { currentPlace } from "./route.ts";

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

export interface Session {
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
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly fix = "",
  ) {
    super(message);
  }
}

export const toFailure = (thrown: unknown) =>
  thrown instanceof Failure ? thrown : new Failure("INTERNAL", String(thrown));

/** Not a cookie, which a browser would also send for another site. It goes with the tab. */
export const token = {
  get: () => sessionStorage.getItem("ams.token"),
  set: (value: string) => sessionStorage.setItem("ams.token", value),
};

/** Fired on the window when a call finds that the token no longer holds. */
export const lockedOutEvent = "ams:locked-out";

async function request<Answer>(path: string, body?: object, { inProject = true } = {}): Promise<Answer> {
  const [{ project, repository, user }, bearer] = [currentPlace(), token.get()];
  const headers = {
    "X-AMS-Page": "1",
    ...(body && { "Content-Type": "application/json" }),
    ...(bearer && { Authorization: `Bearer ${bearer}` }),
    ...(user && !bearer && { "X-AMS-User": encodeURIComponent(user) }),
    ...(project && inProject && { "X-AMS-Project": encodeURIComponent(project) }),
    ...(repository && { "X-AMS-Repository": encodeURIComponent(repository) }),
  };
  const response = await fetch(`/api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers,
    body: body && JSON.stringify(body),
  }).catch((error) => {
    throw new Failure("UNREACHABLE", String(error));
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer;
  if (response.status === 401 && path !== "session") dispatchEvent(new Event(lockedOutEvent));
  // A proxy answers for a daemon that is down, and not with the error object.
  const { code = "UNREACHABLE", message = response.statusText, fix } = answer?.error ?? {};
  throw new Failure(code, message, fix);
}

export function call<Key extends keyof typeof routeNames>(
  key: Key,
  input: z.input<Operations[Key]["input"]>,
): Promise<OutputOf<Key>> {
  // The list of projects is the way out of one that is unknown or disabled.
  return request(`memory/${routeNames[key]}`, input, { inProject: key !== "projectList" });
}

export const fetchSession = () => request<Session>("session", undefined, { inProject: false });
export const fetchDaemon = () => request<DaemonStatus>("daemon");
export const fetchActivity = (days: number) => request<ClientActivity>(`memory/activity?since_days=${days}`);
