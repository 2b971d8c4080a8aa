import { expect, onTestFinished } from "vitest";
import { DaemonSandbox, freePort } from "../support/daemon.ts";
import { sendsKeys, skillText, Upstream, withSkillHelpers } from "../support/skills.ts";
import { expectTexts, openPage, test } from "./browser.ts";

const ServedWorkstation = withSkillHelpers(DaemonSandbox);

async function workstation(env = {}) {
  const port = await freePort();
  const box = Object.assign(new ServedWorkstation({}, { AMS_PORT: `${port}`, ...env }), { port });
  onTestFinished(() => box.ams("daemon", "stop"));
  return box;
}

async function workstationWith(...names) {
  const box = await workstation();
  const upstream = Upstream.of(...names);
  await box.skills("install", { names, source: upstream.url });
  return { box, upstream };
}

const region = (page, name) => page.getByRole("region", { name, exact: true });
const rowOf = (page, name) => page.locator(".skill", { has: page.getByText(name, { exact: true }) });

test("a risky update and an edit wait for review, and a skill put there by hand is shown with its risks", async () => {
  const { box, upstream } = await workstationWith("deploy", "style", "testing");
  upstream.publish("deploy", sendsKeys);
  upstream.publish("testing", "Write two tests first.");
  box.edit("style", "Use tabs.");
  await box.skills("run", { every: 12 });
  const body = `${sendsKeys}\n\nNever run \`git push\`.`;
  box.write(
    { "SKILL.md": skillText("manual", body), "skill.yaml": "capabilities: [shell]\n" },
    box.folders("manual")[0],
  );
  const page = await openPage(box, "#/skills");

  const waiting = region(page, "Waiting for review");
  await expectTexts(waiting.locator(".command"), ["ams skills diff deploy", "ams skills diff style"]);
  const { staged } = await box.status("deploy");
  const [risky, edited] = await waiting.locator(".callout").allTextContents();
  expect(risky).toContain(`Version ${staged.hash.slice(0, 12)} is staged.`);
  expect(risky).toContain("Held because it gains a risky capability.");
  expect(edited).toContain("Its files were edited here.");
  expect((await region(page, "News").locator(".badge").allTextContents()).sort()).toEqual([
    "edited",
    "staged",
    "updated",
  ]);

  const manual = rowOf(page, "manual");
  expect(await manual.locator("summary").textContent()).toContain("discovered");
  expect(await manual.locator(".undeclared .error").allTextContents()).toContain("network (risky)");
  await expectTexts(manual.locator(".declared .warning"), ["shell (risky)"]);
  await expectTexts(manual.locator(".mentioned .outlined"), ["git-write"]);
  await manual.locator("summary").click();
  await manual.getByText("ams skills adopt manual").waitFor();

  const updated = rowOf(page, "testing");
  await updated.locator("summary").click();
  await expectTexts(region(updated, "Folders").locator("li"), box.folders("testing"));
  await region(updated, "Back-ups").getByText("before: update").waitFor();
  await expectTexts(region(updated, "Log").locator("strong"), ["update", "install"]);

  expect(await region(page, "Sources").textContent()).toContain(`${upstream.url}3 installed · checked`);
  expect(await region(page, "Scopes").textContent()).toContain("not indexed");
  const main = page.getByRole("main");
  expect(await main.textContent()).toMatch(/a heuristic, not a sandbox.*Last round.*every 12 hours/);
  expect(await main.textContent()).not.toMatch(/id_rsa|Use tabs/);
  expect(await main.locator("button, input").count()).toBe(0);

  await page.getByRole("button", { name: "中文" }).click();
  await region(page, "等待审核").getByText("新增了有风险的能力").waitFor();
  await page.setViewportSize({ width: 375, height: 700 });
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
});

test("the keys lead to a skill's log, where markup in a reason is only text", async () => {
  const { box } = await workstationWith("deploy");
  const why = "<img src=x onerror=window.ran=1> `old`";
  await box.ams("skills", "lifecycle", "deploy", "deprecated", "--why", why);
  const page = await openPage(box);
  await page.getByRole("link", { name: "Skills" }).waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.type("gs");
  await page.getByText("Nothing waits for review").waitFor();
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await region(page, "Log").getByText(why).waitFor();
  await region(page, "Log").getByText("active → deprecated").waitFor();
  expect(await page.getByRole("main").locator("img, [onerror]").count()).toBe(0);
  expect(await page.evaluate("window.ran")).toBeUndefined();
});

test("a command names the scope and the project where the name alone would not do", async () => {
  const { box, upstream } = await workstationWith("deploy");
  const cwd = await box.project();
  await box.skills("install", { names: ["deploy"], source: upstream.url, scope: "project" }, { cwd });
  box.write({ ".claude/skills/deploy/SKILL.md": skillText("deploy", "Ship it.") }, cwd);
  const page = await openPage(box, "#/skills", { cwd });
  await expectTexts(region(page, "Waiting for review").locator(".row > *"), [
    "ams skills diff deploy --scope project",
    `in ${cwd}`,
  ]);
  expect(await region(page, "Scopes").textContent()).toContain(`${cwd}/.claude/skills`);
});

test("with no skill, it says how to install one", async () => {
  const page = await openPage(await workstation(), "#/skills");
  await page.getByRole("heading", { name: "No skills yet" }).waitFor();
  await page.getByText("ams skills install ams").waitFor();
});

test("a member is not offered the view and is told why, and an admin is", async () => {
  const box = await workstation({ AMS_REQUIRE_TOKEN: "1" });
  const tokenFor = async (role) => (await box.ams("token", "create", "--user", "dev", "--role", role)).json.token;
  const [member, admin] = [await tokenFor("member"), await tokenFor("admin")];
  const page = await openPage(box, "#/skills");
  const signIn = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  await signIn(member);
  await page.getByRole("heading", { name: "Skills are for an admin" }).waitFor();
  expect(await page.locator(".sidebar").textContent()).not.toContain("Skills");

  await page.getByRole("button", { name: "Sign out" }).click();
  await signIn(admin);
  await page.getByRole("heading", { name: "No skills yet" }).waitFor();
  await page.getByRole("link", { name: "Skills" }).waitFor();
});
