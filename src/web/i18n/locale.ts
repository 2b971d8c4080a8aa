// The current language: its messages, and its formats for dates and numbers.
import { chinese } from "./chinese.ts";
import { english } from "./english.ts";

const languages = { en: english, zh: chinese };
export type PageLanguage = keyof typeof languages;

/** The messages in the current language. */
export let t = english;

export function setLanguage(language: PageLanguage): void {
  t = languages[language];
  document.documentElement.lang = t.locale;
}

/** Translates a name that came from the server. A name with no translation is shown with spaces for underscores. */
export function labelFor(labels: Readonly<Record<string, string>>, name: string): string {
  return (Object.hasOwn(labels, name) && labels[name]) || name.replaceAll("_", " ");
}

/** `Date` reads a date without a time as UTC, but here it means a local day. */
const toDate = (text: string) => new Date(text.length === 10 ? `${text}T00:00` : text);

function formatDate(text: string, options: Intl.DateTimeFormatOptions): string {
  const date = toDate(text);
  return Number.isNaN(date.getTime()) ? text : date.toLocaleString(t.locale, options);
}

export const formatDay = (date: string) => formatDate(date, { dateStyle: "medium" });
export const formatLongDay = (date: string) => formatDate(date, { dateStyle: "full" });
export const formatShortDay = (date: string) => formatDate(date, { month: "short", day: "numeric" });
export const formatTimeOfDay = (date: string) => (date.length > 10 ? formatDate(date, { timeStyle: "short" }) : "");
export const formatDateTime = (date: string) => formatDate(date, { dateStyle: "medium", timeStyle: "short" });
export const formatNumber = (value: number) => value.toLocaleString(t.locale);
export const formatCompact = (value: number) => value.toLocaleString(t.locale, { notation: "compact" });
export const formatPercent = (share: number) => share.toLocaleString(t.locale, { style: "percent" });
