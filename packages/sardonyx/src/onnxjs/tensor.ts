import { formatDims, sizeOf } from "@sardonyx/core/plugin";

export declare namespace Tensor {
  interface DataTypeMap {
    bool: Uint8Array;
    float32: Float32Array;
    int32: Int32Array;
    string: string[];
  }
  type Type = keyof DataTypeMap;
  type DataType = DataTypeMap[Type];
  type ElementType = boolean | number | string;
}

type Indices = readonly number[] | [readonly number[]];

const HIGHEST_RANK = 6;

const TYPES = {
  bool: { Storage: Uint8Array, accepts: (value: unknown) => typeof value === "boolean" },
  float32: { Storage: Float32Array, accepts: (value: unknown) => typeof value === "number" },
  int32: {
    Storage: Int32Array,
    accepts: (value: unknown) => typeof value === "number" && value === (value | 0),
  },
  string: { Storage: undefined, accepts: (value: unknown) => typeof value === "string" },
};

function checkElement(type: Tensor.Type, value: unknown): void {
  if (!TYPES[type].accepts(value)) {
    throw new TypeError(`A ${type} tensor cannot hold the ${typeof value} ${value}.`);
  }
}

function adoptData(data: unknown, type: Tensor.Type): Tensor.DataType {
  if (!Object.hasOwn(TYPES, type)) {
    throw new TypeError(
      `The type comes second, and is one of ${Object.keys(TYPES).join(", ")}: new Tensor(data, type, dims).`,
    );
  }
  const { Storage } = TYPES[type];
  if (Array.isArray(data)) {
    for (const value of data) {
      checkElement(type, type === "bool" && (value === 0 || value === 1) ? value === 1 : value);
    }
    return Storage ? new Storage(data) : data;
  }
  if (
    Storage &&
    ArrayBuffer.isView(data) &&
    (data as Uint8Array)[Symbol.toStringTag] === Storage.name
  ) {
    return data as Tensor.DataType;
  }
  throw new TypeError(
    `The data of a ${type} tensor must be an array${Storage ? ` or a ${Storage.name}` : ""}.`,
  );
}

function isCount(value: number): boolean {
  return Number.isInteger(value) && value >= 0;
}

function offsetOf(dims: readonly number[], given: Indices): number {
  const indices = given.flat();
  if (indices.length !== dims.length) {
    throw new RangeError(
      `A tensor of dims ${formatDims(dims)} takes ${dims.length} indices, not ${indices.length}.`,
    );
  }
  return indices.reduce((offset, index, axis) => {
    if (!isCount(index)) {
      throw new TypeError(`An index must be a whole number from 0 up, not ${index}.`);
    }
    if (index >= dims[axis]) {
      throw new RangeError(`Index ${index} is outside axis ${axis} of ${formatDims(dims)}.`);
    }
    return offset * dims[axis] + index;
  }, 0);
}

/**
 * The data comes first, unlike in Sardonyx and onnxruntime. A typed array is kept without a copy.
 */
export class Tensor {
  readonly data: Tensor.DataType;
  readonly type: Tensor.Type;
  readonly dims: readonly number[];
  readonly size: number;

  constructor(
    data: Tensor.DataType | readonly Tensor.ElementType[],
    type: Tensor.Type,
    dims?: readonly number[],
  ) {
    this.data = adoptData(data, type);
    this.type = type;
    this.size = this.data.length;
    if (this.size === 0) throw new RangeError("A tensor's data cannot be empty.");
    if (
      dims !== undefined &&
      !(Array.isArray(dims) && dims.length <= HIGHEST_RANK && dims.every(isCount))
    ) {
      throw new TypeError(
        `A tensor's dims must be an array of at most ${HIGHEST_RANK} whole numbers, not [${dims}].`,
      );
    }
    this.dims = dims?.slice() ?? [this.size];
    if (sizeOf(this.dims) !== this.size) {
      throw new RangeError(
        `Dims ${formatDims(this.dims)} need data of length ${sizeOf(this.dims)}, not ${this.size}.`,
      );
    }
  }

  get(...indices: Indices): Tensor.ElementType {
    const value = this.data[offsetOf(this.dims, indices)];
    return this.type === "bool" ? value !== 0 : value;
  }

  set(value: Tensor.ElementType, ...indices: Indices): void {
    checkElement(this.type, value);
    (this.data as Tensor.ElementType[])[offsetOf(this.dims, indices)] = value;
  }
}

/** Skips the constructor's limits, since a model's output may be empty or of any rank. */
export function outputTensor({ data, type, dims, size }: Omit<Tensor, "get" | "set">): Tensor {
  return Object.assign(Object.create(Tensor.prototype), { data, type, dims, size });
}
