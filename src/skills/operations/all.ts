import { configureOperations } from "./configure.ts";
import { inspectOperations } from "./inspect.ts";
import { installOperations } from "./install.ts";
import { shareOperations } from "./share.ts";
import { updateOperations } from "./update.ts";

/** Operations that change a skill are commands only, so that no tool or route lets an agent steer itself. */
export const skillOperations = {
  ...installOperations,
  ...inspectOperations,
  ...updateOperations,
  ...configureOperations,
  ...shareOperations,
};
