import type { Corpus } from "./corpus.ts";
import { Random } from "./random.ts";

const medianBytes = 72_000;
const programs = ["npm test --", "git diff", "rg -n TODO", "npx tsc --noEmit", "cat", "node"];

/**
 * Generates seeded chats in Claude Code's format. Each exchange is a prompt, some tool calls with their output, and an
 * answer. Lengths are log-normal, one command in eight fails, and about 7% of the bytes are prompts and answers.
 */
export class TranscriptGenerator {
  readonly #random = new Random(3);
  /** Tool output is sliced from this text, which is faster than generating 200 MB. */
  readonly #output: string;
  #serial = 0;
  /** The total size of the prompts and answers generated so far. */
  messageBytes = 0;

  constructor(private readonly corpus: Corpus) {
    this.#output = corpus.prose(corpus.topic(), 2_000_000);
  }

  chat(cwd: string): { id: string; text: string } {
    const random = this.#random;
    const topic = this.corpus.topic();
    const id = this.#uuid();
    const bytes = medianBytes * Math.exp(0.7 * random.normal());
    let time = Date.UTC(2026, 0, 1) + random.below(300 * 86_400_000);
    const row = (type: string, content: unknown, extra?: object) => {
      time += 500 + random.below(20_000);
      return this.row({ id, cwd, at: time }, type, content, extra);
    };
    const message = (length: number) => {
      const text = this.corpus.prose(topic, length * Math.exp(0.6 * random.normal()));
      this.messageBytes += text.length;
      return text;
    };
    let text = "";
    while (text.length < bytes) {
      text += row(
        "user",
        random.next() < 0.03 ? `Always run ${random.pick(topic)} before ${random.pick(topic)} changes.` : message(220),
      );
      for (let calls = random.below(6); calls > 0; calls--) {
        if (random.next() < 0.4) text += row("assistant", [{ type: "text", text: message(80) }]);
        const { use, result, details } = this.#toolCall(`${cwd}/src/${random.pick(topic)}/${random.pick(topic)}.ts`);
        text += row("assistant", [use]) + row("user", [result], { toolUseResult: details });
      }
      text += row("assistant", [{ type: "text", text: message(700) }]);
    }
    return { id, text };
  }

  row(
    { id, cwd, at }: { id: string; cwd: string; at: number },
    type: string,
    content: unknown,
    extra?: object,
  ): string {
    const usage = { input_tokens: 12, cache_read_input_tokens: 20_000, output_tokens: 300, service_tier: "standard" };
    const reply = type === "assistant" && { id: `msg_${this.#uuid()}`, type: "message", model: "model", usage };
    const session = { userType: "external", cwd, sessionId: id, version: "2.1.0", gitBranch: "main" };
    const message = { ...reply, role: type, content };
    const identity = { uuid: this.#uuid(), timestamp: new Date(at).toISOString() };
    return `${JSON.stringify({ parentUuid: this.#uuid(), isSidechain: false, type, message, ...identity, ...extra, ...session })}\n`;
  }

  #toolCall(file_path: string) {
    const random = this.#random;
    const id = `toolu_${this.#uuid()}`;
    const roll = random.next();
    const start = random.below(this.#output.length - 100_000);
    const output = this.#output.slice(start, start + Math.min(100_000, 1500 * Math.exp(random.normal())));
    const call = (name: string, input: object, content: string, is_error = false) => ({
      use: { type: "tool_use", id, name, input },
      result: { tool_use_id: id, type: "tool_result", content, is_error },
      details: { stdout: content },
    });
    if (roll < 0.4) return call("Read", { file_path }, output);
    if (roll < 0.6)
      return call(
        "Edit",
        { file_path, old_string: output.slice(0, 300), new_string: output.slice(0, 500) },
        "Updated.",
      );
    const fails = random.next() < 1 / 8;
    return call(
      "Bash",
      { command: `${random.pick(programs)} ${file_path}` },
      fails ? `Exit code 1\nError: ${output}` : output,
      fails,
    );
  }

  #uuid(): string {
    const hex = (digits: number) =>
      this.#random
        .below(16 ** digits)
        .toString(16)
        .padStart(digits, "0");
    return `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${(this.#serial++).toString(16).padStart(12, "0")}`;
  }
}
