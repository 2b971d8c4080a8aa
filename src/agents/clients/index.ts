// A client is a coding agent that AMS works with. To add one, make a folder here that is named after it, and write a
// file for each thing that the client can do. Every file is optional: see vscode/ for the least, and gemini/ for all.
//
//   File            Lets AMS                    Implements                                   Is listed in
//   config.ts       connect the client by MCP   Client (../config/client.ts)                 this file
//   hooks.ts        understand its hooks        HookDialect (../hooks/dialect.ts)            hook-dialects.ts
//   transcripts.ts  import its chats            TranscriptReader (../transcripts/reader.ts)  transcript-readers.ts, names.ts
//   launch.ts       start it with `ams run`     Launcher (../launch/launcher.ts)             launchers.ts, names.ts
//
// The lists are separate so that each process loads only what it needs: a hook, above all, must start quickly.
// test/agents/clients/clients.test.ts fails if a file is missing from its list.
//
// If an environment variable moves the client's folder, add it to `agentVariables` in src/config/environment.ts.
// If the client sets a variable for the commands that it runs, add that to `agentsByVariable` in src/cli/caller.ts.
// If its transcripts keep only a hash or a slug of their working folder, match that against `knownFolders`
// (../transcripts/reader.ts), and add the format to `formatsThatGuessFolders` in src/importing/chats/skip-lists.ts.
// If its MCP requests may not say which client sent them, add it to `anonymousAgents` in src/handoffs/delivery.ts.
//
// Then add a sample chat to test/agents/transcripts/fixtures.ts, run `npm run docs`, and update the snapshots of
// test/public-names.test.ts, which list the clients' names.
import { type Client, isClientInstalled } from "../config/client.ts";
import { claudeClient } from "./claude/config.ts";
import { claudeDesktopClient } from "./claude-desktop/config.ts";
import { codexClient } from "./codex/config.ts";
import { cursorClient } from "./cursor/config.ts";
import { geminiClient } from "./gemini/config.ts";
import { kimiClient } from "./kimi/config.ts";
import { kiroClient } from "./kiro/config.ts";
import { opencodeClient } from "./opencode/config.ts";
import { vscodeClient } from "./vscode/config.ts";
import { zedClient } from "./zed/config.ts";

export const clients: readonly Client[] = [
  claudeClient,
  codexClient,
  cursorClient,
  opencodeClient,
  geminiClient,
  kimiClient,
  vscodeClient,
  zedClient,
  kiroClient,
  claudeDesktopClient,
];

export const isSetUpByDefault = ({ installPolicy }: Client) =>
  typeof installPolicy === "string" ? installPolicy === "always" : isClientInstalled(installPolicy);
