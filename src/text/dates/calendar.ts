// Parses written dates, and does calendar arithmetic in this machine's time zone.

/** A calendar day (`2026-07-02`) or an instant in UTC (`2026-07-02T09:30:00.000Z`). Sorts as text. */
export type DateText = string;

const months = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const yearFirst = /^(\d{4})(?:[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})日?|(\d\d)(\d\d))/;
const yearLast = /^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})/;
const dayThenName = /^(?:[a-z]+,? )?(\d{1,2})(?:st|nd|rd|th)?[ .-]+([a-z]{3,9})[ .,-]+(\d{4})/i;
const nameThenDay = /^(?:[a-z]+,? )?([a-z]{3,9})\.? (\d{1,2})(?:st|nd|rd|th)?,? (\d{4})/i;
const timeOfDay = /^[T, ]+(\d{1,2}):?(\d\d)(?::?(\d\d(?:\.\d+)?))? ?([ap]m)? ?(Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?$/i;

/** Parses a date as people write it. Returns undefined if the text is not a date, or is ambiguous (`01/02/2026`). */
export function parseDate(written: string): DateText | undefined {
  const text = written.normalize("NFKC").trim();
  const dayMatch = readDay(text);
  if (!dayMatch) return undefined;
  const [year, month, day] = dayMatch.parts;
  const midnight = new Date(Date.UTC(year, month - 1, day));
  if (midnight.getUTCMonth() !== month - 1 || midnight.getUTCDate() !== day) return undefined;
  const dayText = midnight.toISOString().slice(0, 10);
  const rest = text.slice(dayMatch.length);
  return rest === "" ? dayText : readTime(dayText, rest);
}

function readDay(text: string): { parts: [year: number, month: number, day: number]; length: number } | undefined {
  const monthNumber = (name = "") => months.indexOf(name.slice(0, 3).toLowerCase()) + 1;
  const toResult = (match: RegExpExecArray, year: unknown, month: unknown, day: unknown) => ({
    parts: [Number(year), Number(month), Number(day)] as [number, number, number],
    length: match[0].length,
  });

  let match = yearFirst.exec(text);
  if (match) return toResult(match, match[1], match[2] ?? match[4], match[3] ?? match[5]);
  match = dayThenName.exec(text);
  if (match) return toResult(match, match[3], monthNumber(match[2]), match[1]);
  match = nameThenDay.exec(text);
  if (match) return toResult(match, match[3], monthNumber(match[1]), match[2]);
  match = yearLast.exec(text);
  if (!match) return undefined;
  const first = Number(match[1]);
  const second = Number(match[2]);
  const isAmbiguous = first !== second && first <= 12 && second <= 12;
  return isAmbiguous ? undefined : toResult(match, match[3], Math.min(first, second), Math.max(first, second));
}

function readTime(day: string, text: string): DateText | undefined {
  const match = timeOfDay.exec(text);
  if (!match) return undefined;
  const [, hour, minute, second = "00", meridiem, utc, offset] = match;
  const afternoonHours = /p/i.test(meridiem ?? "") ? 12 : 0;
  const hour24 = meridiem ? (Number(hour) % 12) + afternoonHours : Number(hour);
  let zone = utc ? "Z" : "";
  if (offset) {
    const digits = offset.replace(":", "").padEnd(5, "0");
    zone = `${digits.slice(0, 3)}:${digits.slice(3)}`;
  }
  const instant = new Date(`${day}T${twoDigits(hour24)}:${minute}:${second}${zone}`);
  return Number.isNaN(instant.getTime()) ? undefined : instant.toISOString();
}

/** The day in a path such as `sessions/2026/07/02/a.md` or `2026-07-02-release.md`. */
export function dateInPath(path: string): DateText | undefined {
  const match = /(?<!\d)((?:19|20)\d\d)([-/_.])(\d\d)\2(\d\d)(?!\d)/.exec(path);
  return match ? parseDate(`${match[1]}-${match[3]}-${match[4]}`) : undefined;
}

export function isDay(date: DateText): boolean {
  return date.length === 10;
}

/** The day on which `date` falls in this machine's time zone. */
export function localDay(date: DateText): DateText {
  if (isDay(date)) return date;
  const instant = new Date(date);
  return `${instant.getFullYear()}-${twoDigits(instant.getMonth() + 1)}-${twoDigits(instant.getDate())}`;
}

/** Converts to milliseconds since the epoch. A day counts as its noon in this machine's time zone. */
export function toTimestamp(date: DateText | undefined): number | undefined {
  if (!date) return undefined;
  return Date.parse(isDay(date) ? `${date}T12:00` : date);
}

const hoursPerUnit = { h: 1, d: 24, w: 7 * 24, m: 30 * 24, y: 365 * 24 };

/** Parses a date, or a duration from now such as `14d`. */
export function parseDeadline(text: string, now: number = Date.now()): DateText | undefined {
  const [, count, unit] = /^\+?(\d{1,4})([hdwmy])$/.exec(text.trim()) ?? [];
  if (!unit) return parseDate(text);
  const end = new Date(now + Number(count) * hoursPerUnit[unit as keyof typeof hoursPerUnit] * 3_600_000);
  if (end.getUTCFullYear() > 9999) return undefined;
  return unit === "h" ? end.toISOString() : localDay(end.toISOString());
}

/** Parses the inclusive start or end of a range from a date, a time or an age such as `30d`, and returns an instant. */
export function parseBound(text: string, edge: "start" | "end", now: number = Date.now()): DateText | undefined {
  const age = /^(\d{1,4})([hdwmy])$/.exec(text.trim());
  if (age)
    return new Date(now - Number(age[1]) * hoursPerUnit[age[2] as keyof typeof hoursPerUnit] * 3_600_000).toISOString();
  const date = parseDate(text);
  if (date === undefined || !isDay(date)) return date;
  return new Date(`${date}T${edge === "start" ? "00:00:00.000" : "23:59:59.999"}`).toISOString();
}

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}

export function addDays(day: string, days: number): string {
  return new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);
}

export const today = () => localDay(new Date().toISOString());

/** A range in milliseconds since the epoch. `to` is exclusive. */
export interface TimeRange {
  readonly from: number;
  readonly to: number;
}

export type CalendarUnit = "hour" | "day" | "week" | "month" | "year";

/** Returns the hour, day, week, month or year that contains `time`, moved by `offset` such units, in local time. */
export function calendarRange(unit: CalendarUnit, time: number, offset = 0): TimeRange {
  const date = new Date(time);
  const year = date.getFullYear();
  const month = date.getMonth();
  const day = date.getDate();
  const monday = day - ((date.getDay() + 6) % 7);
  const startOf = (count: number) =>
    ({
      hour: new Date(year, month, day, date.getHours() + count),
      day: new Date(year, month, day + count),
      week: new Date(year, month, monday + 7 * count),
      month: new Date(year, month + count),
      year: new Date(year + count, 0),
    })[unit].getTime();
  return { from: startOf(offset), to: startOf(offset + 1) };
}

/** Returns the range of a month (counted from 1) or of one day in it. The list is empty if there is no such day. */
export function monthOrDayRange(year: number, month: number, day?: number): TimeRange[] {
  const start = new Date(year, month - 1, day ?? 1);
  if (start.getMonth() !== month - 1) return [];
  return [calendarRange(day ? "day" : "month", start.getTime())];
}

/** `weekday` is 0 for Monday. */
export function weekdayRange(week: TimeRange, weekday: number): TimeRange {
  return calendarRange("day", week.from, weekday);
}
