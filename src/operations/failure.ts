import { AmsError, type Failure, messageOf, toAmsError } from "../platform/errors.ts";
import { withoutCredentials } from "../platform/git-url.ts";
import { packagePath, shellWord } from "../platform/paths.ts";
import { screen } from "../text/screen.ts";

/** A message may quote an argument, and a token may have been typed in any place. */
export function safeToShow(message: string): string {
  return screen(withoutCredentials(message)).text;
}

/** It is compiled for one version of Node, and only if npm may run its install script. */
function unbuiltSqlite(thrown: unknown): AmsError | undefined {
  const message = messageOf(thrown);
  const isUnbuilt = /NODE_MODULE_VERSION|Could not locate the bindings/.test(message) && /better_sqlite3/.test(message);
  if (!isUnbuilt) return undefined;
  const fix = `Run \`npm rebuild --prefix ${shellWord(packagePath())} better-sqlite3\`.`;
  return new AmsError("INTERNAL", `better-sqlite3 is not built for Node ${process.versions.node}.`, fix);
}

export function failureOf(thrown: unknown): Failure {
  const { code, message, fix, details } = unbuiltSqlite(thrown) ?? toAmsError(thrown);
  if (process.env.AMS_DEBUG) console.error(thrown);
  return { code, message: safeToShow(message), fix, ...details };
}
