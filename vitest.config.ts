import { defineConfig } from "vitest/config";

/** The tests that `npm test` leaves to `npm run test:slow`. */
const slow = [
  // These start daemons or a browser.
  "test/{daemon-client,daemon-server,e2e,handoffs,hooks,mcp-proxy,team,web,workstreams}/**/*.test.ts",
  "test/bench/{gates,task-level}.test.ts",
  "test/doctor/agent-checks.test.ts",
  // These spend their time starting git or the built binary, hundreds of times each.
  "test/{agents/install,drift,feedback,forget,knowledge,sync,undo}/**/*.test.ts",
  "test/config/{project-clones,projects,remotes}.test.ts",
  "test/curation/{cleanup,review-dates}.test.ts",
  "test/importing/{chats,documents,former-folders,repair}.test.ts",
  "test/indexing/incremental.test.ts",
  "test/reflection/providers.test.ts",
  "test/review/{remember,sessions,write}.test.ts",
  "test/skills/{lifecycle,news,safety,sources,updates}.test.ts",
  "test/store/{guards,owner-only}.test.ts",
  // These load or compile the larger models.
  "test/embedding/{compile,models}.test.ts",
  "test/search/languages.test.ts",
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
