import type { Chat, Source } from "../../agents/transcripts/reader.ts";
import { markOfChat, markOfTurn } from "../../ledger/forgotten.ts";
import { appendTurns, fileNameOf, History, type Part, withoutTurns } from "../../ledger/history.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { idsOfUnplaced } from "../../ledger/projects.ts";
import { sum } from "../../platform/collections.ts";
import type { ChatHeader } from "../../text/chat.ts";
import { idOfFile } from "../../text/item-address.ts";
import { withFields } from "../../text/item-fields.ts";
import type { Turn } from "../../text/turn.ts";
import type { Finding } from "../finding.ts";
import { statementsIn } from "../statements.ts";
import type { Destination } from "./destinations.ts";
import { mergeTurns } from "./merge.ts";
import { capture, screenText } from "./policy.ts";
import { summarise, titleOf } from "./summary.ts";

export interface Stored {
  readonly outcome: "imported" | "updated" | "unchanged" | "removed";
  /** In all, and of those how many are new. */
  readonly turns: number;
  readonly newTurns: number;
  readonly redactions: number;
  readonly findings: readonly Finding[];
  /** All of it as it may be kept, unless it was removed. */
  readonly whole?: { readonly header: ChatHeader; readonly turns: readonly Turn[] };
}

const nothingNew = { newTurns: 0, redactions: 0, findings: [] };

/** Brings one chat's History and summary up to date with a reading. */
export class ChatStore {
  readonly #history: History;
  readonly #forgotten: ReadonlySet<string>;
  readonly #hasForgottenText: boolean;
  #unplaced: readonly string[] | undefined;

  constructor(
    private readonly ledger: Ledger,
    forgotten: readonly string[],
    private readonly isDryRun: boolean,
  ) {
    this.#history = new History(ledger);
    this.#forgotten = new Set(forgotten);
    this.#hasForgottenText = forgotten.some((mark) => mark.startsWith("text "));
  }

  /** Undefined if the chat has nothing that may be kept. */
  async store(
    chat: Chat,
    source: Pick<Source, "agent" | "modifiedMs">,
    destination: Destination,
    wasImported: boolean,
    merge = mergeTurns,
  ): Promise<Stored | undefined> {
    const name = { agent: source.agent, session_id: chat.id };
    const family = [name, ...(chat.parent?.kind === "subagent" ? [{ ...name, session_id: chat.parent.id }] : [])];
    const date = chat.turns[0]?.at ?? chat.started ?? new Date(source.modifiedMs).toISOString();
    const likelyPath = this.#history.pathFor({ ...name, date });
    let parts = this.#history.partsOf(name, wasImported ? likelyPath : undefined);
    if (family.some((one) => this.#forgotten.has(markOfChat(one))) || (wasImported && parts.length === 0))
      return { outcome: "removed", turns: 0, ...nothingNew };

    if (chat.folder !== undefined && !chat.isTail && this.#isUnplaced(parts))
      parts = await this.#moved(parts, destination);

    const { allowedSecrets } = this.ledger.scope;
    const policy = {
      ...destination,
      allowedSecrets,
      root: destination.checkout?.folder ?? chat.folder,
      mainRoot: destination.checkout?.mainFolder,
      folder: chat.folder,
    };
    const read = capture(chat.turns, policy).filter((turn) => !this.#isForgotten(turn));
    const stored: Turn[] = parts.flatMap(({ turns }) => turns);
    const { added, replacesLast } = merge(stored, read, chat.isTail === true);
    if (added.length === 0) {
      const whole = parts[0] && { header: parts[0].header, turns: stored };
      return whole && { outcome: "unchanged", turns: stored.length, whole, ...nothingNew };
    }

    const turns = [...stored.slice(0, replacesLast ? -1 : undefined), ...added];
    const header = parts[0]?.header ?? (await this.#headerOf(chat, { ...name, date }, turns, destination));
    const first = parts[0]?.path ?? likelyPath;
    const isSubagent = header.subagent_of !== undefined;
    if (!this.isDryRun) {
      // The summary first: until History is written, a retry does both again. One that a person deleted stays so.
      const summary = parts.length > 0 ? this.#history.findSummary(header) : this.#history.summaryPathFor(header);
      if (summary && !isSubagent) await this.ledger.writeInBulk(summary, summarise(header, turns));
      const kept = replacesLast ? withoutLastTurn(parts) : parts;
      for (const [path, text] of appendTurns(kept, added, { first, header })) await this.ledger.writeInBulk(path, text);
      this.#history.remember(name, first);
    }
    return {
      outcome: parts.length > 0 ? "updated" : "imported",
      turns: turns.length,
      whole: { header, turns },
      newTurns: turns.length - stored.length,
      redactions: sum(added.map(({ redactions }) => redactions)),
      // A subagent's prompts are its parent's words, not a person's. A dry run proposes nothing.
      findings: isSubagent || this.isDryRun ? [] : this.#findingsIn(added, header, first),
    };
  }

  #isUnplaced([first]: readonly Part[]): boolean {
    if (!first?.header.project || this.isDryRun) return false;
    this.#unplaced ??= idsOfUnplaced(this.ledger);
    return this.#unplaced.includes(first.header.project);
  }

  /** To the project that it has turned out to be of. The first part goes last, so that a retry does the rest. */
  async #moved(parts: readonly Part[], destination: Destination): Promise<Part[]> {
    const project = await destination.project();
    const summary = parts[0] && this.#history.findSummary(parts[0].header);
    if (summary) await this.ledger.writeInBulk(summary, withFields(String(this.ledger.read(summary)), { project }));
    for (const { path, text } of parts.toReversed()) await this.ledger.writeInBulk(path, withFields(text, { project }));
    return parts.flatMap(({ path }) => this.#history.readPart(path) ?? []);
  }

  #isForgotten(turn: Turn): boolean {
    return this.#hasForgottenText && this.#forgotten.has(markOfTurn(turn));
  }

  async #headerOf(
    { title: given, branch, parent }: Chat,
    name: Pick<ChatHeader, "agent" | "session_id" | "date">,
    turns: readonly Turn[],
    destination: Destination,
  ): Promise<ChatHeader> {
    const screened = (text = "") => screenText(text, this.ledger.scope.allowedSecrets).text;
    return {
      title: titleOf(turns, screened(given)),
      ...name,
      project: this.isDryRun ? undefined : await destination.project(),
      branch: screened(branch),
      ...(parent && { [`${parent.kind}_of`]: parent.id, related: fileNameOf(parent.id) }),
    };
  }

  #findingsIn(turns: readonly Turn[], { agent, project, date }: ChatHeader, file: string): Finding[] {
    const prompts = turns.filter(({ kind }) => kind === "prompt");
    const where = () => ({ source: idOfFile(file), path: file.slice(this.ledger.own("").length), agent, project });
    return prompts.flatMap(({ text, at = date }) =>
      statementsIn(text).map((statement) => ({ ...statement, ...where(), at })),
    );
  }
}

function withoutLastTurn(parts: readonly Part[]): Pick<Part, "text">[] {
  return parts.map((part, index) =>
    index < parts.length - 1
      ? part
      : { text: withoutTurns(part, (_turn, position) => position === part.turns.length - 1) },
  );
}
