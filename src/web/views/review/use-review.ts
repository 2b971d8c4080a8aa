import { useReducer } from "preact/hooks";

const keyOf = (id: string) => `ams.draft.${id}`;

/** The edits of candidates that are not saved yet. They go with the tab, so they outlast a reload and a change of view. */
export function useDrafts() {
  const [, changed] = useReducer((changes: number, _id: string) => changes + 1, 0);
  return {
    of: (id: string | undefined) => (id === undefined ? undefined : (sessionStorage.getItem(keyOf(id)) ?? undefined)),
    keep(id: string, text: string) {
      sessionStorage.setItem(keyOf(id), text);
      changed(id);
    },
    discard(id: string) {
      sessionStorage.removeItem(keyOf(id));
      changed(id);
    },
  };
}
