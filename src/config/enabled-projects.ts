import { getState, setState } from "../platform/sqlite/state.ts";
import { updateGlobalConfig } from "./files/global-config.ts";
import { type Checkout, findCheckout } from "./projects/checkout.ts";
import { recordCheckout } from "./projects/checkout-history.ts";
import { listProjects, resolveCheckoutProject } from "./projects/projects.ts";
import { bindProject, isRegistered, listExistingProjectFolders, resolveRepository } from "./repositories.ts";
import type { Settings } from "./settings.ts";

// Which projects have memory switched on.

/**
 * After `ams setup`, registers a checkout as a project when an agent first works in it. Nothing is written into the
 * checkout. Call this only from a process that the user runs, never for a request, which any program can send.
 */
export async function adoptProject({ home, config, checkout }: Settings): Promise<void> {
  if (!checkout || !config.everyProject || config.enabled === false || isRegistered(home, config, checkout)) return;
  await updateGlobalConfig(home, (latest) => {
    if (!isRegistered(home, latest, checkout))
      bindProject(home, latest, resolveRepository(home, latest, checkout), checkout);
  });
}

// `enabled` is stored in the checkout, which may be moved or on an unplugged disk. So the state database records it
// too.

const disabledProjectsKey = (root: string) => `disabled projects of ${root}`;

export function recordProjectEnabled(home: string, root: string, checkout: Checkout, isEnabled: boolean): void {
  recordCheckout(home, checkout);
  const ids = resolveCheckoutProject(checkout, root, home).records.map(({ id }) => id);
  const otherIds = (getState<string[]>(home, disabledProjectsKey(root)) ?? []).filter((id) => !ids.includes(id));
  setState(home, disabledProjectsKey(root), isEnabled ? otherIds : [...otherIds, ...ids]);
}

/**
 * Lists every key by which an item may name a disabled project. A checkout that is present overrides the recorded
 * state.
 */
export function listDisabledProjectKeys({ home, config }: Pick<Settings, "home" | "config">, root: string): string[] {
  const projects = listProjects(root);
  const present = listExistingProjectFolders(home, config).flatMap((folder) => {
    const checkout = findCheckout(folder, home);
    return checkout
      ? { isDisabled: checkout.config?.enabled === false, ...resolveCheckoutProject(checkout, root, home, projects) }
      : [];
  });
  const recordedIds = getState<string[]>(home, disabledProjectsKey(root)) ?? [];
  const absent = projects.filter(
    ({ id, keys }) => keys.some((key) => recordedIds.includes(key)) && !present.some((project) => project.id === id),
  );
  return [...present.filter(({ isDisabled }) => isDisabled), ...absent].flatMap(({ keys }) => keys);
}
