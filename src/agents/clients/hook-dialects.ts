// The clients that have hooks. The hook process loads this list, so each hooks.ts must stay light. As the lightest file
// of its client, hooks.ts also tells the other files where the client's folder is.
import type { HookDialect } from "../hooks/dialect.ts";
import { claudeHooks } from "./claude/hooks.ts";
import { codexHooks } from "./codex/hooks.ts";
import { cursorHooks } from "./cursor/hooks.ts";
import { geminiHooks } from "./gemini/hooks.ts";
import { opencodeHooks } from "./opencode/hooks.ts";

export const hookDialects: readonly HookDialect[] = [claudeHooks, codexHooks, cursorHooks, opencodeHooks, geminiHooks];
