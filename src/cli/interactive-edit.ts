import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Context } from "../operations/operation.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import type { OutputOf } from "../registry/operations.ts";
import type { Invocation } from "./arguments/program.ts";
import { execute } from "./execute.ts";
import { editInEditor } from "./keyboard.ts";

/**
 * Runs `ams edit` without `--content`. The text is fetched and saved in two calls, so that no lock is held while the
 * editor is open and the memory may be on a team server.
 */
export async function executeWithEditor(command: Invocation, input: unknown, context: Context): Promise<unknown> {
  const { agent, person } = context.caller;
  const hasEditor = person || process.env.VISUAL || process.env.EDITOR;
  // Without an editor, the operation says what is missing.
  if (agent || !hasEditor) return execute(command, input, context);

  const before = (await execute(command, { ...command.input, show: true }, context)) as OutputOf<"edit">;
  const content = editInEditor(before.text);
  if (content === undefined) {
    const message = "The editor failed or the text was emptied, so nothing was changed.";
    throw new AmsError("INVALID_INPUT", message, "Set EDITOR, or give --content. `ams retire` withdraws a note.");
  }
  try {
    return await execute(command, { ...command.input, id: before.id, hash: before.hash, content }, context);
  } catch (thrown) {
    const { code, message, fix } = toAmsError(thrown);
    const draft = join(mkdtempSync(join(tmpdir(), "ams-draft-")), "note.md");
    writeFileSync(draft, `${content}\n`);
    throw new AmsError(code, message, `${fix} Your text is kept in ${draft}.`);
  }
}
