import type { Tensor } from "@sardonyx/core";
import {
  ConvInteger,
  MatMulInteger,
  MatMulNBits,
  QLinearConv,
  QLinearMatMul,
} from "@sardonyx/core/operators";
import {
  broadcastReader,
  type ConvGeometry,
  cast,
  check,
  convGeometry,
  fromElements,
  matMulGeometry,
  matrixScaleDims,
  newElements,
  packedProductGeometry,
  zipElements,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf, newFloats, newFloatTensor } from "../support/floats.ts";
import { fieldOf, quantise, valuesOf } from "../support/quantise.ts";
import { convolve } from "./convolution.ts";
import { multiplyFloats } from "./matmul.ts";

// Products of 8-bit integers are summed by the float kernels, in float64, where they are exact.

/** The zero point must broadcast over `x`. */
function centred(x: Tensor, zero: Tensor | undefined): Tensor {
  const [result, data] = newFloatTensor("float64", x.dims);
  const values = valuesOf(x);
  const nextZero = zero ? broadcastReader<number>(cast(zero, "float32"), x.dims) : () => 0;
  for (let index = 0; index < data.length; index++) data[index] = values[index] - nextZero();
  return result;
}

/** Wraps on overflow, as int32 arithmetic would have. */
function toInt32(sums: Tensor): Tensor {
  const result = newElements("int32", sums.size) as Int32Array;
  result.set(floatsOf(sums));
  return fromElements("int32", result, sums.dims);
}

/**
 * Scales sums by `first * second / output`, in float32 and in onnxruntime's order. All must
 * broadcast over the sums.
 */
function requantise(
  sums: Tensor,
  [first, second, output]: readonly Tensor[],
  zero: Tensor,
): Tensor {
  const product = zipElements<number>(first, second, "float32", (a, b) => a * b);
  const factors = zipElements<number>(product, output, "float32", (a, b) => a / b);
  const nextFactor = broadcastReader<number>(factors, sums.dims);
  const nextZero = broadcastReader<number>(cast(zero, "float32"), sums.dims);
  const values = floatsOf(sums);
  return quantise({ type: zero.type, dims: sums.dims }, (result, shift) => {
    for (let index = 0; index < result.length; index++) {
      result[index] = shift(Math.fround(Math.fround(values[index]) * nextFactor()), nextZero());
    }
  });
}

/**
 * A product as a stack of matrices, and functions that shape a scale or zero point for its rows and
 * for its columns.
 */
function multiplyCentred(
  a: Tensor,
  aZero: Tensor | undefined,
  b: Tensor,
  bZero: Tensor | undefined,
) {
  const geometry = matMulGeometry(a.dims, b.dims);
  const stack = [...geometry.batch, geometry.rows, geometry.columns];
  const perRow = (scale: Tensor) => scale.reshape(matrixScaleDims(stack, scale.dims, "rows"));
  const left = centred(a.reshape(geometry.a), aZero && perRow(aZero));
  const right = centred(b.reshape(geometry.b), bZero);
  return { sums: multiplyFloats(left, right, geometry).reshape(stack), perRow };
}

/** Shapes one value, or one for each filter, so that `trailing` axes follow. */
function perFilter(scale: Tensor, trailing: number): Tensor {
  return scale.reshape([scale.size, ...new Array<number>(trailing).fill(1)]);
}

type WithZero = readonly [Tensor, Tensor | undefined];

function convolveCentred(
  [x, xZero]: WithZero,
  [w, wZero]: WithZero,
  geometry: ConvGeometry,
  bias?: Tensor,
): Tensor {
  const filters = centred(w, wZero && perFilter(wZero, w.dims.length - 1));
  return convolve(
    centred(x, xZero?.reshape([])),
    filters,
    bias && floatsOf(cast(bias, "float64")),
    geometry,
  );
}

function dot(vector: Floats, others: Floats, start: number): number {
  let sum = 0;
  for (let index = 0; index < vector.length; index++) sum += vector[index] * others[start + index];
  return sum;
}

export const quantisedProductKernels = [
  kernel(MatMulInteger, ([a, b, aZero, bZero], _, [dims]) => [
    toInt32(multiplyCentred(a, aZero, b, bZero).sums).reshape(dims),
  ]),

  kernel(QLinearMatMul, ([a, aScale, aZero, b, bScale, bZero, yScale, yZero], _, [dims]) => {
    const { sums, perRow } = multiplyCentred(a, aZero, b, bZero);
    return [
      requantise(sums, [perRow(aScale), bScale, perRow(yScale)], perRow(yZero)).reshape(dims),
    ];
  }),

  kernel(ConvInteger, ([x, w, xZero, wZero], attributes) => [
    toInt32(convolveCentred([x, xZero], [w, wZero], convGeometry(x.dims, w.dims, attributes))),
  ]),

  kernel(QLinearConv, ([x, xScale, xZero, w, wScale, wZero, yScale, yZero, bias], attributes) => {
    const sums = convolveCentred(
      [x, xZero],
      [w, wZero],
      convGeometry(x.dims, w.dims, attributes),
      bias,
    );
    const scales = [xScale.reshape([]), perFilter(wScale, x.dims.length - 2), yScale.reshape([])];
    return [requantise(sums, scales, yZero.reshape([]))];
  }),

  kernel(MatMulNBits, ([a, b, scale, zero, groups, bias], attributes) => {
    const { bits, block_size } = attributes;
    const geometry = packedProductGeometry(a.dims, attributes);
    const { rows, depth, columns, blocks, weightBytes } = geometry;
    const [y, result] = newFloatTensor(a.type, geometry.output);
    if (y.size === 0) return [y];

    const blockOf = new Int32Array(depth).map((_, index) =>
      Number(groups?.data[index] ?? index / block_size),
    );
    check(
      !blockOf.some((block) => block < 0 || block >= blocks),
      () => `g_idx must be from 0 to ${blocks - 1}`,
    );
    const zeroOf = (column: number, block: number) => {
      if (!zero) return geometry.defaultZeroPoint;
      if (zero.type !== "uint8") return floatsOf(zero)[column * blocks + block];
      return fieldOf(zero.data as Uint8Array, column * geometry.zeroPointBytes, block, bits);
    };
    const [values, packed, scales] = [floatsOf(a), b.data as Uint8Array, floatsOf(scale)];
    const [zeros, weights] = [newFloats("float32", blocks), newFloats("float32", depth)];
    for (let column = 0; column < columns; column++) {
      for (let block = 0; block < blocks; block++) zeros[block] = zeroOf(column, block);
      for (let index = 0; index < depth; index++) {
        const level = fieldOf(packed, column * weightBytes, index, bits);
        weights[index] = (level - zeros[blockOf[index]]) * scales[column * blocks + blockOf[index]];
      }
      const addend = bias ? floatsOf(bias)[column] : 0;
      for (let row = 0; row < rows; row++) {
        result[row * columns + column] = dot(weights, values, row * depth) + addend;
      }
    }
    return [y];
  }),
];
