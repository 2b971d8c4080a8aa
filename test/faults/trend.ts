// Finds the trend in the soak test's samples.
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Garbage collection alone moves the slope of the memory by about 2 MB a minute. */
export const maxRisePerMinute = { megabytes: 3, descriptors: 1 };

/** The Theil-Sen estimator: the median slope over all pairs of samples, which a collection or a burst does not sway. */
export function risePerMinute(samples, measure) {
  const slopes = samples.flatMap((early, at) =>
    samples.slice(at + 1).map((late) => (late[measure] - early[measure]) / (late.minutes - early.minutes)),
  );
  return median(slopes);
}

export function describeTrend(samples, measure) {
  const quarter = Math.ceil(samples.length / 4);
  const [first, last] = [samples.slice(0, quarter), samples.slice(-quarter)].map((part) =>
    median(part.map((sample) => Math.round(sample[measure]))),
  );
  return `${measure}: from ${first} to ${last}, ${risePerMinute(samples, measure).toFixed(2)} a minute`;
}
