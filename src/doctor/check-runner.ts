import { toAmsError } from "../platform/errors.ts";

export const checkNames = [
  "configuration",
  "server",
  "repository",
  "git",
  "sync",
  "agents",
  "capture",
  "native_modules",
  "index",
  "vectors",
  "model",
  "search",
  "reflection",
  "daemon",
] as const;
export type CheckName = (typeof checkNames)[number];

/** Something that is wrong, and the command that mends it. */
export interface DoctorFinding {
  check: CheckName;
  level: "warning" | "error";
  message: string;
  fix: string;
}

/** Collects what the checks find. One that throws has found something too, and does not stop the rest. */
export class CheckRunner {
  readonly findings: DoctorFinding[] = [];
  readonly checks: { check: CheckName; status: "ok" | DoctorFinding["level"]; summary: string }[] = [];

  async check<T>(
    check: CheckName,
    run: (report: FindingReporter) => T | Promise<T>,
    summarise: (result: T) => string,
  ): Promise<T | undefined> {
    const reporter = (level: DoctorFinding["level"]) => (message: string, fix: string) =>
      void this.findings.push({ check, level, message, fix });
    const report = { warning: reporter("warning"), error: reporter("error") };
    let result: T | undefined;
    try {
      result = await run(report);
    } catch (thrown) {
      const { code, message, fix } = toAmsError(thrown);
      if (code === "INTERRUPTED") throw thrown;
      report.error(message, fix);
    }
    const status = worstStatus(this.findings.filter((finding) => finding.check === check));
    this.checks.push({ check, status, summary: result === undefined ? "" : summarise(result) });
    return result;
  }
}

export type FindingReporter = Record<DoctorFinding["level"], (message: string, fix: string) => void>;

export function worstStatus(findings: readonly DoctorFinding[]): "ok" | DoctorFinding["level"] {
  return findings.some(({ level }) => level === "error") ? "error" : findings.length > 0 ? "warning" : "ok";
}
