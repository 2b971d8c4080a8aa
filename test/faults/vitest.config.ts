import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/faults/*.check.ts"],
    globalSetup: "test/support/fetch-model.ts",
    setupFiles: "test/support/setup.ts",
    fileParallelism: false,
    disableConsoleIntercept: true,
    // Each call has a limit of its own.
    testTimeout: 0,
    hookTimeout: 180_000,
  },
});
