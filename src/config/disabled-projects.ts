import { getState, setState } from "../platform/state.ts";
import { type Checkout, findCheckout } from "./checkout.ts";
import { noteCheckout } from "./project-folders.ts";
import { listProjects, projectOf } from "./projects.ts";
import { presentProjects } from "./repositories.ts";
import type { Settings } from "./settings.ts";

// The switch is in the checkout, which may be moved or unplugged. So this machine remembers it too.

const factOf = (root: string) => `disabled projects of ${root}`;

export function noteSwitch(home: string, root: string, checkout: Checkout, isEnabled: boolean): void {
  noteCheckout(home, checkout);
  const ids = projectOf(checkout, root, home).records.map(({ id }) => id);
  const others = (getState<string[]>(home, factOf(root)) ?? []).filter((id) => !ids.includes(id));
  setState(home, factOf(root), isEnabled ? others : [...others, ...ids]);
}

/** Whatever an item of a disabled project may call it. A checkout that is here has the last word. */
export function keysOfDisabled({ home, config }: Pick<Settings, "home" | "config">, root: string): string[] {
  const projects = listProjects(root);
  const present = presentProjects(home, config).flatMap((folder) => {
    const checkout = findCheckout(folder, home);
    return checkout ? { isOff: checkout.config?.enabled === false, ...projectOf(checkout, root, home, projects) } : [];
  });
  const noted = getState<string[]>(home, factOf(root)) ?? [];
  const away = projects.filter(
    ({ id, keys }) => keys.some((key) => noted.includes(key)) && !present.some((one) => one.id === id),
  );
  return [...present.filter(({ isOff }) => isOff), ...away].flatMap(({ keys }) => keys);
}
