// What the layout shares with every view. It is a file of its own so that no view imports app/.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { PageSession } from "../api.ts";

export const AppContext = createContext({
  role: "reader" as PageSession["role"],
  /** Sets the number of pending candidates that the sidebar shows. */
  setPending: (_count: number) => {},
});

export const useAppContext = () => useContext(AppContext);
export const useCanWrite = () => useAppContext().role !== "reader";
