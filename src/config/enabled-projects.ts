import { getState, setState } from "../platform/sqlite/state.ts";
import { updateGlobalConfig } from "./files/global-config.ts";
import { type Checkout, findCheckout } from "./projects/checkout.ts";
import { recordCheckout } from "./projects/identity.ts";
import { listProjects, resolveCheckoutProject } from "./projects/projects.ts";
import { bindProject, isRegistered, listExistingProjectFolders, resolveRepository } from "./repositories.ts";
import type { Settings } from "./settings.ts";

/**
 * After `ams setup`, a checkout becomes a project when an agent first works in it. Nothing is written into it.
 * Only for what runs as the user, never for a request: any program can send one of those.
 */
export async function adoptProject({ home, config, checkout }: Settings): Promise<void> {
  if (!checkout || !config.everyProject || config.enabled === false || isRegistered(home, config, checkout)) return;
  await updateGlobalConfig(home, (latest) => {
    if (!isRegistered(home, latest, checkout))
      bindProject(home, latest, resolveRepository(home, latest, checkout), checkout);
  });
}

// The switch is in the checkout, which may be moved or unplugged. So this machine remembers it too.

const factOf = (root: string) => `disabled projects of ${root}`;

export function recordProjectEnabled(home: string, root: string, checkout: Checkout, isEnabled: boolean): void {
  recordCheckout(home, checkout);
  const ids = resolveCheckoutProject(checkout, root, home).records.map(({ id }) => id);
  const others = (getState<string[]>(home, factOf(root)) ?? []).filter((id) => !ids.includes(id));
  setState(home, factOf(root), isEnabled ? others : [...others, ...ids]);
}

/** Whatever an item of a disabled project may call it. A checkout that is here has the last word. */
export function listDisabledProjectKeys({ home, config }: Pick<Settings, "home" | "config">, root: string): string[] {
  const projects = listProjects(root);
  const present = listExistingProjectFolders(home, config).flatMap((folder) => {
    const checkout = findCheckout(folder, home);
    return checkout
      ? { isOff: checkout.config?.enabled === false, ...resolveCheckoutProject(checkout, root, home, projects) }
      : [];
  });
  const noted = getState<string[]>(home, factOf(root)) ?? [];
  const away = projects.filter(
    ({ id, keys }) => keys.some((key) => noted.includes(key)) && !present.some((one) => one.id === id),
  );
  return [...present.filter(({ isOff }) => isOff), ...away].flatMap(({ keys }) => keys);
}
