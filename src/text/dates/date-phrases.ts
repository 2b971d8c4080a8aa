import { type CalendarUnit, calendarRange, monthOrDayRange, type TimeRange, weekdayRange } from "./calendar.ts";

// The phrases that name a time, in English and Chinese. If two patterns match the same words, the first wins.

/** The named groups of a match, in lower case. */
type Parts = Partial<Record<string, string>>;
export type DatePhrase = readonly [pattern: RegExp, toRanges: (parts: Parts, now: number) => TimeRange[]];

const months = "january february march april may june july august september october november december".split(" ");
const weekdays = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const numbers = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const chineseDigits = "〇一二三四五六七八九";
const vagueNumbers: Parts = { a: "1", an: "1", couple: "2", few: "3", several: "3", 两: "2", 几: "3" };
const chineseUnits: Partial<Record<string, CalendarUnit>> = { 小时: "hour", 天: "day", 月: "month", 年: "year" };
/** How many units back in time a word points. */
const stepsBack: Partial<Record<string, number>> = {
  last: 1,
  previous: 1,
  yesterday: 1,
  "the day before yesterday": 2,
  昨: 1,
  去: 1,
  上: 1,
  前: 2,
  上上: 2,
  大前: 3,
};
/** A date without a year may refer to any of this many recent years. */
const yearsBack = 10;

const month = `(?<month>${months.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|")}|sept)\\b\\.?`;
const day = String.raw`(?<day>[0-3]?\d)(?:st|nd|rd|th)?\b`;
const year = String.raw`(?<year>(?:19|20)\d\d)`;
const ofYear = String.raw`(?:,? ?(?:of )?(?:${year}|(?<back>last|this) year)\b)`;
const count = String.raw`(?:a )?(?<count>\d{1,3}|an?|couple|few|several|${numbers.join("|")})(?: of)?`;
const unit = "(?<unit>hour|day|week|month|year)";
const leadIn =
  "(?<=\\b(?:in|during|since|before|after|until|from|between|around|early|late|mid|(?:end|start|beginning|middle|week|as) of)[ -])";
const chineseNumber = "[\\d一二三四五六七八九十]{1,3}";
const chineseCount = `(?<count>${chineseNumber}|[两几]) ?个?(?<unit>小时|天|周|星期|礼拜|月|年)`;
const chineseWeek = "(?:周|星期|礼拜)";

const english = (source: string) => new RegExp(String.raw`(?<![\w./])${source}(?![\w/])`, "gi");
const chinese = (source: string) => new RegExp(source, "g");

export const datePhrases: readonly DatePhrase[] = [
  [english(String.raw`${year}[-/](?<month>\d\d?)(?:[-/](?<day>\d\d?))?`), readDate],
  [english(`${day} (?:of )?${month}${ofYear}`), readDate],
  [english(`${month} (?:the )?${day}${ofYear}`), readDate],
  [english(`${month}${ofYear}`), readDate],
  // "2 may fail" and "this may fail" name no month.
  [english(`${day} (?:of )?(?!may [a-z])${month}`), readDate],
  [english(`${month} (?:the )?${day}`), readDate],
  [english(`(?<which>last|this) (?!may [a-z])${month}`), readLatestMonth],
  [english(`(?:${leadIn}|^(?=\\w+$)|(?<=\\b(?:${months.join("|")}) (?:and|to|or) ))${month}`), readDate],
  [english(`${leadIn}${year}`), readYear],
  [english(`(?:(?:last|past) ${count}|past|(?<=\\b(?:in|over|during) the )last) ${unit}s?`), readUntilNow],
  [english(`${count} ${unit}s? (?:ago|back)`), readAgo],
  [
    english(
      `(?<back>the day before yesterday|yesterday|today|tonight|last(?= night)|this(?= morning| afternoon| evening))(?: night| morning| afternoon| evening)?`,
    ),
    readRelativeUnit,
  ],
  [english("(?:last|this|over the) weekend"), (_, now) => [5, 6].map((weekday) => findLatestWeekday(weekday, now))],
  [english(`(?<back>last|previous|this) ${unit}`), readRelativeUnit],
  [english(`(?:last|this|on|(?<=since)) ?(?<weekday>${weekdays.join("|")})`), readWeekday],
  [english("recently|lately|the other day"), (_, now) => readUntilNow({ unit: "week", count: "2" }, now)],

  [
    chinese(
      `(?:${year} ?年 ?|(?<back>[今去前])年)?(?<month>${chineseNumber}) ?月份?(?: ?(?<day>${chineseNumber}) ?[日号])?`,
    ),
    readDate,
  ],
  [chinese(`${year} ?年`), readYear],
  [chinese(`(?:最近|过去|近|前(?=[两几])|这(?=[两几]))${chineseCount}`), readUntilNow],
  [chinese(`${chineseCount}[之以]?前`), readAgo],
  [chinese(`(?:(?<back>上上|上|这|本)个?)?${chineseWeek}(?<weekday>[一二三四五六日天])(?![次个下])`), readWeekday],
  [chinese(`(?<![以线马加])(?<back>上上|上|这|本)个?(?<unit>${chineseWeek}(?!期)|月)`), readRelativeUnit],
  [chinese("(?<![目之以当提过])(?<back>大前|[今昨前去])(?<unit>[天年]|(?<=[今昨])[日晚早])"), readRelativeUnit],
  [chinese("最近"), (_, now) => readUntilNow({ unit: "week", count: "2" }, now)],
];

function toNumber(text = "1"): number {
  const word = vagueNumbers[text] ?? text;
  if (/^\d+$/.test(word)) return Number(word);
  if (numbers.includes(word)) return numbers.indexOf(word);
  const [tens = "", ones] = word.split("十");
  return ones === undefined
    ? chineseDigits.indexOf(tens)
    : 10 * chineseDigits.indexOf(tens || "一") + chineseDigits.indexOf(ones);
}

function toUnit(text = "day"): CalendarUnit {
  if (/^[a-z]/.test(text)) return text as CalendarUnit;
  return chineseUnits[text] ?? (/[日晚早]/.test(text) ? "day" : "week");
}

function readDate({ year, back, month = "", day }: Parts, now: number): TimeRange[] {
  const thisYear = new Date(now).getFullYear();
  let years = Array.from({ length: yearsBack }, (_, offset) => thisYear - offset);
  if (year) years = [Number(year)];
  else if (back) years = [thisYear - (stepsBack[back] ?? 0)];
  const monthNumber = months.findIndex((name) => name.startsWith(month)) + 1 || toNumber(month);
  return years.flatMap((candidate) =>
    monthOrDayRange(candidate, monthNumber, day === undefined ? undefined : toNumber(day)),
  );
}

function readLatestMonth(parts: Parts, now: number): TimeRange[] {
  return readDate(parts, now)
    .filter(({ from, to }) => (parts.which === "last" ? to : from) <= now)
    .slice(0, 1);
}

function readYear({ year }: Parts): TimeRange[] {
  return [calendarRange("year", new Date(Number(year), 0).getTime())];
}

function readRelativeUnit({ back = "", unit }: Parts, now: number): TimeRange[] {
  return [calendarRange(toUnit(unit), now, -(stepsBack[back] ?? 0))];
}

/** "A few days ago" means two to five days ago. */
function readAgo({ count = "", unit }: Parts, now: number): TimeRange[] {
  const counts = /few|several|几/.test(count) ? [2, 3, 4, 5] : [toNumber(count)];
  return counts.map((units) => calendarRange(toUnit(unit), now, -units));
}

function readUntilNow({ count, unit }: Parts, now: number): TimeRange[] {
  const { from, to } = calendarRange(toUnit(unit), now);
  const today = calendarRange("day", now);
  const start = now - toNumber(count) * (to - from);
  return [{ from: toUnit(unit) === "hour" ? start : calendarRange("day", start).from, to: today.to }];
}

function readWeekday({ back, weekday = "" }: Parts, now: number): TimeRange[] {
  const index = toWeekday(weekday);
  if (!back) return [findLatestWeekday(index, now)];
  return [weekdayRange(calendarRange("week", now, -(stepsBack[back] ?? 0)), index)];
}

/** Monday is 0. */
function toWeekday(name: string): number {
  if (weekdays.includes(name)) return weekdays.indexOf(name);
  return /[日天]/.test(name) ? 6 : toNumber(name) - 1;
}

/** Returns the last such weekday before today. */
function findLatestWeekday(weekday: number, now: number): TimeRange {
  const inThisWeek = weekdayRange(calendarRange("week", now), weekday);
  return inThisWeek.to <= now ? inThisWeek : weekdayRange(calendarRange("week", now, -1), weekday);
}
