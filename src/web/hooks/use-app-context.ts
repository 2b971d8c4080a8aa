import { createContext } from "preact";
import type { PageSession } from "../api.ts";

export const AppContext = createContext({
  role: "reader" as PageSession["role"],
  /** Tells the navigation how many candidates wait. */
  setPending: (_count: number) => {},
});
