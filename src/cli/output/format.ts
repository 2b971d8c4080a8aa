import { localDay } from "../../text/dates/calendar.ts";

const formatInteger = (value: number) => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");

export function formatCount(value: number, noun?: string): string {
  if (!noun) return formatInteger(value);
  return `${formatInteger(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 9950) return `${(milliseconds / 1000).toFixed(1)} s`;
  if (seconds < 90) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

/** The local day and minute of an instant. */
export const formatTime = (instant: string) => `${localDay(instant)} ${new Date(instant).toTimeString().slice(0, 5)}`;

/** Removes control and bidirectional characters, so that users' text cannot command the terminal or reorder a line. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}\[[\d;?]*[A-Za-z]/gu, "").replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " ");
}

export const printableLines = (text: string) => text.split("\n").map(printable).join("\n");
