import { type CalendarUnit, calendarRange, monthOrDayRange, type TimeRange, weekdayRange } from "./calendar.ts";

// The ways of naming a time, in English and Chinese. Where two could read the same words, the first does.

type Parts = Partial<Record<string, string>>;
export type DatePhrase = readonly [pattern: RegExp, read: (parts: Parts, now: number) => TimeRange[]];

const months = "january february march april may june july august september october november december".split(" ");
const weekdays = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const numbers = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const chineseDigits = "〇一二三四五六七八九";
const vagueNumbers: Parts = { a: "1", an: "1", couple: "2", few: "3", several: "3", 两: "2", 几: "3" };
const chineseUnits: Partial<Record<string, CalendarUnit>> = { 小时: "hour", 天: "day", 月: "month", 年: "year" };
/** How many units back a word points. */
const stepsBack: Partial<Record<string, number>> = {
  ...{ last: 1, previous: 1, yesterday: 1, 昨: 1, 去: 1, 上: 1 },
  ...{ "the day before yesterday": 2, 前: 2, 上上: 2, 大前: 3 },
};
/** A date with no year may be in any of this many. */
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
  [english(String.raw`${year}[-/](?<month>\d\d?)(?:[-/](?<day>\d\d?))?`), onDate],
  [english(`${day} (?:of )?${month}${ofYear}`), onDate],
  [english(`${month} (?:the )?${day}${ofYear}`), onDate],
  [english(`${month}${ofYear}`), onDate],
  // "2 may fail" and "this may fail" name no month.
  [english(`${day} (?:of )?(?!may [a-z])${month}`), onDate],
  [english(`${month} (?:the )?${day}`), onDate],
  [english(`(?<which>last|this) (?!may [a-z])${month}`), latestMonth],
  [english(`(?:${leadIn}|^(?=\\w+$)|(?<=\\b(?:${months.join("|")}) (?:and|to|or) ))${month}`), onDate],
  [english(`${leadIn}${year}`), wholeYear],
  [english(`(?:(?:last|past) ${count}|past|(?<=\\b(?:in|over|during) the )last) ${unit}s?`), untilNow],
  [english(`${count} ${unit}s? (?:ago|back)`), ago],
  [
    english(
      `(?<back>the day before yesterday|yesterday|today|tonight|last(?= night)|this(?= morning| afternoon| evening))(?: night| morning| afternoon| evening)?`,
    ),
    unitsBack,
  ],
  [english("(?:last|this|over the) weekend"), (_, now) => [5, 6].map((weekday) => latestWeekday(weekday, now))],
  [english(`(?<back>last|previous|this) ${unit}`), unitsBack],
  [english(`(?:last|this|on|(?<=since)) ?(?<weekday>${weekdays.join("|")})`), onWeekday],
  [english("recently|lately|the other day"), (_, now) => untilNow({ unit: "week", count: "2" }, now)],

  [
    chinese(
      `(?:${year} ?年 ?|(?<back>[今去前])年)?(?<month>${chineseNumber}) ?月份?(?: ?(?<day>${chineseNumber}) ?[日号])?`,
    ),
    onDate,
  ],
  [chinese(`${year} ?年`), wholeYear],
  [chinese(`(?:最近|过去|近|前(?=[两几])|这(?=[两几]))${chineseCount}`), untilNow],
  [chinese(`${chineseCount}[之以]?前`), ago],
  [chinese(`(?:(?<back>上上|上|这|本)个?)?${chineseWeek}(?<weekday>[一二三四五六日天])(?![次个下])`), onWeekday],
  [chinese(`(?<![以线马加])(?<back>上上|上|这|本)个?(?<unit>${chineseWeek}(?!期)|月)`), unitsBack],
  [chinese("(?<![目之以当提过])(?<back>大前|[今昨前去])(?<unit>[天年]|(?<=[今昨])[日晚早])"), unitsBack],
  [chinese("最近"), (_, now) => untilNow({ unit: "week", count: "2" }, now)],
];

function toNumber(written = "1"): number {
  const word = vagueNumbers[written] ?? written;
  if (/^\d+$/.test(word)) return Number(word);
  if (numbers.includes(word)) return numbers.indexOf(word);
  const [tens = "", ones] = word.split("十");
  return ones === undefined
    ? chineseDigits.indexOf(tens)
    : 10 * chineseDigits.indexOf(tens || "一") + chineseDigits.indexOf(ones);
}

function toUnit(written = "day"): CalendarUnit {
  if (/^[a-z]/.test(written)) return written as CalendarUnit;
  return chineseUnits[written] ?? (/[日晚早]/.test(written) ? "day" : "week");
}

function onDate({ year, back, month = "", day }: Parts, now: number): TimeRange[] {
  const thisYear = new Date(now).getFullYear();
  const named = year ? Number(year) : back ? thisYear - (stepsBack[back] ?? 0) : undefined;
  const years = named ? [named] : Array.from({ length: yearsBack }, (_, ago) => thisYear - ago);
  const monthNumber = months.findIndex((name) => name.startsWith(month)) + 1 || toNumber(month);
  return years.flatMap((one) => monthOrDayRange(one, monthNumber, day === undefined ? undefined : toNumber(day)));
}

function latestMonth(parts: Parts, now: number): TimeRange[] {
  return onDate(parts, now)
    .filter(({ from, to }) => (parts.which === "last" ? to : from) <= now)
    .slice(0, 1);
}

function wholeYear({ year }: Parts): TimeRange[] {
  return [calendarRange("year", new Date(Number(year), 0).getTime())];
}

function unitsBack({ back = "", unit }: Parts, now: number): TimeRange[] {
  return [calendarRange(toUnit(unit), now, -(stepsBack[back] ?? 0))];
}

/** "A few days ago" is two to five of them. */
function ago({ count = "", unit }: Parts, now: number): TimeRange[] {
  const counts = /few|several|几/.test(count) ? [2, 3, 4, 5] : [toNumber(count)];
  return counts.map((one) => calendarRange(toUnit(unit), now, -one));
}

function untilNow({ count, unit }: Parts, now: number): TimeRange[] {
  const { from, to } = calendarRange(toUnit(unit), now);
  const today = calendarRange("day", now);
  const start = now - toNumber(count) * (to - from);
  return [{ from: toUnit(unit) === "hour" ? start : calendarRange("day", start).from, to: today.to }];
}

function onWeekday({ back, weekday = "" }: Parts, now: number): TimeRange[] {
  const index = weekdays.includes(weekday)
    ? weekdays.indexOf(weekday)
    : /[日天]/.test(weekday)
      ? 6
      : toNumber(weekday) - 1;
  return [back ? weekdayRange(calendarRange("week", now, -(stepsBack[back] ?? 0)), index) : latestWeekday(index, now)];
}

/** Before today. */
function latestWeekday(weekday: number, now: number): TimeRange {
  const thisWeeks = weekdayRange(calendarRange("week", now), weekday);
  return thisWeeks.to <= now ? thisWeeks : weekdayRange(calendarRange("week", now, -1), weekday);
}
