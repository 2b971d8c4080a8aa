import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: [process.env.RECORDINGS ? "test/clients/*.record.ts" : "test/clients/*.check.ts"],
    setupFiles: "test/support/setup.ts",
    reporters: "verbose",
    testTimeout: process.env.RECORDINGS ? 900_000 : 180_000,
    hookTimeout: 180_000,
    // Each uses the default port, as a user would.
    fileParallelism: false,
    cache: false,
  },
});
