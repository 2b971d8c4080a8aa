import { type Client, isClientInstalled } from "../config/client.ts";
import { claude } from "./claude/config.ts";
import { claudeDesktop } from "./claude-desktop/config.ts";
import { codex } from "./codex/config.ts";
import { cursor } from "./cursor/config.ts";
import { gemini } from "./gemini/config.ts";
import { kimi } from "./kimi/config.ts";
import { kiro } from "./kiro/config.ts";
import { opencode } from "./opencode/config.ts";
import { vscode } from "./vscode/config.ts";
import { zed } from "./zed/config.ts";

export const clients: readonly Client[] = [
  claude,
  codex,
  cursor,
  opencode,
  gemini,
  kimi,
  vscode,
  zed,
  kiro,
  claudeDesktop,
];

export const isSetUpByDefault = ({ installPolicy }: Client) =>
  typeof installPolicy === "string" ? installPolicy === "always" : isClientInstalled(installPolicy);
