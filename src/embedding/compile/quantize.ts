/** Each row of a matrix as int8, with the scale that restores it. */
export interface Quantized {
  readonly values: Int8Array;
  readonly scales: Float32Array;
}

/** `sizeOf` gives the size that is to become 127. */
function quantizeRows(matrix: Float32Array, width: number, sizeOf: (row: Float32Array) => number): Quantized {
  const values = new Int8Array(matrix.length);
  const scales = new Float32Array(matrix.length / width);
  for (let start = 0; start < matrix.length; start += width) {
    const scale = sizeOf(matrix.subarray(start, start + width)) / 127 || 1;
    scales[start / width] = scale;
    for (let at = start; at < start + width; at++) values[at] = Math.round((matrix[at] ?? 0) / scale);
  }
  return { values, scales };
}

function largest(row: Float32Array): number {
  let reach = 0;
  for (let at = 0; at < row.length; at++) reach = Math.max(reach, Math.abs(row[at] ?? 0));
  return reach;
}

/**
 * x86 without VNNI sums the products of each two neighbouring weights in 16 bits, which overflow if the two add up
 * to more than 128. Scaling for the largest such sum avoids that, and keeps more precision than 7-bit weights would.
 */
function largestAloneOrPaired(row: Float32Array): number {
  let reach = largest(row);
  for (let at = 0; at < row.length; at += 2) reach = Math.max(reach, Math.abs((row[at] ?? 0) + (row[at + 1] ?? 0)));
  return reach;
}

/** For a table whose rows are looked up. */
export function quantizeTable(matrix: Float32Array, width: number): Quantized {
  return quantizeRows(matrix, width, largest);
}

/** For a layer's weights. They come with a row for each output, and leave with a column for each. */
export function quantizeWeights(matrix: Float32Array, inputs: number, inputScales?: Float32Array): Quantized {
  const scaled = inputScales ? matrix.map((weight, at) => weight * (inputScales[at % inputs] ?? 1)) : matrix;
  const { values, scales } = quantizeRows(scaled, inputs, largestAloneOrPaired);
  const outputs = scales.length;
  const transposed = new Int8Array(values.length);
  for (let output = 0; output < outputs; output++) {
    for (let input = 0; input < inputs; input++)
      transposed[input * outputs + output] = values[output * inputs + input] ?? 0;
  }
  return { values: transposed, scales };
}

export interface Layer {
  /** A row for each output. */
  readonly matrix: Float32Array;
  readonly bias: Float32Array;
}

/** What a layer normalisation does to channels of mean 0 and variance 1. */
export interface Norm {
  readonly gain: Float32Array;
  readonly bias: Float32Array;
}

/** In standard deviations, how far a channel is taken to stray. */
const spread = 4;
const minReach = 0.2;

/** How large each channel gets, judged from the weights alone. */
export function estimateNormRange({ gain, bias }: Norm): Float32Array {
  return gain.map((size, channel) => Math.max(minReach, spread * Math.abs(size) + Math.abs(bias[channel] ?? 0)));
}

/** Likewise for a layer that follows `norm`, after an activation has cut off what is negative. */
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
    return Math.max(minReach, mean + spread * Math.sqrt(variance));
  });
}
