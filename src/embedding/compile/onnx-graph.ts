import protobuf from "protobufjs";

/** The fields of ONNX's format that AMS writes. */
const schema = `
  syntax = "proto2";
  message Model { optional int64 irVersion = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Tensor constants = 5;
    repeated Port inputs = 11; repeated Port outputs = 12;
  }
  message Node {
    repeated string inputs = 1; repeated string outputs = 2; optional string operator = 4;
    repeated Attribute attributes = 5; optional string domain = 7;
  }
  message Attribute { optional string name = 1; optional float real = 2; optional int64 whole = 3; optional int32 kind = 20; }
  message Tensor { repeated int64 shape = 1; optional int32 element = 2; optional string name = 8; optional bytes data = 9; }
  message Port { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 element = 1; optional Shape shape = 2; }
  message Shape { repeated Dimension dimensions = 1; }
  message Dimension { optional int64 size = 1; optional string name = 2; }`;

export const elements = { float: 1, int8: 3, int64: 7 } as const;
const runtimeDomain = "com.microsoft";
const runtimeOperators = new Set(["DynamicQuantizeMatMul", "Gelu", "FastGelu", "QAttention"]);

/** The name of a tensor in a graph. */
export type TensorName = string;
type Attribute = number | { readonly real: number };
type Shape = readonly (number | string)[];

/** Builds an ONNX model node by node. */
export class OnnxGraph {
  readonly #nodes: object[] = [];
  readonly #constants: object[] = [];
  readonly #inputs: object[] = [];

  input(name: string, shape: Shape): TensorName {
    this.#inputs.push(describePort(name, elements.int64, shape));
    return name;
  }

  constant(values: Float32Array | Int8Array | BigInt64Array, shape: readonly number[] = [values.length]): TensorName {
    const name = `constant${this.#constants.length}`;
    const element = elementType(values);
    const data = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
    this.#constants.push({ name, shape, element, data });
    return name;
  }

  integers(...values: number[]): TensorName {
    return this.constant(BigInt64Array.from(values, BigInt));
  }

  apply(operator: string, inputs: readonly TensorName[], attributes: Record<string, Attribute> = {}): TensorName {
    return this.applyForMany(1, operator, inputs, attributes)[0] ?? "";
  }

  applyForMany(
    count: number,
    operator: string,
    inputs: readonly TensorName[],
    attributes: Record<string, Attribute> = {},
  ): TensorName[] {
    const outputs = Array.from({ length: count }, (_, index) => `${operator}${this.#nodes.length}_${index}`);
    this.#nodes.push({
      operator,
      inputs,
      outputs,
      domain: runtimeOperators.has(operator) ? runtimeDomain : "",
      attributes: Object.entries(attributes).map(([name, value]) => ({ name, ...encodeAttribute(value) })),
    });
    return outputs;
  }

  /** Returns the bytes of an .onnx file whose output, named `output`, is `value`. */
  encode(output: string, value: TensorName, shape: Shape): Uint8Array {
    const graph = {
      name: "ams",
      nodes: [...this.#nodes, { operator: "Identity", inputs: [value], outputs: [output] }],
      constants: this.#constants,
      inputs: this.#inputs,
      outputs: [describePort(output, elements.float, shape)],
    };
    const opsets = [
      { domain: "", version: 17 },
      { domain: runtimeDomain, version: 1 },
    ];
    return protobuf.parse(schema).root.lookupType("Model").encode({ irVersion: 8, graph, opsets }).finish();
  }
}

function elementType(values: Float32Array | Int8Array | BigInt64Array): number {
  if (values instanceof Float32Array) return elements.float;
  return values instanceof Int8Array ? elements.int8 : elements.int64;
}

function describePort(name: string, element: number, shape: Shape): object {
  const dimensions = shape.map((size) => (typeof size === "string" ? { name: size } : { size }));
  return { name, type: { tensor: { element, shape: { dimensions } } } };
}

function encodeAttribute(value: Attribute): object {
  return typeof value === "number" ? { kind: 2, whole: value } : { kind: 1, real: value.real };
}
