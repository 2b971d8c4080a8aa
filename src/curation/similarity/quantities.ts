const monthMs = 30 * 86_400_000;
const yearMs = 365 * 86_400_000;

/** Each unit's size is a multiple of the smallest unit of its kind, so that 60 seconds equals 1 minute. */
const units: [spellings: string, kind: string, size: number][] = [
  ["ms|milliseconds?|毫秒", "time", 1],
  ["s|secs?|seconds?|秒钟?", "time", 1000],
  ["mins?|minutes?|分钟", "time", 60_000],
  ["h|hrs?|hours?|个?小时", "time", 3_600_000],
  ["d|days?|天", "time", 86_400_000],
  ["weeks?|周", "time", 7 * 86_400_000],
  ["months?|个月", "time", monthMs],
  ["years?|年", "time", yearMs],
  ["bytes?|字节", "size", 1],
  ["ki?b", "size", 2 ** 10],
  ["mi?b", "size", 2 ** 20],
  ["gi?b", "size", 2 ** 30],
  ["%|percent", "share", 1],
  ["times?|次", "", 1],
];
const unitPatterns = units.map(([spellings]) => new RegExp(`^(?:${spellings})$`));

/** Matches a number and its unit, but not part of a name (`s3`, `node-12`), a date, or a label ("step 3"). */
const quantity = new RegExp(
  String.raw`(?<![\w.#/第-]|\d,|\b(?:issue|ticket|bug|pr|step|phase|task|item|note|rule|case|section|rfc|adr) )v?(\d+(?:,\d{3})*(?:[.:]\d+)*)(?:[ -]?(${units.map(([spellings]) => spellings).join("|")}))?(?![\w/-]|[.,:]\d)`,
  "g",
);
const englishNumbers = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const englishNumber = new RegExp(String.raw`\b(?:${englishNumbers.join("|")})\b(?! of\b)`, "g");
const chineseNumber =
  /(?<![第周期统唯每同任])([二两三四五六七八九]?十)?([一二两三四五六七八九])?(?=[次秒天位名个]|分钟|小时)/g;
const chineseDigit = (digit = "") => "一二三四五六七八九".indexOf(digit.replace("两", "二")) + 1;

function numberWordsToDigits(text: string): string {
  return text
    .replace(englishNumber, (word) => String(englishNumbers.indexOf(word)))
    .replace(chineseNumber, (whole, tens?: string, ones?: string) => {
      if (!whole) return "";
      const tensValue = tens ? 10 * (chineseDigit(tens[0]) || 1) : 0;
      return String(tensValue + (ones ? chineseDigit(ones) : 0));
    });
}

/** A month is 30 days, but twelve months are a year. Rounding makes 1.1 hours equal 66 minutes in floating point. */
function toBaseUnit(count: number, size: number): number {
  const amount = size === monthMs && count >= 12 ? (count / 12) * yearMs : count * size;
  return Number(amount.toPrecision(14));
}

export const hasUnit = (amount: string) => amount.includes(" ");

/** Takes the amounts out of a lower-case text. Equal amounts become equal strings. */
export function splitQuantities(text: string): { amounts: string[]; rest: string } {
  const amounts: string[] = [];
  const rest = numberWordsToDigits(text).replace(quantity, (_, number: string, unit = "") => {
    const digits = number.replaceAll(",", "");
    const [, kind, size = 1] = units[unitPatterns.findIndex((pattern) => pattern.test(unit))] ?? [];
    amounts.push(kind ? `${toBaseUnit(Number(digits), size)} ${kind}` : digits);
    return " ";
  });
  return { amounts, rest };
}
