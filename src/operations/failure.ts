import { AmsError, messageOf, type SerializedError, toAmsError } from "../platform/errors.ts";
import { packagePath, quoteForShell } from "../platform/fs/paths.ts";
import { stripCredentials } from "../platform/git-url.ts";
import { screen } from "../text/secrets/screen.ts";

// Turns whatever was thrown into the error that a caller sees. Commands load this only after a failure.

/** A message may quote an argument, and a token may have been typed into any argument. */
export function redactMessage(message: string): string {
  return screen(stripCredentials(message)).text;
}

/** better-sqlite3 is compiled for one version of Node, and only if npm may run its install script. */
function explainUnbuiltSqlite(thrown: unknown): AmsError | undefined {
  const message = messageOf(thrown);
  const isUnbuilt = /NODE_MODULE_VERSION|Could not locate the bindings/.test(message) && /better_sqlite3/.test(message);
  if (!isUnbuilt) return undefined;
  const fix = `Run \`npm rebuild --prefix ${quoteForShell(packagePath())} better-sqlite3\`.`;
  return new AmsError("INTERNAL", `better-sqlite3 is not built for Node ${process.versions.node}.`, fix);
}

export function toFailure(thrown: unknown): SerializedError {
  const { code, message, fix, details } = explainUnbuiltSqlite(thrown) ?? toAmsError(thrown);
  if (process.env.AMS_DEBUG) console.error(thrown);
  return { code, message: redactMessage(message), fix, ...details };
}
