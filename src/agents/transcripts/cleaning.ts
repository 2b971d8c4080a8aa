import { toPlainText } from "../../text/plain-text.ts";
import type { AllowList } from "../../text/secrets/scan.ts";
import { screen, stripPrivate } from "../../text/secrets/screen.ts";

/** Around what another agent or a background task said, which clients deliver as if the person had. */
const relayTags = [
  "task-notification",
  "teammate-message",
  "agent-message",
  "cross-session-message",
  "subagent_notification",
];

/** What clients, their hooks and AMS itself put among a person's words. */
const injectedTags = [
  ...["ams-context", "system-reminder", "system_reminder", "hook_context", "session_context", "loaded_context"],
  ...["environment_context", "user_instructions", "user_info", "turn_aborted", "user-prompt-submit-hook"],
  ...["command-name", "command-message", "local-command-caveat", "local-command-stdout", "local-command-stderr"],
  ...["bash-stdout", "bash-stderr", "ide_opened_file", "ide_selection"],
  ...relayTags,
];
const opening = new RegExp(`<(${injectedTags.join("|")})(?: [^<>]{0,2000})?>|<!-- ams:instructions:start -->`, "g");

const relayed = new RegExp(
  String.raw`^\s*(?:\[SYSTEM NOTIFICATION - |Another Claude session sent a message|<(?:${relayTags.join("|")})[\s>])`,
);

/** The text around such a message is the client's too. */
export const isRelayed = (text: string) => relayed.test(text);

export function stripInjectedText(text: string): string {
  if (!text.includes("<")) return text;
  let [kept, done] = ["", 0];
  const unclosed = new Set<string>();
  for (const { index, 1: tag } of text.matchAll(opening)) {
    const closing = tag ? `</${tag}>` : "<!-- ams:instructions:end -->";
    if (index < done || unclosed.has(closing)) continue;
    const end = text.indexOf(closing, index);
    if (end < 0) unclosed.add(closing);
    else [kept, done] = [kept + text.slice(done, index), end + closing.length];
  }
  return kept + text.slice(done);
}

const acknowledgement =
  /^(?:(?:ok(?:ay)?|k|y(?:es|ep|eah)?|sure|thanks?(?: you)?|thx|great|good|nice|cool|perfect|lgtm|got it|go (?:on|ahead)|continue|proceed|please|done|好的?|嗯|行|可以|是的?|对|谢谢|多谢|收到|继续|请|吧|了)[\s\p{P}\p{S}]*)+$/iu;

export const isAcknowledgement = (text: string) => text.length <= 30 && acknowledgement.test(text);

/** More than the longest secret, a private key. */
const margin = 8000;

const fitsIn = (text: string, bytes: number) => 3 * text.length <= bytes || Buffer.byteLength(text) <= bytes;

/** More than the line that marks a cut, so that no text is cut twice. */
const markBytes = 60;

/** The start and the end of a long text, `most` bytes in all. It is screened first, since half a secret would pass the screen. */
export function truncateMiddle(written: string, most: number, allowed?: AllowList): string {
  if (fitsIn(written, most + markBytes)) return written;
  const text = stripPrivate(toPlainText(written)).trim();
  const [half, safe] = [most / 2, (part: string) => screen(part, allowed).text];
  const whole = text.length <= most + 2 * margin ? safe(text) : undefined;
  if (whole !== undefined && fitsIn(whole, most)) return whole;
  const [start, end] = [whole ?? safe(text.slice(0, half + margin)), whole ?? safe(text.slice(-half - margin))];
  // At a space where there is one near, so that no word is left in halves, and never inside a character.
  const head = Buffer.from(start.slice(0, half))
    .toString("utf8", 0, half)
    .replace(/\s\S{0,60}$|\ufffd+$/, "");
  const tail = Buffer.from(end.slice(-half))
    .subarray(-half)
    .toString()
    .replace(/^\S{0,60}\s|^\ufffd+/, "");
  return `${head}\n[… about ${Math.max(0, text.length - head.length - tail.length)} characters left out …]\n${tail}`;
}
