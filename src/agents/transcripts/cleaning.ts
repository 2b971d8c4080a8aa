// Separates what a user or a model said from the text that clients add, and shortens long texts.
import { toPlainText } from "../../text/plain-text.ts";
import type { AllowList } from "../../text/secrets/scan.ts";
import { screen, stripPrivate } from "../../text/secrets/screen.ts";

/** These tags wrap what another agent or a background task said, which clients deliver as a user's message. */
const relayTags = [
  "task-notification",
  "teammate-message",
  "agent-message",
  "cross-session-message",
  "subagent_notification",
];

/** These tags wrap what clients, their hooks and AMS itself add to a user's message. */
const injectedTags = [
  "ams-context",
  "system-reminder",
  "system_reminder",
  "hook_context",
  "session_context",
  "loaded_context",
  "environment_context",
  "user_instructions",
  "user_info",
  "turn_aborted",
  "user-prompt-submit-hook",
  "command-name",
  "command-message",
  "local-command-caveat",
  "local-command-stdout",
  "local-command-stderr",
  "bash-stdout",
  "bash-stderr",
  "ide_opened_file",
  "ide_selection",
  ...relayTags,
];
const injectionStart = new RegExp(
  `<(${injectedTags.join("|")})(?: [^<>]{0,2000})?>|<!-- ams:instructions:start -->`,
  "g",
);

const relayedMessage = new RegExp(
  String.raw`^\s*(?:\[SYSTEM NOTIFICATION - |Another Claude session sent a message|<(?:${relayTags.join("|")})[\s>])`,
);

/** Whether a message comes from another agent or a background task. The text around its tags is not the user's either. */
export const isRelayed = (text: string) => relayedMessage.test(text);

export function stripInjectedText(text: string): string {
  if (!text.includes("<")) return text;
  let result = "";
  let position = 0;
  // A closing tag that was not found once is not searched for again, which keeps the cost linear.
  const missingClosers = new Set<string>();
  for (const { index, 1: tag } of text.matchAll(injectionStart)) {
    const closer = tag ? `</${tag}>` : "<!-- ams:instructions:end -->";
    if (index < position || missingClosers.has(closer)) continue;
    const end = text.indexOf(closer, index);
    if (end < 0) missingClosers.add(closer);
    else {
      result += text.slice(position, index);
      position = end + closer.length;
    }
  }
  return result + text.slice(position);
}

const acknowledgement =
  /^(?:(?:ok(?:ay)?|k|y(?:es|ep|eah)?|sure|thanks?(?: you)?|thx|great|good|nice|cool|perfect|lgtm|got it|go (?:on|ahead)|continue|proceed|please|done|好的?|嗯|行|可以|是的?|对|谢谢|多谢|收到|继续|请|吧|了)[\s\p{P}\p{S}]*)+$/iu;

/** Whether the text is only an "ok", a "thanks" or the like. */
export const isAcknowledgement = (text: string) => text.length <= 30 && acknowledgement.test(text);

/** This much text beyond a cut is screened too. It is longer than the longest secret, a private key. */
const screeningMargin = 8000;

/** Longer than the line that marks a cut, so that no text is truncated twice. */
const cutMarkerBytes = 60;

const fitsIn = (text: string, bytes: number) => 3 * text.length <= bytes || Buffer.byteLength(text) <= bytes;

/** Keeps the start and the end of a long text, `maxBytes` in all. It screens first, since half a secret would not be found. */
export function truncateMiddle(rawText: string, maxBytes: number, allowed?: AllowList): string {
  if (fitsIn(rawText, maxBytes + cutMarkerBytes)) return rawText;
  const text = stripPrivate(toPlainText(rawText)).trim();
  const half = maxBytes / 2;
  const screenPart = (part: string) => screen(part, allowed).text;
  const whole = text.length <= maxBytes + 2 * screeningMargin ? screenPart(text) : undefined;
  if (whole !== undefined && fitsIn(whole, maxBytes)) return whole;
  const head = takeStart(whole ?? screenPart(text.slice(0, half + screeningMargin)), half);
  const tail = takeEnd(whole ?? screenPart(text.slice(-half - screeningMargin)), half);
  return `${head}\n[… about ${Math.max(0, text.length - head.length - tail.length)} characters left out …]\n${tail}`;
}

// These two cut at a nearby space if there is one, so that no word is split. They never cut inside a character.

function takeStart(text: string, maxBytes: number): string {
  const start = Buffer.from(text.slice(0, maxBytes)).toString("utf8", 0, maxBytes);
  return start.replace(/\s\S{0,60}$|\ufffd+$/, "");
}

function takeEnd(text: string, maxBytes: number): string {
  const end = Buffer.from(text.slice(-maxBytes)).subarray(-maxBytes).toString();
  return end.replace(/^\S{0,60}\s|^\ufffd+/, "");
}
