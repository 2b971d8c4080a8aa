export function* batchesOf<T>(values: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < values.length; start += size) yield values.slice(start, start + size);
}

export function unique<T>(values: Iterable<T>): T[] {
  return [...new Set(values)];
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

export function groupBy<T, Key>(values: Iterable<T>, keyOf: (value: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const value of values) {
    const key = keyOf(value);
    const group = groups.get(key);
    if (group) group.push(value);
    else groups.set(key, [value]);
  }
  return groups;
}

/** Orders strings the same way in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Remembers `compute` for short strings. Forgetting everything when full is cheaper than tracking use. */
export function memoize<T>(compute: (key: string) => T, capacity = 100_000): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    let value = known.get(key);
    if (value !== undefined) return value;
    if (key.length > 64) return compute(key);
    if (known.size >= capacity) known.clear();
    // A slice keeps its whole document alive; joining and slicing again copies just these characters.
    const copy = ` ${key}`.slice(1);
    value = compute(copy);
    known.set(copy, value);
    return value;
  };
}
