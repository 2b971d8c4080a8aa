import { defineConfig } from "vitest/config";

/** They start daemons, a browser or process after process, and take over four fifths of the time. */
const slow = [
  "test/{daemon-client,daemon-server,e2e,handoffs,hooks,mcp-proxy,team,web,workstreams}/**/*.test.ts",
  "test/doctor/agent-checks.test.ts",
  "test/bench/{gates,task-level}.test.ts",
  "test/curation/review-dates.test.ts",
  "test/reflection/providers.test.ts",
  "test/importing/chats.test.ts",
  "test/indexing/incremental.test.ts",
  "test/store/guards.test.ts",
  "test/review/sessions.test.ts",
  "test/sync/{files-and-folders,git-states,sharing,sync}.test.ts",
  "test/skills/safety.test.ts",
];

// Tests run the real model and real processes. The limits only catch a hang.
const common = { setupFiles: "test/support/setup.ts", testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    globalSetup: "test/support/fetch-model.ts",
    maxWorkers: 2,
    projects: [
      { test: { ...common, name: "quick", include: ["test/**/*.test.ts"], exclude: slow } },
      { test: { ...common, name: "slow", include: slow } },
    ],
  },
});
