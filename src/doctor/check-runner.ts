import * as z from "zod";
import { toAmsError } from "../platform/errors.ts";

const CheckName = z.enum([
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
]);

export const DoctorCheck = z.object({
  check: CheckName,
  status: z.enum(["ok", "warning", "error"]),
  summary: z.string(),
});
export type DoctorCheck = z.infer<typeof DoctorCheck>;

/** A problem, and the command that fixes it. */
export const DoctorFinding = z.object({
  check: CheckName,
  level: z.enum(["warning", "error"]),
  message: z.string(),
  fix: z.string(),
});
export type DoctorFinding = z.infer<typeof DoctorFinding>;

/** A check reports each problem with a message, and the command that fixes it. */
export type FindingReporter = Record<DoctorFinding["level"], (message: string, fix: string) => void>;

/** Runs checks and collects their findings. */
export class CheckRunner {
  readonly findings: DoctorFinding[] = [];
  readonly checks: DoctorCheck[] = [];

  /** Returns what `run` returns. If `run` throws, the error becomes a finding, and the result is undefined. */
  async check<T>(
    name: DoctorCheck["check"],
    run: (report: FindingReporter) => T | Promise<T>,
    summarise: (result: T) => string,
  ): Promise<T | undefined> {
    const report: FindingReporter = {
      warning: (message, fix) => this.findings.push({ check: name, level: "warning", message, fix }),
      error: (message, fix) => this.findings.push({ check: name, level: "error", message, fix }),
    };
    let result: T | undefined;
    try {
      result = await run(report);
    } catch (error) {
      const { code, message, fix } = toAmsError(error);
      if (code === "INTERRUPTED") throw error;
      report.error(message, fix);
    }
    const status = worstStatus(this.findings.filter(({ check }) => check === name));
    this.checks.push({ check: name, status, summary: result === undefined ? "" : summarise(result) });
    return result;
  }
}

export function worstStatus(findings: readonly DoctorFinding[]): DoctorCheck["status"] {
  if (findings.some(({ level }) => level === "error")) return "error";
  return findings.length > 0 ? "warning" : "ok";
}
