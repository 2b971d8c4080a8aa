import { basename, join } from "node:path";
import { fingerprint } from "../../../platform/hash.ts";
import type { Client } from "../../config/client.ts";
import { serverName } from "../../config/server-entry.ts";
import { applicationFolder } from "../../folders.ts";

/** One file serves all of a user's projects, so each project gets its own server, named after its folder. */
function serverNameFor(folder: string): string {
  const shortName = basename(folder).slice(0, 16).toLowerCase();
  const words = shortName.match(/[a-z0-9]+/g) ?? [];
  return [serverName, ...words, fingerprint(folder).slice(0, 6)].join("-");
}

export const claudeDesktopClient: Client = {
  name: "claude-desktop",
  title: "Claude Desktop",
  installPolicy: "on request",
  configFiles: ({ folder, proxy }) => [
    {
      path: join(applicationFolder("Claude"), "claude_desktop_config.json"),
      server: { serversKey: ["mcpServers"], name: serverNameFor(folder), entry: proxy },
    },
  ],
  instructionFiles: () => [],
  trustStep: "Quit Claude Desktop and start it again. It asks before each tool.",
};
