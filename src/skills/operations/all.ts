import { configuringOperations } from "./configuring.ts";
import { inspectingOperations } from "./inspecting.ts";
import { installingOperations } from "./installing.ts";
import { sharingOperations } from "./sharing.ts";
import { updatingOperations } from "./updating.ts";

/** Those that change a skill are commands only: no tool or route lets an agent steer itself. */
export const skillOperations = {
  ...installingOperations,
  ...inspectingOperations,
  ...updatingOperations,
  ...configuringOperations,
  ...sharingOperations,
};
