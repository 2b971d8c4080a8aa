import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stripBlobs } from "../../src/text/markdown/blobs.ts";
import { chatFile } from "../support/chat-files.ts";
import { Sandbox } from "../support/sandbox.ts";

const bytes = (length) => createHash("shake256", { outputLength: length }).update("picture").digest();
const base64 = (length) => bytes(length).toString("base64");
const wrapped = (text, lineBreak) => text.match(/.{1,76}/g).join(lineBreak);
const picture = base64(1000);

test.each([
  ["a Markdown image", `![chart](data:image/png;base64,${picture}) rises`, "![chart](…) rises"],
  ["a small one", `![dot](data:image/gif;base64,${base64(30)})`, "![dot](…)"],
  ["a link definition", `[image1]: <data:image/png;base64,${picture}>`, "[image1]: <…>"],
  ["an HTML image", `<img src='data:image/jpeg;name=a.jpg;base64,${picture}' alt="x">`, `<img src='…' alt="x">`],
  ["a wrapped one", `<img src="data:image/png;base64,\n  ${wrapped(base64(130), "\n  ")}">`, `<img src="…\n\n\n">`],
  ["an SVG", `<img src="data:image/svg+xml;utf8,<svg>${"<g id='a'/> ".repeat(9)}</svg>">`, `<img src="…">`],
  ["an escaped SVG", `url(data:image/svg+xml,${"%3Cg%20id%3E".repeat(9)})`, "url(…)"],
  ["a drawn path", `<path d="M0 0${" L10.5,-20".repeat(20)}"/>`, `<path d="…"/>`],
  ["a part that was redacted", `(data:image/png;base64,${base64(9)}[REDACTED]${base64(90)})`, "(…)"],
  ["bare base64", `{"data":"${picture}"} came`, `{"data":"…"} came`],
  ["base64url", `body ${bytes(300).toString("base64url")} came`, "body … came"],
  ["a mail's part", `Attached:\n${wrapped(base64(190), "\n")}\nThanks`, "Attached:\n…\n\n\n\nThanks"],
  ["a notebook's output", `"image/png": "${wrapped(base64(190), "\\n")}"`, `"image/png": "…"`],
  ["hexadecimal", `code 0x${bytes(200).toString("hex")}.`, "code …."],
])("%s is left out", (_, text, expected) => expect(stripBlobs(text)).toBe(expected));

test.each([
  "Inline it as `data:image/png;base64,...`, or as data:text/plain,hello.",
  `src/${"main/java/com/Example2/billing/".repeat(12)}`,
  "-".repeat(300),
  Array.from({ length: 8 }, (_, n) => bytes(40).toString("hex", n, n + 32)).join("\n"),
  "OrderServiceImplementationFactory2ProviderForTheLegacyBillingAdapter\n".repeat(5),
  `"integrity": "sha512-${base64(64)}"`,
])("%.40s stays", (text) => expect(stripBlobs(text)).toBe(text));

test("every line stays where it was", () => {
  const part = fc.constantFrom("data:image/png;base64,", base64(57), picture, "\n", "\\n", " ", '"', ")", "=", "词");
  fc.assert(
    fc.property(fc.array(part, { maxLength: 30 }), (parts) => {
      const text = parts.join("");
      expect(stripBlobs(text).split("\n")).toHaveLength(text.split("\n").length);
    }),
  );
});

test("a blob as large as a file may be is one placeholder", () => {
  const huge = base64(7_000_000);
  for (const text of [
    huge,
    `data:image/png;base64,${huge}`,
    wrapped(huge, "\n"),
    `data:a/b;base64,${wrapped(huge, "\n")}`,
  ])
    expect(stripBlobs(text).trim()).toBe("…");
});

test("of a note or a chat with a picture, only the prose is indexed", async () => {
  const image = `data:image/png;base64,${base64(450_000)}`;
  const box = new Sandbox({
    "chart.md": `---\ncover: ${image.slice(0, 5000)}\n---\nWalruses haul out.\n\n![](${image})\n\n## Later\n\nNarwhals dive.`,
    "history/codex/chat.md": chatFile("chat", [`Why is this narwhal blue? <img src="${image}">`, "It is cold."]),
  });
  expect(await box.run("index")).toMatchObject({ chunks: 3 });
  for (const query of ["jwt", "base64", image.slice(100, 110)]) expect(await box.paths(query)).toEqual([]);
  const { results } = await box.run("search", { query: "narwhals dive" });
  expect(results).toMatchObject([{ lines: [8, 10] }, { snippet: 'Why is this narwhal blue? <img src="…">' }]);
  expect(box.read("chart.md")).toContain(image);
});
