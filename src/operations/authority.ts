import { resolveMemoryTarget } from "../config/scope.ts";
import { AmsError } from "../platform/errors.ts";
import type { Context, Operation } from "./operation.ts";
import { agent } from "./schemas.ts";

type Input = Readonly<Record<string, unknown>>;

/**
 * Who may perform an operation that writes.
 * - `anyone`: the operation changes only Records, candidates, derived data or this machine's processes.
 * - `by item`: an agent may change ordinary items, as knowledge/authority.ts or the skills' own gates decide.
 * - `person`: an agent may not.
 * - A function says whether this input needs a person.
 */
type Rule = "anyone" | "by item" | "person" | ((input: Input, context: Context) => boolean);

const isDefined = (value: unknown) => value !== undefined;
const hasAnyField =
  (...fields: string[]) =>
  (input: Input) =>
    fields.some((field) => isDefined(input[field]));

/** Any other field of `sync` changes where the memory goes, what is sent, or how a conflict is resolved. */
const routineSync = ["pull", "push", "auto", "force", "status", "dry_run"];
const changesSync = (input: Input) =>
  !input.status && !input.dry_run && Object.keys(input).some((field) => !routineSync.includes(field));

/** Setting up may also choose the machine's repository, or which project's memory a folder has. */
const changesMemory = (input: Input, context: Context) =>
  Boolean(input.name || input.separate || input.github) ||
  isAnotherUser(context) ||
  resolveMemoryTarget(context.settings, context.caller).repository.name !==
    resolveMemoryTarget(context.settings).repository.name;

const erasesText = ({ match, yes, dry_run }: Input) => isDefined(match) && yes === true && !dry_run;

/** The rule for each operation, by name. An operation that writes and is not listed refuses every agent. */
export const authorityRules: Readonly<Record<string, Rule>> = {
  add_session: "anyone",
  propose_update: "anyone",
  remember: "anyone",
  promote: "anyone",
  feedback: "anyone",
  distill: "anyone",
  reflect: "anyone",
  curate: "anyone",
  handoff: "anyone",
  finalize_session: "anyone",
  history_import: "anyone",
  history_reset: "anyone",
  bootstrap: "anyone",
  docs_import: "anyone",
  docs_reset: "anyone",
  relay_chats: "anyone",
  relay_leave_handoffs: "anyone",
  run: "anyone",
  continue: "anyone",
  show: "anyone",
  hook: "anyone",
  mcp_proxy: "anyone",
  backup: "anyone",
  index_pause: "anyone",
  index_resume: "anyone",
  daemon_install: "anyone",
  daemon_uninstall: "anyone",
  project_uninstall_agent: "anyone",
  skills_notify: "anyone",
  skills_diff: "anyone",
  skills_lock: "anyone",
  skills_config: "anyone",

  confirm_candidate: "by item",
  reopen_candidate: "by item",
  write: "by item",
  restore: "by item",
  verify: "by item",
  postpone: "by item",
  edit: "by item",
  retire: "by item",
  pin: "by item",
  unpin: "by item",
  forget_sweep: "by item",
  dedup: "by item",
  denoise: "by item",
  undo: "by item",
  skills_install: "by item",
  skills_uninstall: "by item",
  skills_lifecycle: "by item",
  skills_update: "by item",
  skills_accept: "by item",
  skills_rollback: "by item",
  skills_patch: "by item",

  repo_use: "person",
  repo_rename: "person",
  repo_attach: "person",
  repo_detach: "person",
  user_use: "person",
  user_rename: "person",
  token_create: "person",
  token_revoke: "person",
  models_use: "person",
  uninstall: "person",
  project_enable: "person",
  project_disable: "person",
  project_rename: "person",
  project_merge: "person",
  skills_sources_add: "person",
  skills_sources_remove: "person",
  skills_scopes_add: "person",
  skills_scopes_remove: "person",

  repo_policy: hasAnyField("relayed", "shared"),
  repo_add: ({ github }) => github === true,
  repo_import: ({ dry_run }) => !dry_run,
  sync: changesSync,
  setup: changesMemory,
  project_init: changesMemory,
  project_start: changesMemory,
  project_install_agent: (input, context) => !input.print && changesMemory(input, context),
  project_purge: ({ yes }) => yes === true,
  backup_restore: ({ yes }) => yes === true,
  forget: (input, context) => erasesText(input) || isAnotherUser(context),
  relay_forget: erasesText,
  recalls: hasAnyField("on", "off"),
  usage_report: hasAnyField("enable_report", "disable_report"),
  skills_adopt: ({ source, dry_run }) => isDefined(source) && !dry_run,
  skills_run: hasAnyField("every"),
  skills_packages: hasAnyField("add", "remove"),
  skills_profile_save: ({ shared }) => shared === true,
};

/** Throws if an agent calls for what only a person, or a person's script, may do. */
export function requireAgentAllowed(operation: Operation, command: string, input: Input, context: Context): void {
  const { caller } = context;
  // In the commands that connect or import a client, `agent` names that client and not the caller.
  const namesAgent = operation.input.shape.agent === agent && isDefined(input.agent);
  if (caller.channel !== "mcp" && !isDefined(caller.agent) && !namesAgent) return;
  const rule = authorityRules[operation.name] ?? "person";
  const actsAsAnotherUser = rule === "by item" && isAnotherUser(context);
  const needsPerson = () => (typeof rule === "function" ? rule(input, context) : rule === "person");
  if (!actsAsAnotherUser && !needsPerson()) return;
  const reason = actsAsAnotherUser
    ? `That changes the memory of ${caller.user}`
    : "That reaches beyond this project, or changes a policy";
  throw new AmsError(
    "PERSON_REQUIRED",
    `${reason}, so it takes a person at the command line and not an agent.`,
    `Ask the user to run \`ams ${command}\` with these arguments in their own terminal.`,
  );
}

/** Only `--user` counts, as the agent's own choice. A user in an HTTP header is part of the client's set-up. */
function isAnotherUser({ caller, settings }: Context): boolean {
  return (
    caller.channel === "cli" && isDefined(caller.user) && isDefined(settings.user) && caller.user !== settings.user
  );
}
