import { DaemonStatus } from "../../client/status.ts";
import type { Token } from "../../config/tokens.ts";
import { isRecord } from "../../platform/collections.ts";

/** For reports on a whole repository, such as a sync's. Even the name of another user's note is theirs. */
export function withoutOthers<T>(report: T, token: Token): T {
  if (typeof report === "string") {
    const folders = [...report.matchAll(/\busers[/\\]([^/\\]+)[/\\]memory[/\\]/g)];
    const other = folders.find(([, user]) => user !== token.user);
    return (other ? `${report.slice(0, other.index)}(another user's file)` : report) as T;
  }
  if (Array.isArray(report)) return report.map((entry) => withoutOthers(entry, token)) as T;
  if (!isRecord(report)) return report;
  const status = DaemonStatus.safeParse(report).data;
  const own = status ? statusFor(status, token) : report;
  return Object.fromEntries(Object.entries(own).map(([key, value]) => [key, withoutOthers(value, token)])) as T;
}

function statusFor(status: DaemonStatus, { user, role }: Token): DaemonStatus {
  return {
    ...status,
    projects: role === "admin" ? status.projects : [],
    memories: status.memories?.filter((memory) => memory.user === user),
  };
}
