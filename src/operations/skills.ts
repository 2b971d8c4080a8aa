import { configuringOperations } from "./skills/configuring.ts";
import { inspectingOperations } from "./skills/inspecting.ts";
import { installingOperations } from "./skills/installing.ts";
import { sharingOperations } from "./skills/sharing.ts";
import { updatingOperations } from "./skills/updating.ts";

/** Those that change a skill are commands only: no tool or route lets an agent steer itself. */
export const skillOperations = {
  ...installingOperations,
  ...inspectingOperations,
  ...updatingOperations,
  ...configuringOperations,
  ...sharingOperations,
};
