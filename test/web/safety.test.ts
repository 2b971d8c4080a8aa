import { expect } from "vitest";
import { chatFile } from "../support/chat-files.ts";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { newTab, openPage, startOtherSite, test } from "./browser.ts";

const hostileText = (site) =>
  [
    `Walrus <img src="${site}/tag.png" onerror="window.ran = 1">`,
    "<script>window.ran = 1</script>",
    `<iframe src="${site}/frame"></iframe> <link rel="stylesheet" href="${site}/sheet.css">`,
    `<meta http-equiv="refresh" content="0; url=${site}/moved"> <svg onload="window.ran = 1"></svg>`,
    `![remote](${site}/image.png) ![inline](data:image/png;base64,AAAA)`,
    "[one](javascript:window.ran=1) [two](JaVa&#x53;cript:window.ran=1) <javascript:window.ran=1> [[javascript:window.ran=1]]",
    `[three](data:text/html,x) [four](${site.replace("http:", "")}/bare) [five](${site}/link)`,
    '```"><script>window.ran = 1</script>\n</code></pre><script>window.ran = 1</script>\n```',
  ].join("\n\n");

test("markup in a note, a chat, a candidate or a title is only text, and fetches nothing", async () => {
  const site = await startOtherSite();
  const text = hostileText(site.url);
  const title = "<img src=x onerror=window.ran=1> walrus";
  const box = await DaemonSandbox.create({
    "note.md": `---\ntitle: "${title}"\n---\n${text}\n\n[[other]]`,
    "other.md": "# Other",
    "history/codex/2024/03/a.md": chatFile("a", [text, text, { kind: "command", text }], { title }),
  });
  await box.suggest(text, { reason: title });
  await box.run("sync");
  await box.run("index");
  const page = await openPage(box);
  const requested = [];
  page.on("request", (request) => requested.push(request.url()));
  const script = "<script>window.ran = 1</script>";
  const views = [
    ["notes?item=note.md", ".file-viewer .prose", script],
    ["notes?item=note.md&tab=history", ".version .diff", script],
    ["chats?item=a", ".turn", script],
    ["review", ".change .diff", script],
    ["search?q=walrus", ".hit", title],
    ["chats", ".timeline", title],
    ["graph", ".graph", title],
  ];
  for (const [view, part, literal] of views) {
    await page.evaluate(`location.hash = "#/${view}"`);
    await page.locator(part, { hasText: literal }).first().waitFor();
    const main = page.getByRole("main");
    expect(await main.locator("img, script, iframe, link, meta, style, [onload], [onerror]").count(), view).toBe(0);
    const links = await main.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    expect(
      links.filter((href) => !href.startsWith("#/") && !href.startsWith(`${site.url}/`)),
      view,
    ).toEqual([]);
  }
  expect(await page.evaluate("window.ran")).toBeUndefined();
  expect(requested.filter((url) => !url.startsWith(`${box.url}/`))).toEqual([]);
  expect(site.requests).toEqual([]);

  await page.evaluate('location.hash = "#/notes?item=note.md"');
  const [opened] = await Promise.all([
    page.context().waitForEvent("page"),
    page.getByRole("link", { name: "five" }).click(),
  ]);
  await opened.waitForURL(`${site.url}/link`);
  expect(await opened.evaluate("[window.opener, document.referrer]")).toEqual([null, ""]);
});

test("the content security policy would stop what got past the renderer", async () => {
  const site = await startOtherSite();
  const page = await openPage(await DaemonSandbox.create());
  await page.evaluate((url) => {
    window.refused = [];
    addEventListener("securitypolicyviolation", (event) => window.refused.push(event.effectiveDirective));
    document.body.append(
      Object.assign(new Image(), { src: `${url}/image.png` }),
      Object.assign(document.createElement("style"), { textContent: "body { color: red }" }),
    );
    fetch(`${url}/data`).catch(() => {});
  }, site.url);
  await expect(page.evaluate('document.body.innerHTML = "<b>bold</b>"')).rejects.toThrow("TrustedHTML");
  await eventually(async () =>
    expect(await page.evaluate("window.refused")).toEqual(
      expect.arrayContaining(["img-src", "style-src-elem", "connect-src"]),
    ),
  );
  expect(site.requests).toEqual([]);
});

test("another site can neither approve through the browser nor frame the page", async () => {
  const box = await DaemonSandbox.create();
  const id = await box.suggest("Coffee is free.");
  await box.startDaemon();
  const url = `${box.url}/api/v1/memory/confirm_candidate`;
  const decision = { id, decision: "approve" };
  const site = await startOtherSite(`
    <iframe src="${box.url}/web#/review"></iframe>
    <form method="post" enctype="text/plain" action="${url}">
      <input name='{"id":"${id}","decision":"approve","agent":"' value='"}'><button>Send</button>
    </form>`);
  const page = await newTab();
  await page.goto(site.url);
  expect(await page.frames()[1].locator("script[src='/web/page.js']").count()).toBe(0);

  const outcomes = await page.evaluate(
    async ({ url, decision }) => {
      const post = (init) => fetch(url, { method: "POST", body: JSON.stringify(decision), ...init });
      const headers = { "Content-Type": "application/json", "X-AMS-Page": "1" };
      const attempts = await Promise.allSettled([
        post({ headers }),
        post({ headers, mode: "no-cors" }),
        fetch(`${url}?${new URLSearchParams(decision)}`, { mode: "no-cors" }),
      ]);
      return attempts.map(({ value }) => value?.type ?? "refused");
    },
    { url, decision },
  );
  expect(outcomes).toEqual(["refused", "opaque", "opaque"]);
  await page.getByRole("button", { name: "Send" }).click();
  await page.getByText("FORBIDDEN").waitFor();
  expect(await box.rest("review_proposals")).toMatchObject({ pending: 1 });
});
