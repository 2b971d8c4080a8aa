import { stringify as toToml } from "smol-toml";
import { packagePath } from "../../src/platform/fs/paths.ts";
import {
  anthropicMessages,
  geminiContent,
  type ModelApi,
  openAiChat,
  openAiChatWithCode,
  openAiResponses,
} from "./scripted-model.ts";

interface Launch {
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** Files under the home folder, which choose the model and turn off updates and statistics. None mentions AMS. */
  readonly files?: Readonly<Record<string, string>>;
}

export interface RealClient {
  readonly title: string;
  readonly agent: string;
  readonly api: ModelApi;
  /** What a project may hold before AMS comes. The client must still accept these files after. */
  readonly handWritten: Readonly<Record<string, string>>;
  /** Describes one headless turn in a trusted folder. The user allows the tool `permitted`, and the shell if `usesShell`. */
  launch(turn: { folder: string; modelUrl: string; prompt: string; permitted?: string; usesShell: boolean }): Launch;
}

export const installedPath = (...path: string[]) => packagePath(".cache", "clients", "node_modules", ...path);
const platform = `linux-${process.arch}`;
const enableVariables = (...names: string[]) => Object.fromEntries(names.map((name) => [name, "1"]));

export const claude: RealClient = {
  title: "Claude Code",
  agent: "claude",
  api: anthropicMessages,
  handWritten: { ".claude/settings.local.json": '{ "permissions": { "allow": ["Bash(ls)"] } }' },
  launch: ({ modelUrl, prompt, permitted, usesShell }) => ({
    command: [
      ...[installedPath("@anthropic-ai", `claude-code-${platform}`, "claude"), "-p", prompt],
      ...(permitted ? ["--allowedTools", `mcp__ams__${permitted}`] : []),
      ...(usesShell ? ["--allowedTools", "Bash"] : []),
    ],
    env: {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_AUTH_TOKEN: "none",
      ...enableVariables("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"),
      ...enableVariables(
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
      ),
    },
  }),
};

export const codex: RealClient = {
  title: "Codex",
  agent: "codex",
  api: openAiResponses,
  handWritten: { ".codex/config.toml": '# Mine\n[mcp_servers.db] # local\ncommand = "db"\nenabled = false\n' },
  launch: ({ folder, modelUrl, prompt, permitted }) => ({
    command: [
      // The flag stands for the approval that a person gives each hook.
      ...[installedPath(".bin", "codex"), "exec", "--dangerously-bypass-hook-trust", prompt],
      ...(permitted ? ["--config", `mcp_servers.ams.tools.${permitted}.approval_mode="approve"`] : []),
    ],
    env: { SCRIPTED_KEY: "none" },
    files: {
      ".codex/config.toml": toToml({
        projects: { [folder]: { trust_level: "trusted" } },
        model: "scripted",
        model_provider: "scripted",
        model_providers: {
          scripted: { name: "scripted", base_url: `${modelUrl}/v1`, env_key: "SCRIPTED_KEY", wire_api: "responses" },
        },
        check_for_update_on_startup: false,
        analytics: { enabled: false },
        features: { plugins: false, apps: false },
      }),
    },
  }),
};

export const opencode: RealClient = {
  title: "opencode",
  agent: "opencode",
  api: openAiChat,
  handWritten: {
    "opencode.jsonc":
      '{\n  // Mine\n  "mcp": { "db": { "type": "local", "command": ["db"], "enabled": false } },\n  "permission": "allow",\n}\n',
  },
  launch: ({ modelUrl, prompt, permitted }) => ({
    command: [installedPath(`opencode-${platform}`, "bin", "opencode"), "run", prompt],
    env: {
      ...enableVariables(
        ...["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((what) => `OPENCODE_DISABLE_${what}`),
      ),
      // At start opencode installs a package for plugins, and would wait long for a registry that it cannot reach.
      npm_config_offline: "true",
      npm_config_fetch_retries: "0",
      npm_config_registry: modelUrl,
      ...(permitted && { OPENCODE_PERMISSION: JSON.stringify({ [`ams_${permitted}`]: "allow" }) }),
    },
    files: {
      ".config/opencode/opencode.json": JSON.stringify({
        model: "scripted/model",
        enabled_providers: ["scripted"],
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${modelUrl}/v1`, apiKey: "none" },
            models: { model: { tool_call: true } },
          },
        },
      }),
    },
  }),
};

export const opencode2: RealClient = {
  ...opencode,
  title: "opencode 2",
  api: openAiChatWithCode,
  launch: (turn) => ({
    ...opencode.launch(turn),
    command: [installedPath("@opencode", `cli-${platform}`, "bin", "opencode"), "run", "--standalone", turn.prompt],
    env: {
      ...enableVariables("OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH"),
      ...(turn.permitted && {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ permission: { [`ams_${turn.permitted}`]: "allow" } }),
      }),
    },
  }),
};

export const gemini: RealClient = {
  title: "Gemini CLI",
  agent: "gemini",
  api: geminiContent,
  handWritten: { ".gemini/settings.json": '{\n  // Mine\n  "ui": { "hideTips": true }\n}\n' },
  launch: ({ modelUrl, prompt, permitted, usesShell }) => ({
    command: [
      ...[installedPath(".bin", "gemini"), "--model", "gemini-2.5-flash", "-p", prompt],
      ...(permitted ? ["--allowed-tools", `mcp_ams_${permitted}`] : []),
      ...(usesShell ? ["--allowed-tools", "run_shell_command"] : []),
    ],
    env: {
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: "none",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      METADATA_SERVER_DETECTION: "none",
    },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      }),
    },
  }),
};

/** Kimi Code has no hooks, and is run only to record its chats. */
export const kimi: Pick<RealClient, "api" | "launch"> = {
  api: openAiChat,
  launch: ({ modelUrl, prompt }) => ({
    command: [installedPath(".bin", "kimi"), "-p", prompt],
    env: {},
    files: {
      ".kimi-code/config.toml": toToml({
        default_model: "scripted",
        telemetry: false,
        providers: { scripted: { type: "openai", base_url: `${modelUrl}/v1`, api_key: "none" } },
        models: { scripted: { provider: "scripted", model: "scripted", max_context_size: 200_000 } },
      }),
    },
  }),
};

export const realClients = [claude, codex, opencode, gemini, opencode2];
