import { loadSettings } from "../config/settings.ts";
import { createContext } from "../operations/context.ts";
import { perform } from "../operations/operation.ts";
import { exitStatuses, toAmsError } from "../platform/errors.ts";
import { parseCommandLine } from "./command-line.ts";
import { TerminalMonitor } from "./monitor.ts";

/** Runs one command and returns its exit status. */
export async function main(args: readonly string[]): Promise<number> {
  const flags = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
  const asText = !flags.includes("--json") && (flags.includes("--text") || process.stdout.isTTY);
  const views = () => import("./views/render.ts");
  const monitor = new TerminalMonitor();
  try {
    const command = parseCommandLine(args);
    if ("info" in command) {
      print(flags.includes("--json") ? JSON.stringify(command.info) : Object.values(command.info).join("").trimEnd());
      return 0;
    }
    const { operation, input, repository, user } = command;
    const context = createContext(loadSettings(), { channel: "cli", repository, user, monitor });
    const output = await perform(operation, input, context).finally(() => monitor.close());
    print(asText ? (await views()).render(operation, output, input) : JSON.stringify(output));
    return (output as { passed?: boolean }).passed === false ? 1 : 0;
  } catch (thrown) {
    const { code, message, fix } = toAmsError(thrown);
    if (process.env.AMS_DEBUG) console.error(thrown);
    if (asText) process.stderr.write(`${(await views()).renderError({ code, message, fix })}\n`);
    else print(JSON.stringify({ error: { code, message, fix } }));
    return exitStatuses[code];
  } finally {
    monitor.close();
  }
}

function print(text: string): void {
  process.stdout.write(`${text}\n`);
}
