import { agentVariables } from "../../src/config/environment.ts";
import { code, meaningAndDefault, table } from "./markdown.ts";

/** No schema has these. A test holds the list against the `AMS_` names in the source. */
const variables = {
  AMS_HOME:
    "configuration, the default repository, indexes, caches, back-ups and this machine's state (default: ~/.ams)",
  AMS_USER: "overrides `activeUser`",
  AMS_MODEL: "overrides `model`",
  AMS_MODEL_DIR: "downloaded models (default: $AMS_HOME/models)",
  AMS_PORT: "overrides `daemon.port`",
  AMS_HOST: "overrides `daemon.host`",
  AMS_REQUIRE_TOKEN: "`1` is `daemon.requireToken`, and holds for later daemons until one is started with `0`",
  "AMS_URL AMS_TOKEN":
    "[a team's server](guides/team-server.md#connect-your-machine) to use instead of a local memory, and your token for it",
  AMS_HOOKS: "`off` makes hooks do nothing",
  "AMS_LLM_PROVIDER AMS_LLM_BASE_URL": "override `llm.provider` and `llm.baseUrl`",
  AMS_LLM_MODEL: "overrides `llm.model` and the configured presets; `off` uses none",
  AMS_LLM_API_KEY: "the language model's key, before `llm.apiKeyEnv`",
  "AMS_LLM_HOST MEMORY_SKILL_HOST":
    "the entry of `llm.hosts` whose presets are used (default: the calling agent, or `daemon`)",
  AMS_DEBUG: "print the trace of a failure",
  HF_ENDPOINT: "a mirror of the model hub (default: https://huggingface.co)",
  "HTTPS_PROXY HTTP_PROXY NO_PROXY": "a proxy for downloads and the language model",
  "LC_ALL LC_MESSAGES LANG":
    "a language other than English has [`auto`](reference/models.md) take the multilingual model",
  "NO_COLOR FORCE_COLOR": "colour in text output (default: on a terminal)",
  "VISUAL EDITOR": "the editor for `ams edit` and `ams review`",
  BROWSER: "opens `ams web` (default: the system's)",
  "npm_config_registry PIP_INDEX_URL": "the registries that `ams skills packages` asks (default: the public ones)",
  [agentVariables.join(" ")]:
    "where the agents keep [their chats](reference/agents.md#where-chats-are-read) and settings",
};

export function variablesSection(): string[] {
  const rows = Object.entries(variables).map(([names, description]) => [
    names.split(" ").map(code).join(", "),
    ...meaningAndDefault(description),
  ]);
  return [table(["Variable", "Meaning", "Default"], rows)];
}
