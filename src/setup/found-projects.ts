import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { setImmediate as yieldToSignals } from "node:timers/promises";
import { readers } from "../agents/transcripts/readers.ts";
import { type Checkout, findCheckout } from "../config/checkout.ts";
import { registeredProjects } from "../config/repositories.ts";
import type { Settings } from "../config/settings.ts";
import { compareText, groupBy, unique } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import type { Monitor } from "../platform/progress.ts";

export interface FoundProject {
  readonly checkout: Checkout;
  readonly chats: number;
  readonly agents: string[];
}

/** The agent and the working folder of each chat, which is read no further than that. */
async function chatFolders({ home, config, agentVariables }: Settings, { signal }: Monitor) {
  const chats: { agent: string; folder: string | undefined }[] = [];
  // The import names what cannot be read.
  const ignore = () => {};
  for (const reader of readers) {
    const knownFolders = unique([...registeredProjects(home, config), ...chats.flatMap(({ folder }) => folder ?? [])]);
    const wants = (folder: string | undefined) => {
      chats.push({ agent: reader.agent, folder });
      return false;
    };
    for (const source of reader.sources(agentVariables, ignore)) {
      await yieldToSignals();
      signal?.throwIfAborted();
      await reader
        .read(source, { knownFolders, wants, onChat: async () => {}, skip: ignore, unknown: ignore })
        .catch(ignore);
    }
  }
  return chats;
}

function checkoutOf(folder: string | undefined, home: string): Checkout | undefined {
  try {
    if (folder === undefined || !isAbsolute(folder) || !existsSync(folder)) return undefined;
    const found = findCheckout(folder, home);
    // A worktree is offered as its project.
    return found && existsSync(found.mainFolder) ? findCheckout(found.mainFolder, home) : found;
  } catch (error) {
    // A project whose configuration cannot be read may be one that has turned memory off.
    if (error instanceof AmsError) return undefined;
    throw error;
  }
}

/** The busiest first. One that has memory off is not among them. */
export async function findProjects(settings: Settings, monitor: Monitor) {
  const byFolder = groupBy(await chatFolders(settings, monitor), ({ folder }) => folder);
  const chats = [...byFolder].flatMap(([folder, those]) => {
    const checkout = checkoutOf(folder, settings.home);
    return those.map(({ agent }) => ({ agent, checkout }));
  });
  const projects = [...groupBy(chats, ({ checkout }) => checkout?.folder).values()].flatMap((those): FoundProject[] => {
    const checkout = those[0]?.checkout;
    if (!checkout || checkout.config?.enabled === false) return [];
    return [{ checkout, chats: those.length, agents: unique(those.map(({ agent }) => agent)) }];
  });
  return {
    projects: projects.sort((a, b) => b.chats - a.chats || compareText(a.checkout.folder, b.checkout.folder)),
    otherChats: chats.filter(({ checkout }) => !checkout).length,
  };
}
