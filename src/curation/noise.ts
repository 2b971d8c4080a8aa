import { isAcknowledgement, withoutInjected } from "../agents/transcripts/cleaning.ts";

const noiseKinds = ["empty", "acknowledgement", "echo"] as const;
export type Noise = (typeof noiseKinds)[number];

const anyOf = (...patterns: string[]) => new RegExp(`^(?:${patterns.join("|")})$`, "iu");

const placeholder = anyOf("untitled(?: \\d+)?|new note|notes?|todo|tbd|n/a|placeholder|未命名|无标题|待补充|待定|笔记");
const pleasantry = anyOf(
  "hi|hello|hey|noted|understood|will do|sounds good|looks good(?: to me)?|no problem|you['’]re welcome|all right|alright",
  "(?:thanks|thank you) (?:a lot|so much|very much)|(?:how can|what can) I help(?: you)?(?: with)?(?: today)?",
  "I(?:['’]ll| will) (?:do|remember) (?:that|it)|let me know if you need anything else",
  "[你您]好|在吗|明白了?|知道了|了解|没问题|不客气|辛苦了|好嘞|已记住|记住了|有什么(?:我)?可以帮(?:助)?[你您]的吗?",
);
/** What an agent's interface prints by itself. */
const echo = anyOf(
  "request interrupted by user(?: for tool use)?|interrupted by user|no response requested|no content|no output",
  "tool ran without output(?: or errors)?|(?:press )?(?:esc|ctrl\\+\\w) to (?:interrupt|cancel|expand|exit)",
  "press (?:enter|any key) to continue",
  "/(?:clear|compact|exit|quit|help|model|resume|status|cost|login|logout|init)|image #\\d+|pasted text #\\d+(?: \\+\\d+ lines)?",
  "copy code|copied(?: to clipboard)?|show more|regenerate response|continue from where you left off",
  "正在(?:思考|加载|生成|处理)中?|(?:思考|加载|生成|处理)中|请稍[候等]|已?复制(?:代码|到剪贴板)|已复制|重新生成|用户已?中断了?(?:请求)?|按任意键继续",
);
const waiting = /^(?:thinking|loading|working|generating|compacting conversation)(?:…|\.{3})$/i;
const markup = /^[\s#>*_+⎿●✻([（【-]+|[\s*_)\]）】.!。！…~～]+$/gu;

/** The kind of noise that a text is, if there is nothing else in it. */
export function noiseIn(text: string): Noise | undefined {
  const spoken = withoutInjected(text);
  const kinds = spoken.split("\n").map(noiseOfLine);
  if (kinds.includes(undefined)) return undefined;
  return spoken !== text ? "echo" : noiseKinds.findLast((kind) => kinds.includes(kind));
}

function noiseOfLine(line: string): Noise | undefined {
  if (line.length > 200) return undefined;
  const words = line.replace(markup, "");
  if (/^[\s=`]*$/.test(words) || placeholder.test(words)) return "empty";
  if (echo.test(words) || waiting.test(line.replace(/^\W+/, "").trim())) return "echo";
  const phrases = words.split(/[,.!?，。！？、]\s*/).filter(Boolean);
  const isPolite = (phrase: string) =>
    pleasantry.test(phrase) || isAcknowledgement(phrase) || /^[👍👌🙏]+$/u.test(phrase);
  return phrases.length > 0 && phrases.every(isPolite) ? "acknowledgement" : undefined;
}
