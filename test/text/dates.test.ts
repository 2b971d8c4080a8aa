import fc from "fast-check";
import { expect, test } from "vitest";
import { dateInPath, localDay, parseBound, parseDate } from "../../src/text/dates/calendar.ts";

test.each([
  "2026-07-14",
  "2026/7/14",
  "2026.07.14",
  "20260714",
  "2026年7月14日",
  "14 July 2026",
  "Jul 14th, 2026",
  "Tuesday, July 14, 2026",
  "14/07/2026",
  "7/14/2026",
  "14-Jul-2026",
])("%s is a day", (text) => expect(parseDate(text)).toBe("2026-07-14"));

test.each([
  "2026-07-14T09:30:00Z",
  "2026-07-14 17:30 +08:00",
  "2026-07-14T17:30:00+0800",
  "Tue, 14 Jul 2026 09:30:00 GMT",
  "July 14, 2026 9:30 AM UTC",
])("%s is an instant", (text) => expect(parseDate(text)).toBe("2026-07-14T09:30:00.000Z"));

test.each(["01/02/2026", "2026-02-30", "2026-13-01", "soon", "{{date}}", "2026-07-14 25:00", ""])(
  "%j is not guessed at",
  (text) => {
    expect(parseDate(text)).toBeUndefined();
  },
);

test("any instant reads back as itself", () => {
  fc.assert(
    fc.property(
      fc.date({ min: new Date("1970"), max: new Date("2200"), noInvalidDate: true }),
      (date) => parseDate(date.toISOString()) === date.toISOString(),
    ),
  );
});

test("a day bounds a range at its local edges, and an age counts back from now", () => {
  const start = parseBound("2026-07-14", "start");
  const end = parseBound("2026-07-14", "end");
  expect([localDay(start), localDay(end)]).toEqual(["2026-07-14", "2026-07-14"]);
  expect(Date.parse(end) - Date.parse(start)).toBe(86_399_999);
  expect(parseBound("30d", "start", Date.parse("2026-07-31T12:00:00Z"))).toBe("2026-07-01T12:00:00.000Z");
});

test("a path may carry the day", () => {
  expect(["sessions/2026/07/14/a.md", "2026-07-14-launch.md", "adr-2026-0714.md"].map(dateInPath)).toEqual([
    "2026-07-14",
    "2026-07-14",
    undefined,
  ]);
});
