import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { setImmediate as yieldToSignals } from "node:timers/promises";
import { uniq } from "es-toolkit";
import { transcriptReaders } from "../agents/clients/transcript-readers.ts";
import { type Checkout, findCheckout } from "../config/projects/checkout.ts";
import { listProjectFolders } from "../config/repositories.ts";
import type { Settings } from "../config/settings.ts";
import type { Context } from "../operations/operation.ts";
import { compareText, groupBy } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath } from "../platform/fs/paths.ts";
import type { Monitor } from "../platform/progress.ts";
import { plural } from "../platform/strings.ts";

export interface FoundProject {
  readonly checkout: Checkout;
  readonly chats: number;
  readonly agents: string[];
}

/** Lists the agent and the working folder of each chat. A transcript is read only as far as its folder. */
async function listChatFolders({ home, config, agentVariables }: Settings, { signal }: Monitor) {
  const chats: { agent: string; folder: string | undefined }[] = [];
  // The import that follows reports whatever cannot be read.
  const ignore = () => {};
  for (const reader of transcriptReaders) {
    const knownFolders = uniq([...listProjectFolders(home, config), ...chats.flatMap(({ folder }) => folder ?? [])]);
    const wants = (folder: string | undefined) => {
      chats.push({ agent: reader.agent, folder });
      return false;
    };
    for (const source of reader.listSources(agentVariables, ignore)) {
      await yieldToSignals();
      signal?.throwIfAborted();
      await reader
        .read(source, { knownFolders, wants, onChat: async () => {}, onSkip: ignore, onUnknownType: ignore })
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

/** Lists the projects that have chats, those with most chats first. A project that has memory off is left out. */
export async function findProjects(settings: Settings, monitor: Monitor) {
  const byFolder = groupBy(await listChatFolders(settings, monitor), ({ folder }) => folder);
  const chats = [...byFolder].flatMap(([folder, group]) => {
    const checkout = checkoutOf(folder, settings.home);
    return group.map(({ agent }) => ({ agent, checkout }));
  });
  const projects = [...groupBy(chats, ({ checkout }) => checkout?.folder).values()].flatMap((group): FoundProject[] => {
    const checkout = group[0]?.checkout;
    if (!checkout || checkout.config?.enabled === false) return [];
    return [{ checkout, chats: group.length, agents: uniq(group.map(({ agent }) => agent)) }];
  });
  return {
    projects: projects.sort((a, b) => b.chats - a.chats || compareText(a.checkout.folder, b.checkout.folder)),
    otherChats: chats.filter(({ checkout }) => !checkout).length,
  };
}

export function checkoutNamed(name: string, { home, workingFolder }: Settings): Checkout {
  const folder = absolutePath(name, workingFolder);
  const checkout = existsSync(folder) ? findCheckout(folder, home) : undefined;
  if (checkout?.config?.enabled === false)
    throw new AmsError("MEMORY_DISABLED", `AMS is disabled in ${checkout.folder}.`, "Run `ams project enable` there.");
  if (checkout) return checkout;
  throw new AmsError(
    "UNKNOWN_PROJECT",
    `${folder} is in no git repository, and no project that was set up.`,
    "Give --project a project's folder, or run `ams project init` in this one first.",
  );
}

/** Parses numbers and ranges such as `1 3-5`. Returns undefined for any other answer. */
function parseNumbers(answer: string, max: number): number[] | undefined {
  const ranges = answer.split(/[\s,，]+/).map((word) => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(word) ?? [];
    return [Number(first), Number(last)] as const;
  });
  if (!ranges.every(([first, last]) => first >= 1 && first <= last && last <= max)) return undefined;
  return ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, index) => first + index));
}

/** Asks the user to choose among the projects. Without a terminal, none is chosen. */
export async function askWhichProjects(
  found: readonly FoundProject[],
  { caller, monitor }: Context,
): Promise<FoundProject[]> {
  if (found.length === 0 || !caller.person) return [];
  const menu = found.map(
    ({ checkout, chats, agents }, index) =>
      `  ${index + 1}. ${checkout.folder.replace(/\p{Cc}/gu, " ")} (${plural(chats, "chat")}: ${agents.join(", ")})\n`,
  );
  for (let preamble = `Your agents have worked in:\n${menu.join("")}`; ; preamble = "") {
    const answer = (await caller.person.ask(`${preamble}Import which? all, none, or numbers [all]: `))?.trim();
    if (answer === undefined || /^(none|no?)$/i.test(answer)) return [];
    if (/^(all|a|y|yes|)$/i.test(answer)) return [...found];
    const numbers = parseNumbers(answer, found.length);
    if (numbers) return found.filter((_, index) => numbers.includes(index + 1));
    monitor.say?.(`Give numbers from 1 to ${found.length}, such as 1 3-5.`);
  }
}
