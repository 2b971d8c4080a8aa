import { expect, test } from "vitest";
import { readMisses } from "../../src/hooks/process/misses.ts";
import { fireHook } from "../support/hooks.ts";
import { team } from "../support/team.ts";

test("a hook whose server is away is counted, and its chat gets the pinned items once the server is back", async () => {
  const { proxy, teamClient } = await team();
  const { box, cwd, ams, sendHookEvent } = await teamClient("here");
  await ams("project", "start", "--agent", "claude");
  await ams("approve", (await ams("remember", "Money is always in integer cents.", "--pinned")).candidates[0].id);
  await sendHookEvent("first", "start");
  proxy.state = "down";
  await fireHook(box, "codex", "SessionStart", { session_id: "s", cwd }, { cwd });
  expect(readMisses(box.home)).toMatchObject([{ cause: "server", detail: "codex" }]);
  proxy.state = "up";
  expect(await sendHookEvent("s", "prompt", { text: "Go on" })).toContain("integer cents");
  expect((await ams("doctor")).findings).toContainEqual(
    expect.objectContaining({ check: "capture", message: expect.stringContaining("team's server did not answer") }),
  );
});
