export const subjects = `cache queue login invoice schema deploy retry timeout cookie webhook backup migration
  payment session tenant router logger worker bucket cluster 鉴权 缓存 部署 数据库`.split(/\s+/);

/** Records what was sent to AMS and what it answered. The invariants check the files against this record. */
export class Journal {
  /** Every text that was sent: `{ mark, text, kind, machine, isAcknowledged }`. */
  writes = [];
  /** How often each outcome occurred, by operation and channel. */
  outcomes = {};
  errors = [];
  faults = {};

  /** Makes a text that starts and ends with a unique mark, so that a duplicate or a partial copy can be detected. */
  compose(kind, machine, random, words = 12) {
    const mark = `zq${this.writes.length}x`;
    const middle = Array.from({ length: words }, () => random.pick(subjects)).join(" ");
    const write = { mark, text: `${mark}begin ${middle} ${mark}end`, kind, machine, isAcknowledged: false };
    this.writes.push(write);
    return write;
  }

  record(operation, { answer, error, aborted }) {
    const outcome = answer ? "acknowledged" : (aborted ?? error?.code);
    this.outcomes[operation] ??= { acknowledged: 0 };
    this.outcomes[operation][outcome] = (this.outcomes[operation][outcome] ?? 0) + 1;
    if (!answer && !aborted) this.errors.push({ operation, ...error });
  }

  toString() {
    const listed = (counts) => Object.entries(counts).map(([name, count]) => `${count} ${name}`);
    const operations = Object.entries(this.outcomes).map(([name, counts]) => `${name}: ${listed(counts).join(", ")}`);
    return ["Faults", ...listed(this.faults), "", "Operations", ...operations.sort()].join("\n");
  }
}
