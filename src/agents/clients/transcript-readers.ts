// The clients whose chats can be imported. Keep `importableClientNames` in names.ts in the same order.
import type { TranscriptReader } from "../transcripts/reader.ts";
import { claudeTranscripts } from "./claude/transcripts.ts";
import { codexTranscripts } from "./codex/transcripts.ts";
import { cursorTranscripts } from "./cursor/transcripts.ts";
import { dshTranscripts } from "./dsh/transcripts.ts";
import { geminiTranscripts } from "./gemini/transcripts.ts";
import { kimiTranscripts } from "./kimi/transcripts.ts";
import { opencodeTranscripts } from "./opencode/transcripts.ts";

export const transcriptReaders: readonly TranscriptReader[] = [
  claudeTranscripts,
  codexTranscripts,
  cursorTranscripts,
  opencodeTranscripts,
  geminiTranscripts,
  kimiTranscripts,
  dshTranscripts,
];
