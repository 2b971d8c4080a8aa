/** Every error code that AMS reports, with the exit status of a command that fails with that code. */
export const exitStatuses = {
  INTERNAL: 1,
  INVALID_INPUT: 2,
  INVALID_CONFIG: 2,
  TOO_LARGE: 2,
  PATH_OUTSIDE_MEMORY: 2,
  START_REPOSITORY_REQUIRED: 2,
  DIRECT_STDIO_REMOVED: 2,
  MEMORY_DISABLED: 3,
  NOT_FOUND: 4,
  UNKNOWN_REPOSITORY: 4,
  UNKNOWN_PROJECT: 4,
  REPOSITORY_EXISTS: 5,
  ALREADY_DECIDED: 5,
  CANDIDATE_CHANGED: 5,
  NOT_REVIEWED: 5,
  UNDECLARED_RISK: 5,
  MODEL_UNAVAILABLE: 6,
  STORAGE_FAILED: 7,
  BUSY: 8,
  RATE_LIMITED: 8,
  SECRET_DETECTED: 9,
  SYNC_CONFLICT: 10,
  SYNC_FAILED: 11,
  READ_ONLY: 12,
  PERSON_REQUIRED: 13,
  FORBIDDEN: 13,
  UNAUTHORIZED: 13,
  DAEMON_UNAVAILABLE: 14,
  PORT_IN_USE: 14,
  VERSION_MISMATCH: 14,
  INTERRUPTED: 130,
} as const;

export type ErrorCode = keyof typeof exitStatuses;

export class AmsError extends Error {
  override readonly name = "AmsError";

  /** `instanceof` compares names, because each bundle and each thread has its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return (value as Partial<Error> | undefined)?.name === "AmsError";
  }

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** What the user can do about the error. */
    readonly fix: string,
    /** Extra fields for programs that read the error. */
    readonly details?: Readonly<Record<string, unknown>>,
  ) {
    super(message);
  }
}

/** An error as the command line, REST and MCP report it, and as it is sent to another thread or process. */
export interface SerializedError {
  readonly code: ErrorCode;
  readonly message: string;
  readonly fix: string;
  readonly [detail: string]: unknown;
}

export function deserializeError({ code, message, fix, ...details }: SerializedError): AmsError {
  return new AmsError(code, message, fix, details);
}

/** The error for a model that AMS can never run, as opposed to a model that it cannot download at the moment. */
export function unusableModelError(name: string, reason: string): AmsError {
  const fix = "Choose a BERT-family embedding model; `ams models list` shows the built-in ones.";
  const error = new AmsError("MODEL_UNAVAILABLE", `The model ${name} cannot be used: ${reason}.`, fix);
  return Object.assign(error, { isPermanent: true });
}

/** Whether a model is only unavailable for now, so that the caller should continue with keyword search. */
export function isModelMissing(error: unknown): error is AmsError {
  return error instanceof AmsError && error.code === "MODEL_UNAVAILABLE" && !("isPermanent" in error);
}

export function messageOf(error: unknown): string {
  return error instanceof Error || error instanceof AmsError ? error.message : String(error);
}

/** The `code` that Node and SQLite put on their errors, or "". */
export function systemCodeOf(error: unknown): string {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === "string" ? code : "";
}

const storageFailure = /^(E(ACCES|PERM|ROFS|NOSPC|DQUOT|NOTDIR|ISDIR|EXIST|IO)$|SQLITE_(FULL|CANTOPEN|READONLY|IOERR))/;
const missingOrCorruptFile = /^(ENOENT$|SQLITE_(CORRUPT|NOTADB|PROTOCOL))/;

/** Gives any thrown value a code and a fix. */
export function toAmsError(error: unknown): AmsError {
  if (error instanceof AmsError) return error;
  const code = systemCodeOf(error);
  if (storageFailure.test(code)) {
    const fix = "Check that AMS_HOME and the repository are writable folders, and that the disk has room.";
    return new AmsError("STORAGE_FAILED", messageOf(error), fix);
  }
  if (missingOrCorruptFile.test(code) && !(error as NodeJS.ErrnoException).syscall?.startsWith("spawn")) {
    const fix = "A file was deleted or damaged while AMS was using it. Try again; if that fails too, run `ams doctor`.";
    return new AmsError("STORAGE_FAILED", messageOf(error), fix);
  }
  if (code.startsWith("SQLITE_BUSY")) {
    return new AmsError("BUSY", "Another process is holding the index.", "Try again in a moment.");
  }
  return new AmsError("INTERNAL", messageOf(error), "Run it again with AMS_DEBUG=1 and report the trace it prints.");
}
