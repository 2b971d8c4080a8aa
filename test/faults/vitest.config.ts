import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/faults/*.check.ts"],
    globalSetup: "test/support/fetch-model.ts",
    setupFiles: "test/support/setup.ts",
    fileParallelism: false,
    disableConsoleIntercept: true,
    // Each call to AMS has its own time-out.
    testTimeout: 0,
    hookTimeout: 180_000,
  },
});
