export const subjects = `cache queue login invoice schema deploy retry timeout cookie webhook backup migration
  payment session tenant router logger worker bucket cluster 鉴权 缓存 部署 数据库`.split(/\s+/);

/** What was asked of AMS and what it answered. The verdicts hold the files to it. */
export class Journal {
  /** Every text that was sent: `{ mark, text, kind, machine, isAcknowledged }`. */
  writes = [];
  /** For each operation and channel, how often each outcome came. */
  outcomes = {};
  errors = [];
  faults = {};

  /** A text that starts and ends with a mark of its own, so that a copy or a half of it can be told. */
  compose(kind, machine, chance, words = 12) {
    const mark = `zq${this.writes.length}x`;
    const middle = Array.from({ length: words }, () => chance.pick(subjects)).join(" ");
    const write = { mark, text: `${mark}begin ${middle} ${mark}end`, kind, machine, isAcknowledged: false };
    this.writes.push(write);
    return write;
  }

  record(operation, { answer, error, cut }) {
    const outcome = answer ? "acknowledged" : (cut ?? error?.code);
    this.outcomes[operation] ??= { acknowledged: 0 };
    this.outcomes[operation][outcome] = (this.outcomes[operation][outcome] ?? 0) + 1;
    if (!answer && !cut) this.errors.push({ operation, ...error });
  }

  toString() {
    const listed = (counts) => Object.entries(counts).map(([name, count]) => `${count} ${name}`);
    const operations = Object.entries(this.outcomes).map(([name, counts]) => `${name}: ${listed(counts).join(", ")}`);
    return ["Faults", ...listed(this.faults), "", "Operations", ...operations.sort()].join("\n");
  }
}
