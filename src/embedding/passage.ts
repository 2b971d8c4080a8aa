import { fingerprint } from "../platform/hash.ts";

/** A chunk as the model reads it. */
export interface Passage {
  /** What the text is about (title, headings). Each part of a long text repeats it. */
  readonly lead: string;
  readonly text: string;
}

/** What its vectors are cached under. */
export function passageHash({ lead, text }: Passage): string {
  return fingerprint(`${lead}\0${text}`);
}
