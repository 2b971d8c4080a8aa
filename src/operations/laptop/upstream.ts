import { startDaemon } from "../../client/lifecycle.ts";
import type { Upstream } from "../../client/stdio-bridge.ts";
import { refusalIn, sendToServer } from "../../client/team-server.ts";
import { adoptProject } from "../../config/adoption.ts";
import { identityOf } from "../../config/project-identity.ts";
import { repositoryFor } from "../../config/repositories.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import type { TeamServer } from "../../config/team-server.ts";
import { requireEnabled } from "../context.ts";
import { screenLine } from "./screen.ts";

/** A team server behind `mcp-proxy`. This machine's daemon is started too, since it is what sends the chats. */
export async function serverUpstream(settings: Settings, server: TeamServer, signal?: AbortSignal): Promise<Upstream> {
  const { home, config, checkout } = settings;
  const isSetUp = repositoryFor(home, config, checkout).server?.url === server.url;
  if (isSetUp) await adoptProject(settings);
  const relaying = isSetUp ? startDaemon(settings).catch(() => {}) : undefined; // `doctor` says why
  return {
    async post(line, identity) {
      // The server cannot know that a project has turned memory off.
      const current = loadSettings(process.env, checkout?.folder);
      requireEnabled(current);
      const screened = screenLine(line, current);
      if ("refusal" in screened) return { status: 200, headers: {}, text: screened.refusal };
      return sendToServer(
        { ...identity, project: checkout && identityOf(checkout, home), server, signal },
        "/mcp",
        screened.body,
      );
    },
    refusalIn: (reply) => refusalIn(server, reply),
    settled: async () => relaying,
  };
}
