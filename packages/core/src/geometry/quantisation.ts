import { check } from "../errors.ts";
import {
  type Dims,
  differ,
  formatDims,
  mayMatch,
  resolveAxis,
  sizeOf,
  withSize,
} from "../tensor/dims.ts";
import { checkBroadcastsTo } from "./broadcast.ts";

/**
 * How scales and zero points lie over data that is seen as `[outer, size, inner]`. The element at
 * `[o, i, j]` takes those at `o * strides[0] + floor(i / block) * strides[1] + j * strides[2]`.
 */
export interface ScaleGeometry {
  readonly granularity: "tensor" | "axis" | "block";
  readonly outer: number;
  readonly size: number;
  readonly inner: number;
  readonly block: number;
  readonly strides: readonly [number, number, number];
}

/** A scalar, or a vector that may have one element, which exporters write in its place. */
export function mayBeScalar(dims: Dims): boolean {
  return dims.length <= 1 && !differ(sizeOf(dims), 1);
}

/**
 * For QuantizeLinear and DequantizeLinear. A vector of scales whose size is unknown counts as one
 * scale.
 */
export function scaleGeometry(
  dims: Dims,
  scale: Dims,
  attributes: { readonly axis: number; readonly block_size: number },
): ScaleGeometry {
  const block = attributes.block_size;
  check(block >= 0, "block_size must not be negative");
  if (mayBeScalar(scale)) {
    return {
      granularity: "tensor",
      outer: 1,
      size: 1,
      inner: sizeOf(dims),
      block: 1,
      strides: [0, 0, 0],
    };
  }
  const axis = resolveAxis(attributes.axis, dims.length);
  const around = { outer: sizeOf(dims, 0, axis), size: dims[axis], inner: sizeOf(dims, axis + 1) };
  const blocks = Math.ceil(around.size / block);
  const needed = block ? withSize(dims, axis, blocks) : [around.size];
  check(
    mayMatch(scale, needed),
    () => `the scale must be a scalar or have shape ${formatDims(needed)}`,
  );
  if (!block) return { granularity: "axis", ...around, block: 1, strides: [0, 1, 0] };
  return {
    granularity: "block",
    ...around,
    block,
    strides: [blocks * around.inner, around.inner, 1],
  };
}

/**
 * The dims with which a scale or zero point broadcasts over an operand or the result of a matrix
 * product, given as `matMulGeometry` has it. It is one value, or else one for each row or for each
 * column.
 */
export function matrixScaleDims(matrix: Dims, scale: Dims, along: "rows" | "columns"): Dims {
  if (scale.length === 0) return scale;
  const dims = scale.length === 1 && along === "rows" ? [scale[0], 1] : scale;
  const target = withSize(matrix, matrix.length - (along === "rows" ? 1 : 2), 1);
  checkBroadcastsTo(dims, target, `a scale or zero point for ${along}`);
  return dims;
}

export interface PackedWeightAttributes {
  readonly K: number;
  readonly N: number;
  readonly bits: number;
  readonly block_size: number;
}

/**
 * MatMulNBits: `[rows, depth]` by the transpose of `[columns, depth]` weights, packed from each
 * byte's low bits up.
 */
export interface PackedProductGeometry {
  readonly rows: number;
  readonly depth: number;
  readonly columns: number;
  /**
   * For each column: its blocks, which have a scale each, and the bytes of its weights and of its
   * packed zero points.
   */
  readonly blocks: number;
  readonly weightBytes: number;
  readonly zeroPointBytes: number;
  readonly defaultZeroPoint: number;
  readonly output: Dims;
}

export function packedProductGeometry(
  a: Dims,
  attributes: PackedWeightAttributes,
): PackedProductGeometry {
  const { K: depth, N: columns, bits, block_size } = attributes;
  check([2, 4, 8].includes(bits), "bits must be 2, 4 or 8");
  check(
    block_size >= 16 && Number.isInteger(Math.log2(block_size)),
    "block_size must be a power of 2, 16 or more",
  );
  check(
    a.length > 0 && !differ(a[a.length - 1], depth),
    () => `the last size of A must be K, which is ${depth}`,
  );
  const blocks = Math.ceil(depth / block_size);
  return {
    rows: sizeOf(a, 0, a.length - 1),
    depth,
    columns,
    blocks,
    weightBytes: (blocks * block_size * bits) / 8,
    zeroPointBytes: Math.ceil((blocks * bits) / 8),
    defaultZeroPoint: 2 ** (bits - 1),
    output: a.with(-1, columns),
  };
}
