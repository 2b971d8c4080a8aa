// Converts float weights to int8, and estimates the range of activations from the weights alone.

/** Each row of a matrix as int8, with the scale that restores it. */
export interface Quantized {
  readonly values: Int8Array;
  readonly scales: Float32Array;
}

/** `measureRow` returns the magnitude that is mapped to 127. */
function quantizeRows(matrix: Float32Array, width: number, measureRow: (row: Float32Array) => number): Quantized {
  const values = new Int8Array(matrix.length);
  const scales = new Float32Array(matrix.length / width);
  for (let start = 0; start < matrix.length; start += width) {
    const scale = measureRow(matrix.subarray(start, start + width)) / 127 || 1;
    scales[start / width] = scale;
    for (let at = start; at < start + width; at++) values[at] = Math.round((matrix[at] ?? 0) / scale);
  }
  return { values, scales };
}

function maxMagnitude(row: Float32Array): number {
  let max = 0;
  for (let at = 0; at < row.length; at++) max = Math.max(max, Math.abs(row[at] ?? 0));
  return max;
}

/**
 * x86 without VNNI sums the products of each two neighbouring weights in 16 bits, which overflow if the two add up
 * to more than 128. Scaling for the largest such sum avoids that, and keeps more precision than 7-bit weights would.
 */
function maxMagnitudeOrPairSum(row: Float32Array): number {
  let max = maxMagnitude(row);
  for (let at = 0; at < row.length; at += 2) max = Math.max(max, Math.abs((row[at] ?? 0) + (row[at + 1] ?? 0)));
  return max;
}

/** Quantizes an embedding table, whose rows are looked up. */
export function quantizeTable(matrix: Float32Array, width: number): Quantized {
  return quantizeRows(matrix, width, maxMagnitude);
}

/** Quantizes a layer's weights and transposes them, from a row per output to a column per output. */
export function quantizeWeights(matrix: Float32Array, inputs: number, inputScales?: Float32Array): Quantized {
  const scaled = inputScales ? matrix.map((weight, at) => weight * (inputScales[at % inputs] ?? 1)) : matrix;
  const { values, scales } = quantizeRows(scaled, inputs, maxMagnitudeOrPairSum);
  const outputs = scales.length;
  const transposed = new Int8Array(values.length);
  for (let output = 0; output < outputs; output++) {
    for (let input = 0; input < inputs; input++)
      transposed[input * outputs + output] = values[output * inputs + input] ?? 0;
  }
  return { values: transposed, scales };
}

export interface Layer {
  /** The weights, with one row per output. */
  readonly matrix: Float32Array;
  readonly bias: Float32Array;
}

/** The parameters that a layer normalisation applies to channels of mean 0 and variance 1. */
export interface Norm {
  readonly gain: Float32Array;
  readonly bias: Float32Array;
}

/** How far from its mean a channel is assumed to range, in standard deviations. */
const rangeInDeviations = 4;
const minRange = 0.2;

/** Estimates the largest magnitude of each channel after a layer normalisation. */
export function estimateNormRange({ gain, bias }: Norm): Float32Array {
  return gain.map((size, channel) =>
    Math.max(minRange, rangeInDeviations * Math.abs(size) + Math.abs(bias[channel] ?? 0)),
  );
}

/** Estimates the same for a layer that follows `norm`, after an activation has cut off negative values. */
export function estimateLayerRange({ matrix, bias }: Layer, norm: Norm): Float32Array {
  const inputs = norm.gain.length;
  return bias.map((offset, output) => {
    let mean = offset;
    let variance = 0;
    for (let input = 0; input < inputs; input++) {
      const weight = matrix[output * inputs + input] ?? 0;
      mean += weight * (norm.bias[input] ?? 0);
      variance += (weight * (norm.gain[input] ?? 0)) ** 2;
    }
    return Math.max(minRange, mean + rangeInDeviations * Math.sqrt(variance));
  });
}
