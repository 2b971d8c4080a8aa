import fc from "fast-check";
import { expect, test } from "vitest";
import { localDay } from "../../src/text/dates/calendar.ts";
import { parsePeriod } from "../../src/text/dates/period.ts";

/** A Wednesday. */
const now = new Date(2025, 5, 18, 15).getTime();
const toDay = (time) => localDay(new Date(time).toISOString());
const parseDays = (question, at = now) =>
  parsePeriod(question, at)?.ranges.map(({ from, to }) => `${toDay(from)} ${toDay(to - 1)}`);

test.each([
  ["2025-06-18 2025-06-18", ["today", "this morning", "an hour ago", "今天", "三小时前"]],
  ["2025-06-17 2025-06-17", ["what broke Yesterday?", "last night", "on Tuesday", "昨天的报错", "昨晚", "周二"]],
  ["2025-06-16 2025-06-16", ["the day before yesterday", "two days ago", "last Monday", "前天", "两天前"]],
  ["2025-06-15 2025-06-15", ["3 days ago", "三天前", "3 天以前", "大前天", "上周日"]],
  ["2025-06-09 2025-06-15", ["last week", "a week ago", "上周", "上个星期"]],
  ["2025-06-02 2025-06-08", ["a couple of weeks ago", "上上周", "两周前"]],
  ["2025-06-11 2025-06-18", ["in the last week", "the past 7 days", "最近一周", "过去七天"]],
  ["2025-05-01 2025-05-31", ["last month", "in May", "last May", "上个月", "一个月前", "2025-05"]],
  ["2025-03-01 2025-03-31", ["in March", "March", "Mar. 2025", "三月", "3月份", "今年三月"]],
  ["2024-11-01 2024-11-30", ["in November", "November last year", "十一月", "去年11月"]],
  ["2024-01-01 2024-12-31", ["last year", "in 2024", "去年", "2024年"]],
  ["2023-05-07 2023-05-07", ["on 7 May 2023", "May 7th, 2023", "the 7th of May, 2023", "2023-05-07", "2023年5月7日"]],
  ["2025-04-21 2025-04-21", ["on April 21", "21 Apr", "四月二十一号"]],
  ["2025-03-01 2025-06-18", ["since March", "三月以来"]],
  ["2025-03-01 2025-05-31", ["between March and May", "from March to May", "三月到五月"]],
  ["2023-04-30 2023-05-07", ["the week before 7 May 2023"]],
])("%s", (days, questions) => {
  for (const question of questions) expect(parseDays(question)?.[0], question).toBe(days);
});

test.each([
  "this may fail",
  "step 2 may fail",
  "march through the list",
  "port 2024 is taken",
  "a weekly job, the last one",
  "logs/2024/05/07/app.log",
  "v2024.05.07",
  "in 2048 bytes",
  "31 February 2024",
  "保留三个月",
  "目前天气",
  "线上周期任务",
])("%s names no time", (question) => expect(parsePeriod(question, now)).toBeUndefined());

test("a month with no year is that month of any year, and the rest of the question is kept", () => {
  expect(parseDays("in March").slice(0, 2)).toEqual(["2025-03-01 2025-03-31", "2024-03-01 2024-03-31"]);
  expect(parsePeriod("上周的鉴权 bug", now).rest).toBe("的鉴权 bug");
});

test("any past day is read back from each way of writing it", () => {
  const check = (back, today) => {
    const at = new Date(2025, 0, today, 9);
    const date = new Date(2025, 0, today - back, 12);
    const day = toDay(date);
    const format = (locale) => date.toLocaleDateString(locale, { dateStyle: "long" });
    for (const text of [day, format("en-US"), format("en-GB"), format("zh-CN"), `${back} days ago`, `${back}天前`])
      expect(parseDays(`deploy ${text}?`, at.getTime()), text).toEqual([`${day} ${day}`]);
  };
  fc.assert(fc.property(fc.nat(999), fc.nat(730), check), { numRuns: 200 });
});

test("any mix of date words gives valid ranges in the past, or nothing", () => {
  const words =
    "last |past |since |before |to |May |31 |0 |2024|-|week |ago |几|十|月|日|上|周|前|到|\0|constructor ".split("|");
  const check = (chosenWords) => {
    for (const { from, to } of parsePeriod(chosenWords.join(""), now)?.ranges ?? [])
      expect(from < to && from <= now).toBe(true);
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...words)), check), { numRuns: 2000 });
});
