import { useLayoutEffect, useRef } from "preact/hooks";

type Shortcuts = Readonly<Record<string, ((event: KeyboardEvent) => unknown) | undefined>>;

const keyboardInputs = "input:not([type=checkbox]), textarea, select, dialog[open]";
const leader = "g";
let followsLeader = false;
const shortcutNames = new WeakMap<Event, string | undefined>();

// Captured, so that every listener reads `g s` as one shortcut and none takes it for `s`.
addEventListener(
  "keydown",
  (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    if (key === "Shift") return;
    const isShortcut =
      !(ctrlKey || metaKey || altKey) && !(target instanceof Element && target.closest(keyboardInputs));
    if (isShortcut) shortcutNames.set(event, followsLeader ? `${leader} ${key}` : key);
    followsLeader = isShortcut && !followsLeader && key === leader;
  },
  { capture: true },
);

/** Keys, or `g` and a key, that are pressed outside any field. */
export function useShortcuts(shortcuts: Shortcuts): void {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const handler = latest.current[shortcutNames.get(event) ?? ""];
      if (!handler) return;
      event.preventDefault();
      handler(event);
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

/** Moves the focus among the links marked `data-step`. False if there is none that way. */
export function moveFocus(direction: 1 | -1): boolean {
  const links = [...document.querySelectorAll<HTMLElement>("[data-step]")];
  const next = links[links.indexOf(document.activeElement as HTMLElement) + direction];
  next?.focus();
  return next !== undefined;
}
