import { readFileSync } from "node:fs";
import type { Scope } from "../config/scope.ts";
import { diskPathOf } from "../store/layout.ts";
import { decodeText } from "../text/encoding.ts";
import { screenFile } from "../text/secrets/screen.ts";

/** A file of the index as the index read it: redacted, and with the same line numbers. */
export function textOfFile(scope: Scope, file: string): string {
  return screenFile(decodeText(readFileSync(diskPathOf(scope, file))).text, scope.allowedSecrets).text;
}
