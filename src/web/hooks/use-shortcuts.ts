import { useLayoutEffect, useRef } from "preact/hooks";

type ShortcutHandlers = Readonly<Record<string, ((event: KeyboardEvent) => unknown) | undefined>>;

const keyboardInputs = "input:not([type=checkbox]), textarea, select, dialog[open]";
/** Pressing this key first makes a two-key shortcut, such as `g s`. */
const leader = "g";
let followsLeader = false;
const shortcutNames = new WeakMap<Event, string | undefined>();

// This listener runs before all others and names each key press once, so that none mistakes `g s` for `s`.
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

/** Binds keyboard shortcuts while the component is mounted. Keys that are typed into a field are ignored. */
export function useShortcuts(shortcuts: ShortcutHandlers): void {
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

/** Moves the focus to the next or previous `data-nav-item` element. Returns false if there is none. */
export function moveFocus(direction: 1 | -1): boolean {
  const links = [...document.querySelectorAll<HTMLElement>("[data-nav-item]")];
  const next = links[links.indexOf(document.activeElement as HTMLElement) + direction];
  next?.focus();
  return next !== undefined;
}
